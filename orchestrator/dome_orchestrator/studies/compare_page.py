"""Saves a comparison: its figures as data, a page, and pictures for a paper."""

import json
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow.csv
import pyarrow.parquet as pq

from dome_bus.draws import Floats
from dome_orchestrator.files.disk import draft_of, write_file
from dome_orchestrator.report import figures
from dome_orchestrator.report.page import Block, Heading, Picture, Table, write_page
from dome_orchestrator.scenario.writing import plain_keys
from dome_orchestrator.studies.compare import Comparison
from dome_orchestrator.studies.compare_tables import caption_of, explanation, gaps, tables

_MOST_CURVES = 12
_MOST_HEADLINES = 4


def save_comparison(comparison: Comparison, folder: Path) -> None:
    comparison.folder, table = folder, folder / "comparison.csv"
    comparison.summary |= {"folder": str(folder), "table": str(table)}
    scenarios = {name: plain_keys(job.scenario) for name, job in comparison.jobs.items()}
    record = comparison.summary | {"scenarios": scenarios}
    write_file(folder / "comparison.json", json.dumps(record, indent=2) + "\n")
    with draft_of(folder / "results.parquet") as draft, draft.open("wb") as file:
        pq.write_table(comparison.results, file)
    methods, ranked = comparison["methods"], comparison.measures.ranked
    first = next(iter(methods.values()))
    single = [key for key in first if not key.endswith(("_quartiles", "robot_errors"))]
    columns = dict.fromkeys([*ranked, *single])
    lines = [{"method": name} | {key: one[key] for key in columns} for name, one in methods.items()]
    with draft_of(table) as draft, draft.open("wb") as file:
        pyarrow.csv.write_csv(pyarrow.Table.from_pylist(lines), file)

    measures = comparison.measures
    blocks: list[Block] = [explanation(comparison), *comparison["notes"]]
    blocks += filter(None, [gaps(comparison)])
    for figure in comparison.ranked:
        blocks += _boxes(comparison, figure)
    if len(comparison.jobs) <= _MOST_CURVES:
        blocks.append(_over_time(comparison, *next(iter(measures.curves.items()))))
    for caption, header, rows in tables(comparison, lambda value: f"{value:,.4g}"):
        blocks += [Heading(caption), Table(header, rows)]
    write_page(folder / "report.html", "Comparison", _headline(comparison), blocks)


def _boxes(comparison: Comparison, figure: str) -> Iterator[Picture]:
    """Boxes share an axis only if the figure means the same in all of them."""
    values, label = comparison.values(figure), comparison.measures.figures[figure]
    split = comparison.unlike(figure, comparison.jobs)
    for setting, names in (comparison.settings if split else {"": [*comparison.jobs]}).items():
        if not comparison.unlike(figure, names):
            boxes = {name: values[name] for name in names}
            picture = figures.box_plot(boxes, label, log=spans_decades([*boxes.values()]))
            runs = f" in {len(comparison.seeds):,} runs." if comparison.seeds[1:] else " in 1 run."
            file_name = f"{figure} {setting}".strip()
            yield Picture(file_name, picture, caption_of(comparison, figure, setting) + runs)


def _headline(comparison: Comparison) -> str:
    if len(comparison.settings) > _MOST_HEADLINES:
        return f"Each of the {len(comparison.settings)} settings has its own tables below."
    return " ".join(_lowest(comparison, setting) for setting in comparison.settings)


def _lowest(comparison: Comparison, setting: str) -> str:
    """Which is lowest in one setting, by the first figure that means the same in all its rows."""
    names = comparison.settings[setting]
    alike = [one for one in comparison.measures.ranked if not comparison.unlike(one, names)]
    if not alike:
        return f"{'; '.join(names)} are scored on different scales, so they are not ranked."
    medians = {name: comparison["methods"][name][f"median_{alike[0]}"] for name in names}
    known = {name: median for name, median in medians.items() if median is not None}
    # No team could run the method that is given everything, so it wins only by itself.
    most = (comparison.jobs[names[0]].mission.least_and_most or [None])[-1]
    known = {name: median for name, median in known.items() if name != most} or known
    label = caption_of(comparison, alike[0], setting)
    if not known:
        return f"{label} could not be measured."
    best = min(known.values())
    winners = " and ".join(name for name, median in known.items() if median == best)
    return f"{label}: the lowest median is {best:,.4g}, by {winners}."


def _over_time(comparison: Comparison, curve: str, label: str) -> Picture:
    series = []
    for name, outcomes in comparison.outcomes.items():
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "All-NaN slice")  # Steps that are not scored.
            curves = [outcome.curves[curve] for outcome in outcomes]
            low, median, high = np.nanpercentile(curves, [25, 50, 75], axis=0)
        times = np.arange(len(median)) * comparison.curve_every * comparison.jobs[name].scenario.dt
        series.append(figures.Series(name, times, median, low, high))
    log = spans_decades([np.asarray(one.y) for one in series])
    picture = figures.lines(series, "Time (s)", label, logy=log)
    return Picture(f"{curve}_over_time", picture, "The median over seeds, and the quartiles.")


def spans_decades(groups: list[Floats]) -> bool:
    values = np.concatenate(groups)
    values = values[np.isfinite(values)]
    return bool(len(values) and 0 < 30 * values.min() < values.max())
