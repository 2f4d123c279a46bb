"""A comparison's tables, as both the terminal and the page show them."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from dome_orchestrator.studies.compare import Comparison
from dome_orchestrator.studies.statistics import CONFIDENCE, verdict

Rows = list[Sequence[Any]]


def tables(
    comparison: Comparison, number: Callable[[float], str]
) -> Iterator[tuple[str, Sequence[str], Rows]]:
    """A caption, a header and the rows of each."""

    def between(ends: Sequence[float | None] | None) -> str | None:
        if not ends or ends[0] is None or ends[1] is None:
            return None
        return f"{number(ends[0])} to {number(ends[1])}"

    methods, differences = comparison["methods"], comparison["differences"]
    for figure in comparison.measures.ranked:
        header = ["", "Median", "Quartiles", "Mean"]
        if differences:
            header += ["Difference", f"{CONFIDENCE:.0%} interval", "Lower in", "Verdict"]
        rows: Rows = []
        for name, found in methods.items():
            row = [name, found[f"median_{figure}"], between(found[f"{figure}_quartiles"])]
            row.append(found[figure])
            if name in differences:
                paired = differences[name][figure]
                row += [paired["mean"], between((paired["low"], paired["high"]))]
                row += [f"{paired['lower']} of {paired['pairs']}", verdict(paired)]
            rows.append(row + [""] * (len(header) - len(row)))
        yield comparison.measures.figures[figure], header, rows


def gaps(comparison: Comparison) -> str | None:
    """Errors count only the steps that have a prediction, so a method with gaps looks too good."""
    shares = {name: found["availability"] for name, found in comparison["methods"].items()}
    if len(set(shares.values())) < 2:
        return None
    listed = "; ".join(f"{name} {100 * (share or 0):.4g}%" for name, share in shares.items())
    return f"Availability differs, and errors count only the steps with an answer: {listed}."


def explanation(comparison: Comparison) -> str:
    seeds = comparison.seeds
    text = f"Each ran on seeds {seeds[0]} to {seeds[-1]}. Lower is better."
    if len(comparison.jobs) > 1:
        text += f" Differences are from {comparison.reference}, seed by seed."
    return text
