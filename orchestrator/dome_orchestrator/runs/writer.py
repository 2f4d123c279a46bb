"""Writes a run folder as the run goes. Whenever the writing stops, the folder opens."""

import json
import platform
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import msgpack
import numpy as np
import pyarrow
import tomli_w
import zmq

from dome_agents.telemetry import Row, telemetry_columns
from dome_broker.plan import CROWD_COLUMNS
from dome_bus import VERSION
from dome_bus.errors import BadMessage
from dome_bus.wire.sighting_rows import are_sound, sighting_columns
from dome_orchestrator.files.disk import (
    DiskError,
    release_room,
    reserve_room,
    write_file,
    writing_to,
)
from dome_orchestrator.files.interrupts import uninterrupted
from dome_orchestrator.files.naming import dated, numbered
from dome_orchestrator.runs import FORMAT_VERSION
from dome_orchestrator.runs.folder import Run
from dome_orchestrator.runs.inputs import inputs_path
from dome_orchestrator.runs.parquet import Columns, Ragged, concatenate, part_name, write_columns
from dome_orchestrator.runs.playback import write_playback
from dome_orchestrator.scenario.job import Job
from dome_orchestrator.scenario.writing import plain_keys

FLUSH_EVERY = 0.35
"""Seconds. With the robots' own batching, a killed run misses less than its last second."""
_WHOLE_NUMBERS = {
    "step",
    "robot",
    "received",
    "late",
    "duplicated",
    "rejected",
    "heard",
    "ages",
    "is_truth",
    "distrusted",
}
_MOST_FAILURES = 100
_FIRST_NAMES = {
    "logs",
    "scenario.toml",
    "telemetry",
    "world",
    "sightings",
    "track.parquet",
    "recording",
}


def claim_folder(out: str | PathLike[str] | None, name: str) -> Path:
    """A folder that no other run has. Making its ``logs`` is the claim, as only one can do that."""
    base = Path("runs" if out is None else out).absolute()
    with writing_to(base):
        holds_other_things = base.is_dir() and any(base.iterdir()) and not _is_claimed(base)
        if out is None or holds_other_things:
            base /= dated(name)
        for folder in numbered(base):
            folder.mkdir(parents=True, exist_ok=True)
            if not any(folder.iterdir()):
                try:
                    (folder / "logs").mkdir()
                    break
                except FileExistsError:
                    continue
    return folder


def _is_claimed(folder: Path) -> bool:
    """By a run, or by one that is only just starting."""
    names = {path.name for path in folder.iterdir() if not path.name.startswith(".")}
    return "run.json" in names or ("logs" in names and names <= _FIRST_NAMES)


class RunWriter:
    def __init__(self, job: Job, folder: Path, engine: str, transport: str | None = None) -> None:
        self.job, self.folder = job, folder
        self.record: dict[str, Any] = {
            "format": FORMAT_VERSION,
            "status": "running",
            "started": time.strftime("%Y-%m-%dT%H:%M:%S%z"),
            "engine": engine,
            "transport": transport,
            "seed": job.scenario.seed,
            "scale": job.plan.scale,
            "scenario_folder": str(job.folder),
            "yardsticks": job.wants_yardsticks,
            "notes": list(job.notes),
            "versions": {
                "dome": VERSION,
                "python": platform.python_version(),
                "numpy": np.__version__,
                "pyarrow": pyarrow.__version__,
                "pyzmq": zmq.__version__,
                "msgpack": ".".join(map(str, msgpack.version)),
            },
            "steps": 0,
            "seconds": 0.0,
            "sent": 0,
            "dropped": Counter(),
            "rejected": Counter(),
            "failures": [],
            "stored": {"telemetry": 0, "world": 0, "sightings": 0, "inputs": Counter()},
        }
        self.step = 0
        """Steps that the broker has reported."""
        self._columns, self._list_columns = telemetry_columns(*job.mission.columns(job.plan))
        self._sighting_columns = sighting_columns(job.plan.dimensions)
        self._newest = np.full(job.scenario.swarm.robots, -1)
        self._pending: dict[str, list[Columns]] = {"telemetry": [], "world": [], "sightings": []}
        self._parts: Counter[str] = Counter()
        self._has_disk_failed = False
        self._stored_counts = self._counts()
        self._flushed_at = time.monotonic()
        self._faults: Any = None
        self._write_scenario()
        with writing_to(folder):
            for name in ("telemetry", "world"):
                (folder / name).mkdir()
        if job.plan.track is not None:
            write_columns(
                folder / "track.parquet", dict(zip("xyz", job.plan.track.T, strict=False))
            )
        if job.plan.crowd is not None:
            columns = dict(zip(CROWD_COLUMNS, job.plan.crowd.T, strict=True))
            write_columns(folder / "track.parquet", columns)
        if job.plan.playback:
            write_playback(folder, job.plan.playback)
        reserve_room(folder)
        self._write_record()  # Last, as readers take it to mean that the folder is whole.

    def add_parcel(self, robot: int, parcel: dict[str, Any]) -> None:
        """A robot's telemetry. It is checked, as the robot may be anyone's program."""
        try:
            width = len(self._columns) + len(self._list_columns)
            values = np.frombuffer(parcel["values"]).reshape(-1, width)
            steps, sizes = values[:, 0], values[:, len(self._columns) :].T
            rows: Columns = dict(zip(self._columns, values.T, strict=False))
            for name, lengths in zip(self._list_columns, sizes, strict=True):
                items = np.frombuffer(parcel["lists"][name])
                _require(_are_counts(lengths) and lengths.sum() == len(items))
                rows[name] = Ragged(lengths.astype(np.int64), items)
            for name in _WHOLE_NUMBERS & rows.keys():
                _require(_are_counts(getattr(rows[name], "items", rows[name])))
            rising = np.diff(steps, prepend=self._newest[robot]) > 0
            _require(rising.all() and steps[-1] < self.job.scenario.steps)
            numbers = np.frombuffer(parcel.get("sightings", b""))
            sighted = numbers.reshape(-1, len(self._sighting_columns))
            _require(np.isin(sighted[:, 0], steps).all())
            _require(are_sound(sighted, self.job.plan.dimensions))
            inputs = parcel.get("inputs", b"")
            _require(isinstance(inputs, bytes))
        except LookupError, TypeError, ValueError:
            raise BadMessage("malformed telemetry") from None
        if inputs:  # First, so that no row is stored without them.
            self._add_inputs(inputs_path(self.folder, robot), inputs)
        self.add_rows({"step": steps, "robot": np.full(len(steps), robot)} | rows)
        self.add_sightings(np.full(len(sighted), robot), sighted.T)

    def add_sightings(self, robots: Any, columns: Any) -> None:
        if len(robots):
            rows = dict(zip(self._sighting_columns, columns, strict=True))
            self._pending["sightings"].append({"step": None, "robot": robots} | rows)

    def _add_inputs(self, path: Path, inputs: bytes) -> None:
        with self._failing_with_the_disk(), writing_to(path):
            path.parent.mkdir(exist_ok=True)
            with path.open("ab") as file:
                file.write(inputs)
        self.record["stored"]["inputs"][path.name] += len(inputs)

    def add_step(self, robots: Any, row: Row) -> None:
        """One step of many robots: each value is an array over them, or one number for all."""
        values = (np.full(len(robots), value, float) for value in row.values)
        rows: Columns = {"step": None, "robot": robots} | dict(
            zip(self._columns, values, strict=True)
        )
        self.add_rows(rows | dict(zip(self._list_columns, row.lists, strict=True)))

    def add_rows(self, rows: Columns) -> None:
        self._newest[rows["robot"]] = rows["step"]
        self._pending["telemetry"].append(rows)

    def add_world(self, names: list[str], rows: Any) -> None:
        # A broker that died between reports is followed by one that repeats those steps.
        rows = rows[rows[:, 0] >= self.step]
        if len(rows):
            self._pending["world"].append(dict(zip(names, rows.T, strict=True)))
            self.step = int(rows[-1, 0]) + 1

    def add_report(self, report: dict[str, Any]) -> None:
        """The broker's account of the steps since its last."""
        names = report["columns"]
        self.add_world(names, np.frombuffer(report["world"]["values"]).reshape(-1, len(names)))
        self._count_messages(report["messages"])
        self.record["rejected"].update(report.get("rejected", {}))
        self.record["seconds"] += report.get("seconds", 0.0)
        for failure in report.get("failures", ()):
            self.fail(failure)
        faults = report.get("checkpoint", {}).get("faults")
        if faults is not None and faults != self._faults:
            self._faults = faults
            self._write_scenario()

    def end_step(self, world: dict[str, float], messages: dict[str, Any]) -> None:
        """In place of a report, for a quick path. It has no broker, and no clock to be late by."""
        row = {"step": self.step, **world, "lateness": np.nan}
        self.add_world(list(row), np.array([list(row.values())]))
        self._count_messages(messages)
        self.flush_if_due()

    def _count_messages(self, messages: dict[str, Any]) -> None:
        self.record["sent"] += messages["sent"]
        self.record["dropped"].update(messages["dropped"])

    def fail(self, reason: str) -> None:
        failures = self.record["failures"]
        if len(failures) < _MOST_FAILURES and reason not in failures:
            failures.append(reason)

    @contextmanager
    def _failing_with_the_disk(self) -> Iterator[None]:
        try:
            yield
        except DiskError as error:
            if not self._has_disk_failed:
                self.fail(str(error))
            self._has_disk_failed = True
            raise

    def flush_if_due(self) -> None:
        if time.monotonic() - self._flushed_at >= FLUSH_EVERY:
            self.flush()

    @uninterrupted()
    def flush(self) -> None:
        self._flushed_at = time.monotonic()
        with self._failing_with_the_disk():
            for name, pieces in self._pending.items():
                if pieces:
                    rows = _tidied(concatenate(pieces))
                    with writing_to(self.folder / name):
                        (self.folder / name).mkdir(exist_ok=True)
                    write_columns(self.folder / name / part_name(self._parts[name]), rows)
                    self._parts[name] += 1
                    self.record["stored"][name] += len(rows["step"])
                    pieces.clear()
            self.record["steps"] = min(self.step, int(self._newest.max()) + 1)
            self._stored_counts = self._counts()
            self._write_record()

    def _counts(self) -> dict[str, Any]:
        return {"sent": self.record["sent"], "dropped": self.record["dropped"].copy()}

    def _flush_what_fits(self) -> None:
        """On a full disk, the run ends at the last step that was stored."""
        with suppress(DiskError):
            self.flush()
        if self._has_disk_failed:
            self.step = self.record["steps"]
            self.record |= self._stored_counts
        release_room(self.folder)

    @uninterrupted()
    def close(self, interrupted: bool = False) -> Run:
        self._flush_what_fits()
        complete = self.step == self.job.scenario.steps
        if complete:
            self.record["steps"] = self.step
        stopped = interrupted or not complete
        self.record.pop("address", None)
        self.record["status"] = (
            "failed" if self.record["failures"] else "interrupted" if stopped else "finished"
        )
        self._write_record()
        run = self.read_back()
        write_file(self.folder / "summary.json", json.dumps(run.summary, indent=2) + "\n")
        return run

    def read_back(self) -> Run:
        """What has been flushed."""
        return Run(self.folder, {self.job.mission.name: self.job.mission}, check=False)

    def _write_record(self) -> None:
        write_file(self.folder / "run.json", json.dumps(self.record, indent=2) + "\n")

    def _write_scenario(self) -> None:
        scenario = self.job.scenario
        if self._faults is not None:
            scenario = replace(scenario, faults=self._faults)
        with self._failing_with_the_disk():
            write_file(self.folder / "scenario.toml", tomli_w.dumps(plain_keys(scenario)))


def _require(condition: object) -> None:
    if not condition:
        raise ValueError


def _are_counts(values: Any) -> bool:
    return bool(((values >= 0) & (values < 2**31) & (values == np.floor(values))).all())


def _tidied(rows: Columns) -> Columns:
    """In order of step and robot, with counts as integers."""
    order = np.lexsort([rows[name] for name in ("robot", "step") if name in rows])
    for name in _WHOLE_NUMBERS & rows.keys():
        column = rows[name]
        if isinstance(column, Ragged):
            rows[name] = column._replace(items=column.items.astype(np.int32))
        else:
            rows[name] = column.astype(np.int32)
    return {name: column.take(order) for name, column in rows.items()}
