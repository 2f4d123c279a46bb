"""Holds a sweep's finished runs while it goes on. A kill loses only the runs under way.

It is an SQLite file, for its atomic commits, its lock and its order: a run is in it once or not
at all, only one sweep writes to it, and it is read back by run number in bounded memory.
"""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dome_bus.errors import BadInput, DomeError
from dome_orchestrator.files.disk import DiskError, damaged, writing_to
from dome_orchestrator.scenario.mission import Measures
from dome_orchestrator.studies.tasks import Result


class JournalEntry(NamedTuple):
    run: int
    failure: str | None
    figures: dict[str, Any]
    curves: Any
    """With the axes (curve, saved step)."""
    dt: float


def journal_error(path: Path, error: sqlite3.Error) -> DomeError:
    """Only a journal that is really damaged is worth giving up."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # Without its extended part.
    if code == sqlite3.SQLITE_BUSY:
        return BadInput(f"{path.parent}: another sweep is running in it")
    if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        return damaged(path, f"{error}; remove it to start the sweep again")
    kind = DiskError if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR) else BadInput
    return kind(f"{path}: cannot be written: {error}; the runs that it holds are kept")


class Journal:
    def __init__(self, path: Path, measures: Measures) -> None:
        self.path, self._measures = path, measures
        with writing_to(path):
            path.touch()  # For the cause, as SQLite says only that it cannot open the file.
        self._database = sqlite3.connect(path, timeout=0)
        try:
            self._database.executescript("""
                PRAGMA locking_mode = EXCLUSIVE;
                PRAGMA journal_mode = WAL;
                PRAGMA synchronous = NORMAL;
                BEGIN EXCLUSIVE;
                CREATE TABLE IF NOT EXISTS runs (
                    run INTEGER PRIMARY KEY, dt REAL, failure TEXT, passed INTEGER,
                    figures TEXT, curves BLOB
                );
                COMMIT;
            """)
        except sqlite3.Error:
            self.close()
            raise

    def close(self) -> None:
        self._database.close()

    def remove(self) -> None:
        """While the lock is still held, so that no other sweep opens what is about to go."""
        for suffix in ("", "-wal"):
            self.path.with_name(self.path.name + suffix).unlink(missing_ok=True)

    def counts(self) -> dict[str, int]:
        """The runs that it holds, those that failed, and those that missed an expectation."""
        query = "SELECT count(), count(failure), count(nullif(passed, 1)) FROM runs"
        counts = self._database.execute(query).fetchone()
        return dict(zip(("done", "failed", "missed"), counts, strict=True))

    def holds(self, runs: range) -> set[int]:
        query = "SELECT run FROM runs WHERE run >= ? AND run < ?"
        return {run for (run,) in self._database.execute(query, (runs.start, runs.stop))}

    def forget_failures(self) -> None:
        with self._database:
            self._database.execute("DELETE FROM runs WHERE failure IS NOT NULL")

    def add(self, results: Iterable[tuple[int, float, Result]]) -> None:
        """Each run's number, its dt and its result."""
        rows = ((run, dt, *self._cells(result)) for run, dt, result in results)
        with self._database:
            self._database.executemany("INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?)", rows)

    def _cells(self, result: Result) -> Sequence[Any]:
        if isinstance(result, str):
            return result.encode(errors="replace").decode(), None, "{}", b""
        figures = {name: result.figures.get(name) for name in (*self._measures.figures, "passed")}
        curves = [result.curves[name] for name in self._measures.curves if result.curves]
        return None, figures["passed"], json.dumps(figures), np.array(curves, "<f8").tobytes()

    def entries(self) -> Iterator[JournalEntry]:
        query = "SELECT run, failure, figures, curves, dt FROM runs ORDER BY run"
        for run, failure, figures, curves, dt in self._database.execute(query):
            values = np.frombuffer(curves, "<f8").reshape(len(self._measures.curves), -1)
            yield JournalEntry(run, failure, json.loads(figures), values, dt)
