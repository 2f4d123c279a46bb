"""A comparison's tables, as both the terminal and the page show them."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import Any

from dome_orchestrator.files.text import percent
from dome_orchestrator.scenario.job import Job
from dome_orchestrator.studies.compare import Comparison
from dome_orchestrator.studies.statistics import CONFIDENCE, verdict

Rows = list[Sequence[Any]]


def tables(
    comparison: Comparison, number: Callable[[float], str]
) -> Iterator[tuple[str, Sequence[str], Rows]]:
    """A caption, a header and the rows of each: one for each figure and setting."""

    def between(ends: Sequence[float | None] | None) -> str | None:
        if not ends or ends[0] is None or ends[1] is None:
            return None
        return f"{number(ends[0])} to {number(ends[1])}"

    methods, differences = comparison["methods"], comparison["differences"]
    if _is_one_playback(comparison):
        yield from _single_runs(comparison)
        return
    for figure, (setting, names) in product(comparison.ranked, comparison.settings.items()):
        header = ["", "Median", "Quartiles", "Mean"]
        if differences:
            header += ["Difference", f"{CONFIDENCE:.0%} interval", "Lower in", "Verdict"]
        rows: Rows = []
        for name in names:
            found = methods[name]
            row = [name, found[f"median_{figure}"], between(found[f"{figure}_quartiles"])]
            row.append(found[figure])
            if name in differences:
                paired = differences[name][figure]
                row += [paired["mean"], between((paired["low"], paired["high"]))]
                row.append(f"{paired['lower']} of {paired['pairs']}" if paired["pairs"] else None)
                row.append(_verdict(comparison, name, paired))
            rows.append(row + [""] * (len(header) - len(row)))
        yield caption_of(comparison, figure, setting), header, rows
    yield from _cooperation(comparison)


def _is_one_playback(comparison: Comparison) -> bool:
    return len(comparison.seeds) == 1 and all(job.plan.playback for job in comparison.jobs.values())


def _single_runs(comparison: Comparison) -> Iterator[tuple[str, Sequence[str], Rows]]:
    """One run has no spread to show."""
    figures, ratios = comparison.ranked[::-1], comparison["cooperation"]
    for setting, names in comparison.settings.items():
        header = ["", *(comparison.measures.figures[figure] for figure in figures), "Available"]
        header += [key.replace("_", " ").capitalize() for key in ratios.get(names[0], ())]
        rows: Rows = []
        for name in names:
            found = comparison["methods"][name]
            values = (found[figure] for figure in figures)
            over = ratios.get(name, {}).values()
            rows.append([name, *values, percent(found["availability"]), *over])
        yield setting or "Method", header, rows


def _cooperation(comparison: Comparison) -> Iterator[tuple[str, Sequence[str], Rows]]:
    ratios = comparison["cooperation"]
    for setting, names in comparison.settings.items():
        if names[0] in ratios:
            header = ["", *(key.replace("_", " ").capitalize() for key in ratios[names[0]])]
            rows: Rows = [[name, *ratios[name].values()] for name in names]
            yield "Mean error, as a ratio" + (f" with {setting}" if setting else ""), header, rows


def caption_of(comparison: Comparison, figure: str, setting: str) -> str:
    return comparison.measures.figures[figure] + (f" with {setting}" if setting else "")


def _verdict(comparison: Comparison, name: str, paired: dict[str, Any]) -> str:
    """On another task, a lower figure shows that the task is easier, not a better method."""
    one, other = (comparison.jobs[each] for each in (name, paired["reference"]))
    word = verdict(paired)
    if _task(one) == _task(other):
        return word
    return {"better": "lower", "worse": "higher"}.get(word, word)


def _task(job: Job) -> object:
    return round(job.scenario.steps * job.scenario.dt, 9), job.mission.task_of(job.scenario)


def gaps(comparison: Comparison) -> str | None:
    """Errors count only the steps that have a prediction, so a method with gaps looks too good."""
    if _is_one_playback(comparison):
        return None
    shares = {name: found["availability"] for name, found in comparison["methods"].items()}
    listed = "; ".join(
        f"{name} {100 * (shares[name] or 0):.4g}%"
        for names in comparison.settings.values()
        if len({shares[name] for name in names}) > 1
        for name in names
    )
    if not listed:
        return None
    return f"Availability differs, and errors count only the steps with an answer: {listed}."


def explanation(comparison: Comparison) -> str:
    seeds = comparison.seeds
    if _is_one_playback(comparison):
        seen = percent(comparison["methods"][comparison.reference]["seen"])
        return (
            f"Some robot saw the target in {seen} of the steps, and contact lasts 1 s from each. "
            "Errors count only the steps with an answer. The ratios are of the mean error."
        )
    text = f"Each ran on seeds {seeds[0]} to {seeds[-1]}. Lower is better."
    if len(comparison.settings) > 1:
        text += " Differences are from the first row of the same setting, seed by seed."
    elif len(comparison.jobs) > 1:
        text += f" Differences are from {comparison.reference}, seed by seed."
    return text
