"""The tracking mission as the broker sees it: one run's inputs, as plain numbers for the wire."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dome_broker.faults.schedule import Schedule
from dome_broker.plan import Plan
from dome_broker.worlds.base import World
from dome_broker.worlds.tracking.inputs import Inputs
from dome_broker.worlds.tracking.obstacles import by_robot
from dome_broker.worlds.tracking.sensors import is_plain
from dome_broker.worlds.tracking.target import start_poses
from dome_bus.settings.sensors import RANGE_BEARING
from dome_bus.settings.tracking import CENTRAL
from dome_bus.vectors import Pose
from dome_bus.wire.sighting import PREDICTION, Sighting
from dome_bus.wire.tick import Tick


class TrackingWorld(World):
    def __init__(self, plan: Plan, schedule: Schedule, inputs: type[Inputs] = Inputs) -> None:
        self.columns = (*"xyz"[: plan.dimensions], "closest", "seeing")
        self._plan, self._seeing = plan, (-1, 0.0)
        self._inputs = inputs(plan, schedule)
        scenario = plan.scenario
        self._is_central = scenario.fusion.method == CENTRAL
        self._is_plain = all(map(is_plain, scenario.sensors.in_use(scenario.swarm.robots)))

    def start_poses(self) -> list[list[float]]:
        poses: list[list[float]] = start_poses(self._plan).tolist()
        return poses

    def sense(self, step: int, poses: Sequence[Sequence[float]]) -> list[Tick]:
        inputs, places = self._inputs, np.array(poses)
        made, believed, obstacles, _ = sensed = inputs.sense(step, places.T[:, :, None])
        seeing = sensed.seeing((len(poses), 1), self.away)
        self._seeing = step, float(seeing if type(seeing) is int else seeing[0])
        truths, ways = inputs.truth.by_robot(step), self._ways_to_nearest(step, places)
        self.needs_full_ticks = self._is_central or not self._is_plain or believed is not None
        own = list(map(Pose.of, poses if believed is None else believed[..., 0].T.tolist()))
        by_kind = {kind: _by_robot(sightings, own) for kind, sightings in made.items()}
        seen = [
            by_kind[kind][n] if kind in by_kind else None for n, kind in enumerate(inputs.kinds)
        ]
        if self._is_central:
            seen = self._with_the_others(seen)
        ticks = list(map(Tick, [step] * len(own), truths, seen, ways))
        if believed is not None:
            ticks = [tick._replace(pose=pose) for tick, pose in zip(ticks, own, strict=True)]
        if len(obstacles):
            shapes = zip(ticks, by_robot(obstacles), strict=True)
            ticks = [tick._replace(obstacles=near) for tick, near in shapes]
        if self._plan.scenario.control.senses_others:
            others = zip(ticks, self._others(places[:, :-1]), strict=True)
            ticks = [tick._replace(others=near) for tick, near in others]
        return ticks

    def _with_the_others(self, seen: Sequence[Any]) -> list[Any]:
        marked = [
            sighting._replace(robot=robot)
            for robot, sightings in enumerate(seen)
            if robot not in self.away
            for sighting in sightings or ()
        ]
        return [
            [*(own or ()), *(one for one in marked if one.robot != robot)]
            for robot, own in enumerate(seen)
        ]

    def record(self, step: int) -> Sequence[float]:
        target, (sensed_at, seeing) = self._inputs.path.positions[step], self._seeing
        return (*target.ravel().tolist(), self._closest_at(step), seeing * (sensed_at == step))


def _by_robot(stacked: Any, poses: Sequence[Pose]) -> Any:
    """Each robot's sightings, from those of a stack of one run. A user's class gives them so."""
    if isinstance(stacked, dict):
        return stacked
    found: list[list[Sighting]] = [[] for _ in poses]
    for kind, step, values, noise, _, seen, _ in stacked:
        rows = np.asarray(values)[..., 0].T.tolist()
        if kind in (PREDICTION, RANGE_BEARING):
            noises = np.asarray(noise)[..., 0].T.tolist()
        else:
            noises = noise.ravel().tolist() if np.ndim(noise) else [noise] * len(rows)
        for robot in range(len(rows)) if seen is True else np.flatnonzero(seen).tolist():
            found[robot].append(Sighting(kind, step, rows[robot], noises[robot], poses[robot]))
    return found
