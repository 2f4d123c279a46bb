"""Opens a sweep folder."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from dome_bus.errors import BadInput
from dome_orchestrator.files.disk import Shape, check_shape, read_versioned
from dome_orchestrator.missions import MISSIONS
from dome_orchestrator.scenario.earlier import with_filter
from dome_orchestrator.scenario.job import Job
from dome_orchestrator.scenario.mission import Mission
from dome_orchestrator.studies import FORMAT_VERSION
from dome_orchestrator.studies.base import Base
from dome_orchestrator.studies.study import Study

RECORD = "sweep.json"
_SUMMARY = "status", "engine", "varied", "points", "runs", "done", "failed", "missed"
_SHAPE: Shape = {
    **dict.fromkeys(("status", "engine", "study_folder", "plugin_folder"), str),
    **dict.fromkeys(("points", "runs", "done", "failed", "missed", "curve_every"), int),
    **dict.fromkeys(("keys", "resolved", "identity"), dict),
    **dict.fromkeys(("varied", "notes"), list),
    "scale": int | float,
}


def is_sweep(path: str | PathLike[str]) -> bool:
    return (Path(path) / RECORD).is_file()


class Sweep:
    """``results`` and ``curves`` are PyArrow tables: ``.to_pandas()`` makes a data frame of one.

    Opening a sweep loads no plug-in.
    """

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = Path(folder).absolute()
        if not os.path.lexists(self.folder / RECORD):
            raise BadInput(f"{folder}: not a sweep folder, as it has no {RECORD}")
        self.record = read_versioned(self.folder / RECORD, FORMAT_VERSION, _SHAPE)
        self.varied: list[str] = self.record["varied"]
        """The dotted keys that have a column in ``results``."""
        self.keys: dict[str, Any] = self.record["keys"]
        """The scenario as it was given."""
        self.resolved: dict[str, Any] = self.record["resolved"]
        """The first point's scenario, with every default filled in."""
        check_shape(self.folder / RECORD, self.resolved, {"mission": str})
        if "filter" not in self.resolved.get("search", ()):
            self.keys, self.resolved = with_filter(self.keys), with_filter(self.resolved)
        self.scale: float = self.record["scale"]
        self.identity: dict[str, str] = self.record["identity"]
        self.summary: dict[str, Any] = {"sweep": str(self.folder)} | {
            name: self.record[name] for name in _SUMMARY
        }

    def __getitem__(self, name: str) -> Any:
        return self.summary[name]

    def __fspath__(self) -> str:
        return str(self.folder)

    def __repr__(self) -> str:
        return f"Sweep({str(self.folder)!r})"

    @property
    def mission(self) -> Mission:
        return MISSIONS[self.resolved["mission"]]

    @cached_property
    def results(self) -> Any:
        """A row for each run."""
        return self.read("results")

    @cached_property
    def curves(self) -> Any:
        """A row for each run and saved step."""
        return self.read("curves")

    def read(self, table: str, columns: Sequence[str] | None = None) -> Any:
        with self._open(table) as file:
            return file.read(columns)

    def check(self, table: str) -> None:
        """Reads a table through in bounded memory, and raises ``BadInput`` unless it is whole."""
        with self._open(table) as file:
            for _ in file.iter_batches():
                pass

    @contextmanager
    def _open(self, table: str) -> Iterator[Any]:
        from dome_orchestrator.runs.parquet import open_parquet

        path = self.folder / f"{table}.parquet"
        try:
            with open_parquet(path) as file:
                rows, runs = file.metadata.num_rows, self["done"]
                if table == "results" and self["status"] == "finished" and rows < runs:
                    raise ValueError(f"it has {rows:,} of the {runs:,} runs")
                yield file
        except BadInput as error:
            raise BadInput(
                f"{str(error).rstrip('.')}; to resume the sweep and write it, run the same "
                "dome sweep command again"
            ) from None

    def job(self, settings: Mapping[str, Any]) -> Job:
        """The scenario with these dotted keys. This does import the plug-ins that it names."""
        base = Base(self.keys, str(self.folder), Path(self.record["plugin_folder"]), stored=True)
        return Study(base, [], folder=Path(self.record["study_folder"])).job(settings)
