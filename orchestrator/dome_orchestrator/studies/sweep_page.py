"""A sweep's page: how its main figures move with each varied key."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from dome_bus.draws import Floats
from dome_orchestrator.report import figures
from dome_orchestrator.report.page import Block, Picture, Stats, Table, write_page
from dome_orchestrator.scenario.writing import declared_keys
from dome_orchestrator.studies.compare_page import spans_decades
from dome_orchestrator.studies.folder import Sweep
from dome_orchestrator.studies.sweep_summary import first_failure, medians_by_point

_MOST_VALUES = 12
"""More are put into bins, or left out if they are words."""
_POINTS_LISTED = 200


def write_report(path: Path) -> Path:
    sweep = Sweep(path)
    counts = {name.capitalize(): sweep[name] for name in ("points", "runs", "done", "failed")}
    blocks: list[Block] = [Stats(counts), *sweep.record["notes"]]
    if sweep["failed"]:
        blocks.append(f"The first failure was in {first_failure(sweep)}")
    measures = sweep.mission.measures
    for figure in measures.ranked:
        blocks += _pictures(sweep, figure, measures.figures[figure])
    if sweep["points"] <= _POINTS_LISTED:
        blocks.append(Table(*medians_by_point(sweep)))
    good = sweep["done"] - sweep["failed"]
    headline = f"{good:,} of {sweep['runs']:,} runs finished"
    headline += f", and {sweep['missed']:,} missed an expectation." if sweep["missed"] else "."
    ok = good == sweep["runs"] and not sweep["missed"]
    return write_page(sweep.folder / "report.html", sweep.folder.name, headline, blocks, ok=ok)


def _pictures(sweep: Sweep, figure: str, label: str) -> Iterator[Picture]:
    """A box for each word; for numbers, a line for each value of the first key that has words."""
    table = sweep.read("results", [figure, *sweep.varied])
    table = table.filter(table[figure].is_valid())
    if not len(table):
        return
    values = table[figure].to_numpy()
    numeric = [key for key in sweep.varied if table[key].type in (pa.int64(), pa.float64())]
    worded = {key: _groups(table[key]) for key in sweep.varied if key not in numeric}
    worded = {key: groups for key, groups in worded.items() if len(groups) <= _MOST_VALUES}
    for key, groups in worded.items():
        boxes = {name: values[rows] for name, rows in groups.items()}
        drawn = figures.box_plot(boxes, label, xlabel=key, log=spans_decades([values]))
        yield Picture(f"{figure}_by_{key}", drawn, "Over all other keys and the seeds.")
    units = {name: item.metadata.get("unit") for name, item in declared_keys()}
    groups = next(iter(worded.values()), {"median": np.ones(len(values), bool)})
    for key in numeric:
        places = table[key].to_numpy().astype(float)
        series = [_series(name, places[rows], values[rows]) for name, rows in groups.items()]
        unit = "" if units.get(key) in (None, "", "count") else f" ({units[key]})"
        logy = spans_decades([np.asarray(one.y) for one in series])
        drawn = figures.lines(series, key + unit, label, logx=spans_decades([places]), logy=logy)
        caption = "The median and the quartiles, over all other keys and the seeds."
        yield Picture(f"{figure}_by_{key}", drawn, caption)


def _groups(column: Any) -> dict[str, Any]:
    words = np.array([str(word) for word in column.to_pylist()])
    return {word: words == word for word in list(dict.fromkeys(words.tolist()))[: _MOST_VALUES + 1]}


def _series(label: str, places: Floats, values: Floats) -> figures.Series:
    distinct = np.unique(places[np.isfinite(places)])
    bins = np.array_split(distinct, min(len(distinct), _MOST_VALUES)) if len(distinct) else []
    quartiles = [np.percentile(values[np.isin(places, bin_)], [25, 50, 75]) for bin_ in bins]
    low, median, high = np.reshape(quartiles, (-1, 3)).T
    return figures.Series(label, [np.median(bin_) for bin_ in bins], median, low, high)
