"""Saves a comparison: its figures as data, a page, and pictures for a paper."""

import json
import warnings
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from dome_bus.draws import Floats
from dome_orchestrator.report import figures
from dome_orchestrator.report.page import Block, Heading, Picture, Table, write_page
from dome_orchestrator.runs.writer import write_atomically
from dome_orchestrator.scenario.writing import plain_keys
from dome_orchestrator.studies.compare import Comparison
from dome_orchestrator.studies.compare_tables import explanation, gaps, tables

_MOST_CURVES = 12


def save_comparison(comparison: Comparison, folder: Path) -> None:
    comparison.folder = folder
    scenarios = {name: plain_keys(job.scenario) for name, job in comparison.jobs.items()}
    record = comparison.summary | {"scenarios": scenarios}
    write_atomically(folder / "comparison.json", json.dumps(record, indent=2) + "\n")
    with (folder / "results.parquet").open("wb") as file:
        pq.write_table(comparison.results, file)

    measures = comparison.measures
    blocks: list[Block] = [explanation(comparison), *comparison["notes"]]
    blocks += filter(None, [gaps(comparison)])
    for figure in measures.ranked:
        values, label = comparison.values(figure), measures.figures[figure]
        picture = figures.box_plot(values, label, log=spans_decades([*values.values()]))
        blocks.append(Picture(figure, picture, f"{label} in {len(comparison.seeds):,} runs."))
    if len(comparison.jobs) <= _MOST_CURVES:
        blocks.append(_over_time(comparison, *next(iter(measures.curves.items()))))
    for caption, header, rows in tables(comparison, lambda value: f"{value:,.4g}"):
        blocks += [Heading(caption), Table(header, rows)]
    write_page(folder / "report.html", "Comparison", _headline(comparison), blocks)


def _headline(comparison: Comparison) -> str:
    figure = comparison.measures.ranked[0]
    medians = {name: found[f"median_{figure}"] for name, found in comparison["methods"].items()}
    known = {name: median for name, median in medians.items() if median is not None}
    label = comparison.measures.figures[figure]
    if not known:
        return f"{label} could not be measured."
    best = min(known.values())
    names = " and ".join(name for name, median in known.items() if median == best)
    return f"{label}: the lowest median is {best:,.4g}, by {names}."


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
