"""The tracking mission as the broker sees it: one run's inputs, as plain numbers for the wire."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from dome_broker.faults.schedule import Schedule
from dome_broker.plan import Plan
from dome_broker.worlds.base import World
from dome_broker.worlds.tracking.inputs import Inputs
from dome_broker.worlds.tracking.target import start_poses
from dome_bus.vectors import Pose
from dome_bus.wire.tick import PREDICTION, Sighting, Tick


class TrackingWorld(World):
    def __init__(self, plan: Plan, schedule: Schedule, inputs: type[Inputs] = Inputs) -> None:
        self.columns = (*"xyz"[: plan.dimensions], "closest")
        self._plan = plan
        self._inputs = inputs(plan, schedule)

    def start_poses(self) -> list[list[float]]:
        poses: list[list[float]] = start_poses(self._plan).tolist()
        return poses

    def sense(self, step: int, poses: Sequence[Sequence[float]]) -> list[Tick]:
        inputs, places = self._inputs, np.array(poses)
        made = inputs.sightings(step, places.T[:, :, None])
        truths, ways = inputs.truth.by_robot(step), self._ways_to_nearest(step, places)
        by_kind = {kind: _by_robot(sighting, poses) for kind, sighting in made.items()}
        ticks = []
        for robot, kind in enumerate(inputs.kinds):
            sightings = by_kind[kind][robot] if kind in by_kind else None
            ticks.append(Tick(step, truths[robot], sightings, ways[robot]))
        return ticks

    def record(self, step: int) -> Sequence[float]:
        return (*self._inputs.path.positions[step].ravel().tolist(), self._closest_at(step))


def _by_robot(stacked: Sighting, poses: Sequence[Sequence[float]]) -> list[list[Sighting]]:
    """Each robot's sightings, from those of a stack of one run."""
    kind, step, values, noise, _, seen = cast(Any, stacked)
    rows = values[..., 0].T.tolist()
    noises = noise[..., 0].T.tolist() if kind == PREDICTION else [noise] * len(rows)
    return [
        [Sighting(kind, step, rows[robot], noises[robot], Pose.of(pose))]
        if seen is True or seen[robot, 0]
        else []
        for robot, pose in enumerate(poses)
    ]
