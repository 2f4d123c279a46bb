"""The tracking mission as the broker sees it: one run's inputs, as plain numbers for the wire."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dome_broker.faults.schedule import Schedule
from dome_broker.plan import Plan
from dome_broker.worlds.base import World
from dome_broker.worlds.tracking.inputs import Inputs
from dome_broker.worlds.tracking.target import start_poses
from dome_bus.wire.tick import Sighting, Tick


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
        by_kind = {kind: _by_robot(sighting) for kind, sighting in made.items()}
        truths, ways = inputs.truth.by_robot(step), self._ways_to_nearest(step, places)
        return [
            Tick(step, truths[robot], by_kind[kind][robot] if kind in made else None, ways[robot])
            for robot, kind in enumerate(inputs.kinds)
        ]

    def record(self, step: int) -> Sequence[float]:
        return (*self._inputs.path.positions[step].ravel().tolist(), self._closest_at(step))


def _by_robot(stacked: Sighting) -> list[list[Sighting]]:
    """Each robot's sightings, from those of a stack of one run. A robot knows its own pose."""
    kind, step, values, noise, _, seen = stacked
    rows: list[Any] = np.asarray(values)[..., 0].T.tolist()
    noises = noise[..., 0].T.tolist() if np.ndim(noise) else [noise] * len(rows)
    each = [[Sighting(kind, step, *own)] for own in zip(rows, noises, strict=True)]
    return (
        each
        if seen is True
        else [one * int(saw) for one, saw in zip(each, seen[:, 0], strict=True)]
    )
