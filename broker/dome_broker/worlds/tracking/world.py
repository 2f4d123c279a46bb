"""The tracking mission as the broker sees it: one run's inputs, as plain numbers for the wire."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from dome_broker.faults.schedule import Schedule
from dome_broker.links.topology import to_nearest
from dome_broker.plan import Plan
from dome_broker.worlds.tracking.inputs import Inputs
from dome_broker.worlds.tracking.target import start_poses


class TrackingWorld:
    def __init__(self, plan: Plan, schedule: Schedule) -> None:
        self.columns: Sequence[str] = (*"xyz"[: plan.dimensions], "closest")
        self._plan = plan
        self._inputs = Inputs(plan, schedule)
        self._closest = (-1, math.nan)

    def start_poses(self) -> list[list[float]]:
        poses: list[list[float]] = start_poses(self._plan).tolist()
        return poses

    def sense(self, step: int, poses: Sequence[Sequence[float]]) -> list[list[Any]]:
        nothing = [None] * len(poses)
        given = self._inputs.readings(step)
        readings = {drifts: numbers[..., 0].T.tolist() for drifts, numbers in given.items()}
        truths, nearest = self._truths(step, len(poses)), nothing
        if len(poses) > 1:
            nearest = to_nearest(np.array(poses)[:, :-1]).tolist()
            self._closest = step, min([math.hypot(*way) for way in nearest])
        return [
            [truths[robot], readings.get(drifts, nothing)[robot], nearest[robot]]
            for robot, drifts in enumerate(self._inputs.drifts)
        ]

    def _truths(self, step: int, count: int) -> list[Any]:
        truths: list[Any] = [None] * count
        for told, described, position in self._inputs.truths(step):
            messages = [[described, *place] for place in position[..., 0].T.tolist()]
            messages *= count // len(messages)
            if told is True:
                return messages
            for robot in np.flatnonzero(told).tolist():
                truths[robot] = messages[robot]
        return truths

    def record(self, step: int) -> Sequence[float]:
        sensed_at, closest = self._closest
        target = self._inputs.path.positions[step].ravel().tolist()
        return (*target, closest if sensed_at == step else math.nan)
