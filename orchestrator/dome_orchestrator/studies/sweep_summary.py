"""A sweep's results in short."""

from collections.abc import Sequence
from statistics import median
from typing import Any

from dome_orchestrator.runs.parquet import open_parquet
from dome_orchestrator.studies.folder import Sweep


def medians_by_point(sweep: Sweep) -> tuple[Sequence[str], list[Sequence[Any]]]:
    """A header and a row for each point."""
    measures = sweep.mission.measures
    labels = [(name, measures.figures[name]) for name in measures.ranked]
    table = sweep.read("results", ["point", *sweep.varied, *(name for name, _ in labels)])
    start, rows = 0, []
    for count in table["point"].value_counts().field("counts").to_pylist():
        runs, start = table.slice(start, count), start + count
        figures = [runs[name].drop_null().to_pylist() for name, _ in labels]
        keys = [runs[name][0].as_py() for name in sweep.varied]
        rows.append([*keys, *(median(values) if values else None for values in figures)])
    return [*sweep.varied, *(f"{label}, median" for _, label in labels)], list(rows)


def first_failure(sweep: Sweep) -> str | None:
    with open_parquet(sweep.folder / "results.parquet") as file:
        for batch in file.iter_batches(columns=["run", "failure"]):
            for row in batch.drop_null().slice(0, 1).to_pylist():
                return f"run {row['run']}: {row['failure']}"
    return None
