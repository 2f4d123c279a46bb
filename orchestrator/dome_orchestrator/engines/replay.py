"""Runs a recorded run again, and finds the first step at which the telemetry differs.

A lockstep run is decided by its scenario and seed, so it is run again on an engine. In real time
the clock had a say, so each robot is given again what it really received.
"""

from dataclasses import replace
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from dome_bus.errors import BadInput, RunFailed
from dome_orchestrator.engines.batch import run_batch
from dome_orchestrator.engines.processes.swarm import Swarm
from dome_orchestrator.engines.rerun import row_keys
from dome_orchestrator.runs.completeness import check_inputs
from dome_orchestrator.runs.folder import Run
from dome_orchestrator.runs.parquet import Columns, Ragged
from dome_orchestrator.runs.writer import claim_folder
from dome_orchestrator.scenario.job import LiveRun

TOLERANCE = 1e-9
_MOST_PROCESSES = 200
"""A batch run of more robots is replayed on the batch engine, unless processes are asked for."""


def replay(run: Run, engine: str | None = None) -> dict[str, Any]:
    """``engine`` defaults to the one that the run did not use."""
    if run.record["engine"] == "gazebo":
        command = f"dome gazebo {run.folder / 'scenario.toml'}"
        raise BadInput(f"{run.folder}: it ran in Gazebo; run it again with: {command}")
    job = run.job()
    if engine not in (None, "processes", "batch"):
        raise BadInput(f"the engine must be processes or batch, not {engine!r}")
    if not run.steps:
        raise BadInput(f"{run.folder}: it holds no step to replay")
    if job.scenario.clock == "realtime":
        if engine == "processes":
            raise BadInput("a real-time run is replayed from its recorded inputs, in one process")
        check_inputs(run)
        engine, unscored = "recorded inputs", np.full((run.steps, job.plan.dimensions), np.nan)
        job = replace(job, reruns=LiveRun(run.folder, job.scenario, unscored))
    elif engine is None:
        small = job.scenario.swarm.robots <= _MOST_PROCESSES
        engine = "processes" if run.record["engine"] == "batch" and small else "batch"
    job = replace(job.changed(steps=run.steps), wants_yardsticks=False)
    with TemporaryDirectory(prefix="dome-") as scratch:
        if engine == "processes":
            with Swarm(job, scratch) as swarm:
                again = swarm.wait()
        else:
            again = run_batch(job, claim_folder(scratch, "replay"))
        if again.steps < run.steps and again.record["failures"] and not run.record["failures"]:
            raise RunFailed(f"the replay failed: {again.record['failures'][0]}")
        recorded, replayed = run.telemetry_columns(), again.telemetry_columns()
    if not recorded:
        raise BadInput(f"{run.folder}: it holds no telemetry to replay")
    # A run that was cut short, or a robot killed in real time, lacks its last rows.
    whole = run.record["status"] == "finished" and job.scenario.clock == "lockstep"
    difference = first_difference(recorded, replayed, whole, job.plan.scale)
    return {
        "run": str(run.folder),
        "replayed_on": engine,
        "steps": run.steps,
        "rows": len(recorded["step"]),
        "same": difference is None,
        "first_difference": difference,
        "recorded_by": run.record["versions"]["dome"],
    }


def first_difference(
    recorded: Columns, replayed: Columns, whole: bool, scale: float
) -> dict[str, Any] | None:
    """With ``whole``, a row that only the replay has is a difference too."""
    ours, theirs = row_keys(recorded), row_keys(replayed)
    shared, mine, others = np.intersect1d(ours, theirs, return_indices=True)
    found = [(key, "row", "present", "missing") for key in np.setdiff1d(ours, shared)[:1]]
    if whole:
        found += [(key, "row", "missing", "present") for key in np.setdiff1d(theirs, shared)[:1]]
    for name in (name for name in recorded if name != "latency" and name in replayed):
        a, b = recorded[name].take(mine), replayed[name].take(others)
        for row in _differing_rows(a, b, scale)[:1]:
            found.append((shared[row], name, _cell(a, row), _cell(b, row)))
    if not found:
        return None
    key, column, was, now = min(found, key=lambda difference: difference[0])
    step, robot = divmod(int(key), 1 << 32)
    return {"step": step, "robot": robot, "column": column, "recorded": was, "replayed": now}


def _differing_rows(a: Any, b: Any, scale: float) -> Any:
    if not isinstance(a, Ragged):
        return np.flatnonzero(~np.isclose(a, b, 1e-14, TOLERANCE * scale, equal_nan=True))
    uneven = np.flatnonzero(a.lengths != b.lengths)
    aligned = a.offsets[uneven[0]] if len(uneven) else len(a.items)
    items = _differing_rows(a.items[:aligned], b.items[:aligned], min(scale, 1.0))
    return np.concatenate([np.searchsorted(a.offsets, items, side="right") - 1, uneven])


def _cell(column: Any, row: int) -> str:
    cell = column.take(np.array([row])).items if isinstance(column, Ragged) else column[row]
    return str(cell.tolist())
