"""Gives each robot its recorded pose, and each sighting in the first step that may have it."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from dome_broker.faults.schedule import Schedule
from dome_broker.plan import Plan
from dome_broker.worlds.base import World
from dome_broker.worlds.recorded.troubles import Troubles
from dome_broker.worlds.truth import Broadcaster
from dome_bus.draws import Floats
from dome_bus.settings.tracking import CENTRAL
from dome_bus.vectors import Pose, Vec
from dome_bus.wire.sighting import Landmark, Sighting, with_usual_noise
from dome_bus.wire.sighting_rows import from_row
from dome_bus.wire.tick import Tick


class RecordedWorld(World):
    needs_full_ticks = True

    def __init__(self, plan: Plan, schedule: Schedule) -> None:
        assert plan.playback is not None and plan.track is not None
        scenario, self._width = plan.scenario, plan.dimensions
        self.columns = (*"xyz"[: self._width], "closest", "seeing")
        self._playback, self._track = plan.playback, plan.track
        self._sensors = list(map(scenario.sensors.of_robot, range(scenario.swarm.robots)))
        self._is_central = scenario.fusion.method == CENTRAL
        self._truth = Broadcaster(plan, schedule, self._fix)
        self._troubles = Troubles(schedule, scenario.swarm.robots, self._width)
        self._least_distances = _least_distances(plan.playback.poses[:, :, :-1])
        steps = np.arange(len(plan.track) + 1)
        self._starts = [np.searchsorted(rows[:, 1], steps).tolist() for rows in plan.playback[1:]]
        self._next_step, self._seeing = 0, (-1, 0)

    def start_poses(self) -> list[list[float]]:
        poses: list[list[float]] = self._playback.poses[0].tolist()
        return poses

    def sense(self, step: int, poses: Sequence[Sequence[float]]) -> list[Tick]:
        # A broker that takes over goes through the earlier steps, as faults remember them.
        for earlier in range(self._next_step, step):
            self._ticks(earlier)
        self._next_step, ticks = step + 1, self._ticks(step)
        present = [robot for robot in range(len(ticks)) if robot not in self.away]
        self._seeing = step, sum(bool(ticks[robot].sightings) for robot in present)
        return _with_the_others(ticks, present) if self._is_central else ticks

    def record(self, step: int) -> Sequence[float]:
        sensed_at, seeing = self._seeing
        target = self._track[step].tolist()
        return (*target, self._least_distances[step], seeing * (sensed_at == step))

    def _ticks(self, step: int) -> list[Tick]:
        poses, truths = self._playback.poses[step].tolist(), self._truth.by_robot(step)
        seen: list[list[Sighting]] = [[] for _ in poses]
        landmarks: list[list[Landmark]] = [[] for _ in poses]
        for robot, *row in self._rows(0, step):
            seen[int(robot)].append(self._sighting(int(robot), row))
        for robot, *row in self._rows(1, step):
            sighting = self._sighting(int(robot), row[: -self._width])
            landmarks[int(robot)].append(Landmark(sighting, Vec(row[-self._width :])))
        ticks = [
            Tick(step, truth, sightings, None, None, None, Pose.of(pose), (), marks)
            for truth, sightings, pose, marks in zip(truths, seen, poses, landmarks, strict=True)
        ]
        return self._troubles.applied(step, ticks)

    def _rows(self, table: int, step: int) -> Iterator[list[float]]:
        first, last = self._starts[table][step : step + 2]
        return iter(self._playback[1 + table][first:last].tolist() if last > first else ())

    def _sighting(self, robot: int, row: Sequence[float]) -> Sighting:
        sighting: Any = from_row(row, self._width)
        return with_usual_noise(sighting, self._sensors[robot])

    def _fix(self, step: int) -> tuple[int, Floats] | None:
        is_known = step >= 0 and math.isfinite(self._track[step, 0])
        return (step, self._track[step].reshape(-1, 1, 1)) if is_known else None


def _least_distances(positions: Floats) -> list[float]:
    """Between two robots, in each step."""
    least = np.full(len(positions), np.nan)
    for robot in range(1, positions.shape[1]):
        distances = np.linalg.norm(positions[:, :robot] - positions[:, robot, None], axis=2)
        least = np.fmin(least, distances.min(axis=1))
    distances_by_step: list[float] = least.tolist()
    return distances_by_step


def _with_the_others(ticks: list[Tick], present: Sequence[int]) -> list[Tick]:
    """For ``central``: every robot's sightings, each marked as that robot's."""
    seen = [one._replace(robot=n) for n in present for one in ticks[n].sightings or ()]
    marks = [
        Landmark(sighting._replace(robot=n), position)
        for n in present
        for sighting, position in ticks[n].landmarks
    ]
    if not (seen or marks):
        return ticks
    return [
        tick._replace(
            sightings=[*(tick.sightings or ()), *(one for one in seen if one.robot != robot)],
            landmarks=[*tick.landmarks, *(one for one in marks if one.sighting.robot != robot)],
        )
        for robot, tick in enumerate(ticks)
    ]
