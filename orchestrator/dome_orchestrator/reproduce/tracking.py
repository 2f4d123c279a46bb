"""What the entries for the DOME paper share."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from dome_bus.draws import Floats
from dome_bus.errors import BadInput
from dome_orchestrator.report.figures import box_plot
from dome_orchestrator.report.page import Block, Picture, Table
from dome_orchestrator.reproduce.entry import Check, Finding, Setup
from dome_orchestrator.scenario.files import name_of

BASELINES = ("gl", "dmd", "cicucf", "cicf", "kcf", "acf", "sbkcf")
"""In the order of Fig. 3a."""
LOSS = "Ten-step loss, summed over the run"
_CLOSE = 1.25
"""Ratios of medians agree if they are within this factor. The bias model is only rebuilt."""

Keys = Mapping[str, Any]


def losses(
    setup: Setup,
    cases: Sequence[Keys],
    seeds: range,
    fixed: Keys | None = None,
    figure: str = "loss",
) -> Floats:
    """On the paper's scenario, with the axes (case, seed)."""
    jobs = [setup.job("paper", keys, fixed) for keys in cases]
    if any(job.scenario.steps <= job.scenario.horizon for job in jobs):
        raise BadInput(f"with these settings a run has no {figure}; give it more steps")
    found = [[outcome.figures[figure] for outcome in row] for row in setup.run(jobs, seeds)]
    return np.array(found)


def compared_methods(setup: Setup, *references: str) -> dict[str, Keys]:
    """The paper's eight, then any others, by label."""
    methods = ["dome", *BASELINES, *references, *setup.methods]
    return {_label(method): {"fusion.method": method} for method in methods}


def _label(method: str | type[Any]) -> str:
    return method if isinstance(method, str) else name_of(method)


def quartiles(groups: Mapping[str, Floats], heading: str) -> Table:
    rows = [(name, *np.percentile(values, (25, 50, 75))) for name, values in groups.items()]
    return Table((heading, "Lower quartile", "Median", "Upper quartile"), rows)


def against_paper(
    name: str, groups: Mapping[str, Floats], paper: Mapping[str, float], label: str
) -> list[Block]:
    """Boxes and their table. The paper gives some medians only as multiples of the first one."""
    first = float(np.median(next(iter(groups.values()))))
    marks = {group: ratio * first for group, ratio in paper.items()}
    legend = "the paper's multiple of the first median"
    figure = box_plot(groups, LOSS, xlabel=label, log=True, marks=marks, marks_label=legend)
    return [Picture(name, figure), quartiles(groups, label)]


def lead_over_sbkcf(dome: float, sbkcf: float) -> float:
    """In per cent of SBKCF's loss."""
    return 100 * (1 - dome / sbkcf)


def agreement(ratios: Sequence[Check]) -> str:
    """Names each ratio that is far from the paper's."""
    far = [
        f"{quantity} ({ours:.3g} against {paper:.3g})"
        for quantity, paper, ours in ratios
        if isinstance(paper, float)
        and isinstance(ours, float)
        and not paper / _CLOSE <= ours <= paper * _CLOSE
    ]
    factor = f"a factor of {_CLOSE:g}"
    if far:
        return f"Off the paper by more than {factor}: {'; '.join(far)}."
    return f"The {'ratios are' if len(ratios) > 1 else 'ratio is'} within {factor} of the paper's."


def robustness(
    setup: Setup,
    name: str,
    key: str,
    label: str,
    values: Sequence[float],
    paper: Mapping[float, float],
) -> Finding:
    """Figs. 7 to 9. ``paper`` has its medians at some values, over its median at the first."""
    seeds = setup.seeds(paper=500, quick=30)
    found = losses(setup, [{key: value} for value in values], seeds)
    groups = {f"{value:g}": row for value, row in zip(values, found, strict=True)}
    medians = dict(zip(values, np.median(found, axis=1).tolist(), strict=True))
    first, last = values[0], max(paper)
    ratios = [
        Check(
            f"Median loss at {value:g} over that at {first:g}",
            ratio,
            medians[value] / medians[first],
        )
        for value, ratio in paper.items()
    ]
    stays = "stays" if medians[last] < 100 else "does not stay"
    return Finding(
        f"{agreement(ratios)} The median {stays} under the paper's bound of 100.",
        len(seeds),
        [*ratios, Check(f"Median loss at {last:g}", "under 100", medians[last])],
        against_paper(name, groups, {f"{value:g}": ratio for value, ratio in paper.items()}, label),
        {"key": key, "losses": groups},
    )
