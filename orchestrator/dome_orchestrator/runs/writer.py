"""Writes a run folder as the run goes. Whenever the writing stops, the folder opens."""

import itertools
import json
import platform
import re
import time
from collections import Counter
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import msgpack
import numpy as np
import pyarrow
import zmq

from dome_agents.robot import telemetry_columns
from dome_bus import VERSION
from dome_bus.errors import BadInput, BadMessage
from dome_orchestrator.missions import mission_of
from dome_orchestrator.runs import FORMAT_VERSION
from dome_orchestrator.runs.folder import Run
from dome_orchestrator.runs.parquet import Columns, Ragged, concatenate, write_columns
from dome_orchestrator.scenario.job import Job
from dome_orchestrator.scenario.writing import plain_keys, to_toml

FLUSH_EVERY = 0.35
"""Seconds. With the robots' own batching, a killed run misses less than its last second."""
_WHOLE_NUMBERS = {"step", "robot", "received", "late", "duplicated", "rejected", "heard", "ages"}
_MOST_FAILURES = 100
_FIRST_NAMES = {"logs", "scenario.toml", "telemetry", "world", "track.parquet"}


def claim_folder(out: str | PathLike[str] | None, name: str) -> Path:
    """A folder that no other run has. Making its ``logs`` is the claim, as only one can do that."""
    dated = f"{time.strftime('%Y%m%d-%H%M%S')}-{re.sub(r'[^A-Za-z0-9_.-]+', '-', name)[:40]}"
    base = Path("runs" if out is None else out).absolute()
    try:
        holds_other_things = base.is_dir() and any(base.iterdir()) and not _is_claimed(base)
        if out is None or holds_other_things:
            base /= dated
        for number in itertools.count(1):
            folder = base if number == 1 else base.with_name(f"{base.name}-{number}")
            folder.mkdir(parents=True, exist_ok=True)
            if not any(folder.iterdir()):
                try:
                    (folder / "logs").mkdir()
                    break
                except FileExistsError:
                    continue
    except OSError as error:
        raise BadInput(f"{base}: cannot make the run folder: {error.strerror}") from None
    return folder


def _is_claimed(folder: Path) -> bool:
    """By a run, or by one that is only just starting."""
    names = {path.name.lstrip(".") for path in folder.iterdir()}
    return "run.json" in names or ("logs" in names and names <= _FIRST_NAMES)


def write_atomically(path: Path, text: str) -> None:
    draft = path.with_name(f".{path.name}")
    draft.write_text(text, "utf-8")
    draft.replace(path)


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
        }
        self.step = 0
        """Steps that the broker has reported."""
        self._columns, self._list_columns = telemetry_columns(
            *mission_of(job.scenario).columns(job.plan)
        )
        self._newest = np.full(job.scenario.swarm.robots, -1)
        self._pending: dict[str, list[Columns]] = {"telemetry": [], "world": []}
        self._parts = itertools.count()
        self._flushed_at = time.monotonic()
        self._faults: Any = None
        self._write_scenario()
        for name in self._pending:
            (folder / name).mkdir()
        if job.plan.track is not None:
            write_columns(
                folder / "track.parquet", dict(zip("xyz", job.plan.track.T, strict=False))
            )
        self._write_record()  # Last, as readers take it to mean that the folder is whole.

    def add_parcel(self, robot: int, parcel: dict[str, Any]) -> None:
        """A robot's telemetry. It is checked, as the robot may be anyone's program."""
        try:
            values = np.frombuffer(parcel["values"])
            values = values.reshape(-1, len(self._columns) + len(self._list_columns))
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
            inputs = parcel.get("inputs", b"")
            _require(isinstance(inputs, bytes))
        except (LookupError, TypeError, ValueError):
            raise BadMessage("malformed telemetry") from None
        self.add_rows({"step": steps, "robot": np.full(len(steps), robot)} | rows)
        if inputs:
            (self.folder / "inputs").mkdir(exist_ok=True)
            with (self.folder / "inputs" / f"robot-{robot}.msgpack").open("ab") as file:
                file.write(inputs)

    def add_rows(self, rows: Columns) -> None:
        self._newest[rows["robot"]] = rows["step"]
        self._pending["telemetry"].append(rows)

    def add_report(self, report: dict[str, Any]) -> None:
        """The broker's account of the steps since its last."""
        names = report["columns"]
        values = np.frombuffer(report["world"]["values"]).reshape(-1, len(names))
        # A broker that died between reports is followed by one that repeats those steps.
        values = values[values[:, 0] >= self.step]
        if len(values):
            self._pending["world"].append(dict(zip(names, values.T, strict=True)))
            self.step = int(values[-1, 0]) + 1
        self.record["sent"] += report["messages"]["sent"]
        self.record["dropped"].update(report["messages"]["dropped"])
        self.record["rejected"].update(report.get("rejected", {}))
        self.record["seconds"] += report.get("seconds", 0.0)
        for failure in report.get("failures", ()):
            self.fail(failure)
        faults = report.get("checkpoint", {}).get("faults")
        if faults is not None and faults != self._faults:
            self._faults = faults
            self._write_scenario()

    def fail(self, reason: str) -> None:
        if len(self.record["failures"]) < _MOST_FAILURES:
            self.record["failures"].append(reason)

    def flush_if_due(self) -> None:
        if time.monotonic() - self._flushed_at >= FLUSH_EVERY:
            self.flush()

    def flush(self) -> None:
        self._flushed_at = time.monotonic()
        part = f"part-{next(self._parts):08d}.parquet"
        for name, pieces in self._pending.items():
            if pieces:
                write_columns(self.folder / name / part, _tidied(concatenate(pieces)))
                pieces.clear()
        self.record["steps"] = min(self.step, int(self._newest.max()) + 1)
        self._write_record()

    def close(self, interrupted: bool = False) -> Run:
        self.flush()
        complete = self.step == self.job.scenario.steps
        if complete:
            self.record["steps"] = self.step
        stopped = interrupted or not complete
        self.record.pop("address", None)
        self.record["status"] = (
            "failed" if self.record["failures"] else "interrupted" if stopped else "finished"
        )
        self._write_record()
        run = Run(self.folder)
        write_atomically(self.folder / "summary.json", json.dumps(run.summary, indent=2) + "\n")
        return run

    def _write_record(self) -> None:
        write_atomically(self.folder / "run.json", json.dumps(self.record, indent=2) + "\n")

    def _write_scenario(self) -> None:
        scenario = self.job.scenario
        if self._faults is not None:
            scenario = replace(scenario, faults=self._faults)
        write_atomically(self.folder / "scenario.toml", to_toml(plain_keys(scenario)))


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
