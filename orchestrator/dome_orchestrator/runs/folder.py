"""Opens a run folder: finished, failed, killed, or still being written."""

import json
import tomllib
from collections.abc import Iterator
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from dome_broker.faults import parse_fault
from dome_broker.plan import Plan
from dome_broker.validation import validate
from dome_bus.errors import BadInput
from dome_bus.settings.scenario import Scenario
from dome_orchestrator.metrics.summary import outcome_of, summarise
from dome_orchestrator.missions import Outcome
from dome_orchestrator.runs import FORMAT_VERSION
from dome_orchestrator.runs.parquet import Columns, concatenate, read_columns
from dome_orchestrator.scenario.job import Job, Recording, make_job

_RECORD_KEYS = {"status", "engine", "scale", "scenario_folder", "steps", "sent", "failures"}


class Run:
    """``run["loss"]`` is short for ``run.summary["loss"]``. Opening a run loads no plug-in."""

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = Path(folder).absolute()
        try:
            self.record: dict[str, Any] = json.loads((self.folder / "run.json").read_bytes())
            version = self.record["format"]
            self.keys = tomllib.loads((self.folder / "scenario.toml").read_text("utf-8"))
        except FileNotFoundError as error:
            name = Path(error.filename).name
            raise BadInput(f"{folder}: not a run folder, as it has no {name}") from None
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise BadInput(f"{folder}: not a readable run folder: {error}") from None
        if version != FORMAT_VERSION:
            raise BadInput(
                f"{folder}: it has format {version}, and this DOME reads {FORMAT_VERSION}; upgrade"
            )
        if missing := _RECORD_KEYS - self.record.keys():
            raise BadInput(f"{folder}: its run.json is damaged, as it has no {min(missing)}")
        self.steps: int = self.record["steps"]
        """Those recorded: fewer than the scenario's, if the run was cut short."""

    def __getitem__(self, name: str) -> Any:
        return self.summary[name]

    def __fspath__(self) -> str:
        return str(self.folder)

    def __repr__(self) -> str:
        return f"Run({str(self.folder)!r})"

    @cached_property
    def scenario(self) -> Scenario:
        return validate(Scenario, self.keys)

    @cached_property
    def plan(self) -> Plan:
        scenario, scale, path = self.scenario, self.record["scale"], self.folder / "track.parquet"
        faults = tuple(parse_fault(table, scenario, scale, "fault") for table in scenario.faults)
        track = np.column_stack(list(read_columns(path).values())) if path.exists() else None
        return Plan(scenario, faults, scale, track)

    def job(self) -> Job:
        """For running it again. This does import the plug-ins that the scenario names."""
        recording = Recording(self.plan.track, self.plan.scale)
        beside = Path(self.record["scenario_folder"])
        return make_job(self.keys, str(self.folder / "scenario.toml"), beside, recording)

    @cached_property
    def outcome(self) -> Outcome:
        return outcome_of(self)

    @cached_property
    def summary(self) -> dict[str, Any]:
        path = self.folder / "summary.json"
        if not path.exists():
            return summarise(self)
        return dict(json.loads(path.read_bytes()), run=str(self.folder))

    def parts(self, table: str) -> list[Path]:
        """The files of ``telemetry`` or ``world``, oldest first."""
        return sorted((self.folder / table).glob("part-*.parquet"))

    def telemetry_parts(self, *names: str) -> Iterator[Columns]:
        """These columns, with ``step`` and ``robot``, a part at a time; with no names, all.

        Each robot's rows come in step order, but one step's rows may be spread over parts.
        """
        for path in self.parts("telemetry"):
            rows = self._read(path, ["step", "robot", *names] if names else None)
            recorded = np.flatnonzero(rows["step"] < self.steps)
            if len(recorded) < len(rows["step"]):
                rows = {name: column.take(recorded) for name, column in rows.items()}
            yield rows

    def telemetry_columns(self, *names: str) -> Columns:
        """The whole table as NumPy columns, in order of step and robot."""
        parts = list(self.telemetry_parts(*names))
        if not parts:
            return {}
        rows = concatenate(parts)
        order = np.lexsort([rows["robot"], rows["step"]])
        return {name: column.take(order) for name, column in rows.items()}

    def world_columns(self) -> Columns:
        """What really happened, with a row for each step."""
        return self._world

    @cached_property
    def _world(self) -> Columns:
        parts = [self._read(path, None) for path in self.parts("world")]
        empty = {name: np.empty(0) for name in ("step", *"xyz"[: self.plan.dimensions])}
        return concatenate(parts) if parts else empty

    @staticmethod
    def _read(path: Path, names: list[str] | None) -> Columns:
        try:
            return read_columns(path, names)
        except (OSError, ValueError) as error:
            raise BadInput(f"{path}: it is damaged: {error}") from None
