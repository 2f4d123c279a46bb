"""Opens a sweep folder."""

import json
from collections.abc import Mapping, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from dome_bus.errors import BadInput
from dome_orchestrator.scenario.job import Job
from dome_orchestrator.studies import FORMAT_VERSION
from dome_orchestrator.studies.base import Base
from dome_orchestrator.studies.study import Study

RECORD = "sweep.json"
_SUMMARY = "status", "engine", "varied", "points", "runs", "done", "failed", "missed"


def is_sweep(path: str | PathLike[str]) -> bool:
    return (Path(path) / RECORD).is_file()


class Sweep:
    """``results`` and ``curves`` are PyArrow tables: ``.to_pandas()`` makes a data frame of one.

    Opening a sweep loads no plug-in.
    """

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = Path(folder).absolute()
        try:
            self.record: dict[str, Any] = json.loads((self.folder / RECORD).read_bytes())
            if (version := self.record["format"]) == FORMAT_VERSION:
                self.varied: list[str] = self.record["varied"]
                """The dotted keys that have a column in ``results``."""
                self.keys: dict[str, Any] = self.record["keys"]
                """The scenario as it was given."""
                self.resolved: dict[str, Any] = self.record["resolved"]
                """The first point's scenario, with every default filled in."""
                self.scale: float = self.record["scale"]
                self.identity: dict[str, str] = self.record["identity"]
                self.summary: dict[str, Any] = {"sweep": str(self.folder)} | {
                    name: self.record[name] for name in _SUMMARY
                }
        except (FileNotFoundError, NotADirectoryError):
            raise BadInput(f"{folder}: not a sweep folder, as it has no {RECORD}") from None
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise BadInput(f"{folder}: not a readable sweep folder: {error}") from None
        if version != FORMAT_VERSION:
            raise BadInput(
                f"{folder}: it has format {version}, and this DOME reads {FORMAT_VERSION}; upgrade"
            )

    def __getitem__(self, name: str) -> Any:
        return self.summary[name]

    def __fspath__(self) -> str:
        return str(self.folder)

    def __repr__(self) -> str:
        return f"Sweep({str(self.folder)!r})"

    @cached_property
    def results(self) -> Any:
        """A row for each run."""
        return self.read("results")

    @cached_property
    def curves(self) -> Any:
        """A row for each run and saved step."""
        return self.read("curves")

    def read(self, table: str, columns: Sequence[str] | None = None) -> Any:
        import pyarrow.parquet as pq

        path = self.folder / f"{table}.parquet"
        try:
            with pq.ParquetFile(str(path)) as file:
                return file.read(columns)
        except FileNotFoundError:
            raise BadInput(
                f"{self.folder}: it has no {path.name}; if the sweep was killed, resume it by "
                "running the same dome sweep command again"
            ) from None
        except (OSError, ValueError) as error:
            raise BadInput(f"{path}: it is damaged: {error}") from None

    def job(self, settings: Mapping[str, Any]) -> Job:
        """The scenario with these dotted keys. This does import the plug-ins that it names."""
        base = Base(self.keys, str(self.folder), Path(self.record["plugin_folder"]))
        return Study(base, [], folder=Path(self.record["study_folder"])).job(settings)
