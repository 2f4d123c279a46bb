"""Writes a sweep's two tables from its journal, a bounded piece at a time."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from dome_orchestrator.files.disk import draft_of
from dome_orchestrator.scenario.writing import plain_keys
from dome_orchestrator.studies.axes import is_number
from dome_orchestrator.studies.base import text_of, value_at
from dome_orchestrator.studies.journal import Journal, JournalEntry
from dome_orchestrator.studies.study import Study

_RUNS_IN_A_PIECE = 10_000
_CURVE_ROWS_IN_A_PIECE = 250_000


def export(study: Study, journal: Journal, folder: Path) -> None:
    job = study.sample_job
    measures, resolved = job.mission.measures, plain_keys(job.scenario)
    cells = _cells_by_point(study)
    varied = {name: _kind(name, study, resolved) for name in study.values}
    results = pa.schema(
        dict.fromkeys(("run", "point", "seed"), pa.int64())
        | varied
        | dict.fromkeys(measures.figures, pa.float64())
        | {"passed": pa.bool_(), "status": pa.string(), "failure": pa.string()}
    )
    curves = pa.schema(
        dict.fromkeys(("run", "step"), pa.int32())
        | dict.fromkeys(("time", *measures.curves), pa.float64())
    )

    def row(entry: JournalEntry) -> dict[str, Any]:
        point, seed = divmod(entry.run, len(study.seeds))
        status = "finished" if entry.failure is None else "failed"
        keys = {name: _cell(value, varied[name]) for name, value in cells(point).items()}
        fixed = {"run": entry.run, "point": point, "seed": study.seeds[seed], "status": status}
        return fixed | keys | entry.figures | {"failure": entry.failure}

    with (
        _writing(folder / "results.parquet", results, ["status", *varied]) as results_file,
        _writing(folder / "curves.parquet", curves, ["run", "step", "time"]) as curves_file,
    ):
        rows: list[dict[str, Any]] = []
        for piece in _pieces(journal):
            rows += map(row, piece)
            if len(rows) >= _RUNS_IN_A_PIECE:
                results_file.write_table(pa.Table.from_pylist(rows, results))
                rows.clear()
            if study.curve_every:
                curves_file.write_table(_curves(piece, study.curve_every, curves))
        results_file.write_table(pa.Table.from_pylist(rows, results))


def _pieces(journal: Journal) -> Iterator[list[JournalEntry]]:
    piece: list[JournalEntry] = []
    rows = 0
    for entry in journal.entries():
        piece.append(entry)
        rows += entry.curves.shape[1]
        if len(piece) >= _RUNS_IN_A_PIECE or rows >= _CURVE_ROWS_IN_A_PIECE:
            yield piece
            piece, rows = [], 0
    if piece:
        yield piece


def _curves(entries: Sequence[JournalEntry], every: int, schema: Any) -> Any:
    lengths = [entry.curves.shape[1] for entry in entries]
    runs = np.repeat([entry.run for entry in entries], lengths)
    steps = np.concatenate([np.arange(length) * every for length in lengths])
    times = np.round(steps * np.repeat([entry.dt for entry in entries], lengths), 9)
    values = np.hstack([entry.curves for entry in entries])
    return pa.table([runs, steps, times, *values], schema)


@contextmanager
def _writing(path: Path, schema: Any, repetitive: list[str]) -> Iterator[Any]:
    with (
        draft_of(path) as draft,
        draft.open("wb") as file,
        pq.ParquetWriter(file, schema, use_dictionary=repetitive, write_page_checksum=True) as out,
    ):
        yield out


def _cells_by_point(study: Study) -> Callable[[int], dict[str, Any]]:
    @lru_cache(maxsize=1)
    def cells(point: int) -> dict[str, Any]:
        given = study.point(point)
        if given.keys() == study.values.keys():
            return given
        # A case that leaves a key out has the scenario's value for it.
        try:
            resolved = plain_keys(study.job(given).scenario)
        except ValueError:
            resolved = {}
        return {name: value_at(resolved, name) for name in study.values} | given

    return cells


def _kind(name: str, study: Study, resolved: dict[str, Any]) -> Any:
    values = [*study.values[name], value_at(resolved, name)]
    values = [value for value in values if value is not None]
    if all(isinstance(value, bool) for value in values):
        return pa.bool_()
    if not all(map(is_number, values)):
        return pa.string()
    whole = all(isinstance(value, int) and abs(value) < 2**63 for value in values)
    return pa.int64() if whole else pa.float64()


def _cell(value: Any, kind: Any) -> Any:
    if value is None:
        return None
    if kind == pa.string():
        return text_of(value)
    return float(value) if kind == pa.float64() else value
