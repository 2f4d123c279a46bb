"""A DOME field run: what each robot's own feeds gave it, and the live truth."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from dome_agents.runtime.input_log import OPEN
from dome_bus.errors import BadInput, BadMessage
from dome_bus.settings.sensors import BEARING, POSITION, RANGE_BEARING
from dome_bus.vectors import Pose
from dome_bus.wire.sighting import PREDICTION, Sighting
from dome_bus.wire.tick import TickReader
from dome_orchestrator.files.disk import damaged
from dome_orchestrator.recordings.log import UNNAMED, Log, Sightings
from dome_orchestrator.runs.completeness import check_inputs, check_tables
from dome_orchestrator.runs.inputs import inputs_path, recorded_events
from dome_orchestrator.runs.stored import StoredRun
from dome_orchestrator.scenario.mission import Missions


def read(path: Path, missions: Missions) -> Log:
    run = StoredRun(path, missions)
    if not run.scenario.field:
        raise BadInput(f"{path} is no field run; run its scenario again, {path / 'scenario.toml'}")
    check_tables(run)
    check_inputs(run)
    world, dt, width = run.world_columns(), run.scenario.dt, run.plan.dimensions
    log = Log("field run", {}, Sightings.of(np.empty(0), "", ""), has_heights=width == 3)
    log.speed = run.plan.scale
    for robot in range(run.scenario.swarm.robots):
        _add_robot(log, run, robot)
    truth = np.column_stack([world["step"] * dt, *(world.get(a, world["x"] * 0) for a in "xyz")])
    if np.isfinite(truth[:, 1]).any():
        log.paths[UNNAMED] = truth[np.isfinite(truth[:, 1])]
    return log


def _add_robot(log: Log, run: StoredRun, robot: int) -> None:
    briefing, path = run.plan.briefing(robot), inputs_path(run.folder, robot)
    reader, dt = TickReader(briefing, POSITION, briefing.sensor_noise**2), briefing.dt
    poses, subjects, rows = [], [], []
    for _, step, items, *_ in (event for event in recorded_events(path) if event[0] == OPEN):
        try:
            tick = reader.read(step, items, Pose.of(briefing.pose))
        except BadMessage, TypeError:
            raise damaged(path, f"step {step} is malformed") from None
        if tick.pose:
            poses.append([step * dt, *_in_3d(tick.pose.position), tick.pose.heading])
        for sighting, place in [*((one, None) for one in tick.sightings or ()), *tick.landmarks]:
            if sighting.kind == PREDICTION:
                raise BadInput(
                    f"{run.folder}: robot {robot} was fed predictions, so it has no sightings; "
                    f"compare methods on them with: dome compare {run.folder}"
                )
            subjects.append(UNNAMED if place is None else f"landmark at {tuple(place)}")
            rows.append([sighting.step * dt, *_numbers(sighting)])
            if place is not None:
                log.landmarks[subjects[-1]] = np.array(_in_3d(place))
    if not poses and rows:
        poses = [[0.0] * 5]  # It gave positions in the world, and never knew its own.
    if poses:
        log.poses[str(robot)] = np.array(poses)
        time, position, polar, noise, pose = np.split(np.reshape(rows, (-1, 13)), [1, 4, 7, 9], 1)
        given = {"position": position, "polar": polar, "noise": noise, "pose": pose}
        own = Sightings.of(time[:, 0], str(robot), subjects, **given)
        log.sightings = Sightings.joined([log.sightings, own])


def _numbers(sighting: Sighting) -> list[float]:
    kind, _, values, noise, pose, *_ = sighting
    blank = [math.nan] * 3
    position = _in_3d(values) if kind == POSITION else blank
    polar = blank if kind == POSITION else [*blank[: kind == BEARING], *values, *blank][:3]
    variances = noise if kind == RANGE_BEARING else [noise, noise]
    own = [*_in_3d(pose.position), pose.heading] if pose else [math.nan] * 4
    return [*position, *polar, *map(math.sqrt, variances), *own]


def _in_3d(position: Any) -> list[float]:
    return [*position, 0.0][:3]
