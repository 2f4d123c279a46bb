"""Reads the files of a run folder: finished, failed, killed, or still being written."""

import os
import tomllib
from collections.abc import Iterator
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from dome_broker.faults import parse_fault
from dome_broker.plan import CROWD_COLUMNS, Plan
from dome_bus.errors import BadInput
from dome_bus.settings.recording import RECORDED
from dome_bus.settings.scenario import Scenario
from dome_bus.settings.validation import validate
from dome_orchestrator.files.disk import Shape, check_shape, damaged, read_record, read_versioned
from dome_orchestrator.runs import FORMAT_VERSION
from dome_orchestrator.runs.parquet import Columns, concatenate, read_columns
from dome_orchestrator.runs.playback import read_playback
from dome_orchestrator.scenario.earlier import with_filter
from dome_orchestrator.scenario.mission import Mission, Missions

_RECORD: Shape = {
    **dict.fromkeys(("status", "engine", "scenario_folder"), str),
    **dict.fromkeys(("steps", "sent"), int),
    **dict.fromkeys(("scale", "seconds"), int | float),
    **dict.fromkeys(("notes", "failures"), list),
    **dict.fromkeys(("dropped", "rejected"), dict),
}
_FIGURE = int | float | None
_SUMMARY: Shape = {
    **dict.fromkeys(("status", "mission", "method", "engine"), str),
    **dict.fromkeys(("seed", "robots", "steps", "passed"), int),
    **dict.fromkeys(("notes", "failures", "expectations"), list),
    "messages": dict,
    "availability": _FIGURE,
}


class StoredRun:
    """Opening a run loads no plug-in. ``missions`` must have the one that it ran."""

    def __init__(self, folder: str | PathLike[str], missions: Missions) -> None:
        self._missions = missions
        self.folder = Path(folder).absolute()
        for name in ("run.json", "scenario.toml"):
            if not os.path.lexists(self.folder / name):
                raise BadInput(f"{folder}: not a run folder, as it has no {name}")
        self.record = read_versioned(self.folder / "run.json", FORMAT_VERSION, _RECORD)
        self.keys = _read_keys(self.folder / "scenario.toml")
        self.steps: int = self.record["steps"]
        """Those recorded: fewer than the scenario's, if the run was cut short."""

    def __fspath__(self) -> str:
        return str(self.folder)

    @cached_property
    def scenario(self) -> Scenario:
        try:
            return validate(Scenario, self.keys)
        except BadInput as error:
            raise damaged(self.folder / "scenario.toml", error) from None

    @cached_property
    def plan(self) -> Plan:
        scenario, scale, path = self.scenario, self.record["scale"], self.folder / "track.parquet"
        faults = tuple(parse_fault(table, scenario, scale, "fault") for table in scenario.faults)
        if scenario.target.track is None and scenario.recording.path is None:
            return Plan(scenario, faults, scale)
        columns = read_columns(path)
        track, playback = np.column_stack(list(columns.values())), None
        if tuple(columns) == CROWD_COLUMNS:
            return Plan(scenario, faults, scale, crowd=track)
        if scenario.recording.path is not None:
            playback = read_playback(self.folder, len(track), scenario.swarm.robots, track.shape[1])
        return Plan(scenario, faults, scale, track, playback=playback)

    @property
    def mission(self) -> Mission:
        return self._missions[self.scenario.mission]

    @cached_property
    def saved_summary(self) -> dict[str, Any] | None:
        """None if it is missing or damaged. The telemetry gives the same figures again."""
        path = self.folder / "summary.json"
        try:
            saved = read_record(path)
            figures = self._missions[self.keys["mission"]].summary_figures
            check_shape(path, saved, {**_SUMMARY, **dict.fromkeys(figures, _FIGURE)})
            check_shape(path, saved["messages"], {"sent": int, "delivered": int})
        except BadInput, KeyError:
            return None
        return saved | {"run": str(self.folder)}

    def parts(self, table: str) -> list[Path]:
        """The files of ``telemetry``, ``world`` or ``sightings``, oldest first."""
        return sorted((self.folder / table).glob("part-*.parquet"))

    def telemetry_parts(self, *names: str) -> Iterator[Columns]:
        """These columns, with ``step`` and ``robot``, a part at a time; with no names, all.

        Each robot's rows come in step order, but one step's rows may be spread over parts.
        """
        return self._recorded("telemetry", ["step", "robot", *names] if names else None)

    def sighting_parts(self) -> Iterator[Columns]:
        """What the robots' sensors saw, and the truth that they were told."""
        return self._recorded("sightings", None)

    def _recorded(self, table: str, names: list[str] | None) -> Iterator[Columns]:
        for path in self.parts(table):
            rows = read_columns(path, names)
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
        parts = [read_columns(path) for path in self.parts("world")]
        empty = {name: np.empty(0) for name in ("step", *"xyz"[: self.plan.dimensions])}
        return concatenate(parts) if parts else empty


def _read_keys(path: Path) -> dict[str, Any]:
    try:
        keys = tomllib.loads(path.read_text("utf-8"))
    except (OSError, ValueError) as error:
        raise damaged(path, error) from None
    # A file that was cut short may still parse, and defaults would stand in for the rest.
    check_shape(path, keys, {"mission": str, "expect": dict})
    control = keys.get("control")
    is_simulated = isinstance(control, dict) and control.get("body") != RECORDED
    if control and is_simulated and keys["mission"] == "track":
        control.setdefault("min_separation", 0.0)  # It ran before there was a collision filter.
    return keys if "filter" in keys.get("search", ()) else with_filter(keys)
