"""Notices a run folder that has lost part of what was recorded.

``run.json`` counts what was stored, under ``stored``. It is written after what it counts, so a
run that was killed may hold more, but never less. A run without those counts is held against its
other files.
"""

from pathlib import Path
from typing import Any

import numpy as np

from dome_bus.errors import BadInput
from dome_orchestrator.files.disk import check_shape, damaged
from dome_orchestrator.runs.inputs import completed_steps, inputs_path
from dome_orchestrator.runs.parquet import Columns, count_rows, part_name, read_columns
from dome_orchestrator.runs.stored import StoredRun


def check_tables(run: StoredRun) -> None:
    if "stored" in run.record:
        check_shape(run.folder / "run.json", run.record, {"stored": dict})
        shape = {"telemetry": int, "world": int, "inputs": dict}
        check_shape(run.folder / "run.json", run.record["stored"], shape)
        for table in ("telemetry", "world", "sightings"):
            if isinstance(run.record["stored"].get(table), int):
                _check_counted(run, table)
        return
    if np.count_nonzero(run.world_columns()["step"] < run.steps) < run.steps:
        raise _incomplete(run, "world", f"it lacks some of the run's {run.steps:,} steps")
    rows = _telemetry(run)
    summary = run.saved_summary
    if cause := _against_summary(run, rows, summary) if summary else _against_steps(run, rows):
        raise _incomplete(run, "telemetry", cause)


def check_inputs(run: StoredRun) -> None:
    """For the commands that give the robots their inputs again."""
    rows = None if "stored" in run.record else _telemetry(run)
    for robot in range(run.scenario.swarm.robots):
        path = inputs_path(run.folder, robot)
        if rows is None:
            size = path.stat().st_size if path.exists() else 0
            is_whole = size >= run.record["stored"]["inputs"].get(path.name, 0)
        else:
            is_whole = np.isin(rows["step"][rows["robot"] == robot], completed_steps(path)).all()
        if not is_whole:
            raise damaged(path, "it is cut short") if path.exists() else _missing(path)


def _check_counted(run: StoredRun, table: str) -> None:
    parts = run.parts(table)
    for number, path in enumerate(parts):
        if path.name != part_name(number):
            raise _missing(path.with_name(part_name(number)))
    held, stored = sum(map(count_rows, parts)), run.record["stored"][table]
    if held < stored:
        raise _incomplete(run, table, f"it has {held:,} of the {stored:,} rows that were stored")


def _telemetry(run: StoredRun) -> Columns:
    empty = dict.fromkeys(("step", "robot", "received"), np.empty(0, int))
    return run.telemetry_columns("received") or empty


def _against_summary(run: StoredRun, rows: Columns, summary: dict[str, Any]) -> str | None:
    if rows["received"].sum() < summary["messages"]["delivered"]:
        return "it has fewer shares than summary.json counts"
    predictions = (summary["availability"] or 0) * run.steps * run.scenario.swarm.robots
    if len(rows["step"]) < round(predictions):
        return "it has fewer rows than summary.json counts"
    return None


def _against_steps(run: StoredRun, rows: Columns) -> str | None:
    """A robot may be away, and in a run that was cut short its last rows may not have arrived."""
    if run.record["status"] == "running" or run.steps < run.scenario.steps:
        # Such a run counts its steps only as far as some robot's telemetry goes.
        ends = (read_columns(path, ["step"])["step"].max() for path in run.parts("telemetry"))
        if max(ends, default=-1) < run.steps - 1:
            return f"it ends before step {run.steps - 1:,}"
    away = {robot for fault in run.plan.faults if fault.absence for robot in fault.robots or ()}
    for robot in range(run.scenario.swarm.robots):
        steps = rows["step"][rows["robot"] == robot]
        end = run.steps if run.record["status"] == "finished" else steps.max(initial=-1) + 1
        if run.scenario.clock == "realtime":
            expected = np.array(completed_steps(inputs_path(run.folder, robot)), int)
        elif robot in away or run.record["failures"]:
            continue
        else:
            expected = np.arange(end)
        if len(lost := np.setdiff1d(expected[expected < end], steps)):
            return f"robot {robot} has no row for step {lost[0]:,}"
    return None


def _missing(path: Path) -> BadInput:
    return BadInput(f"{path}: it is missing, so the run is incomplete")


def _incomplete(run: StoredRun, table: str, cause: str) -> BadInput:
    return BadInput(f"{run.folder / table}: a part is missing, as {cause}")
