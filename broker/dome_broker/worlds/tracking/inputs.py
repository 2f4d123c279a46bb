"""What robots are given in each step, faults included: their sightings, and the truth."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from dome_broker.blocks import Blocks
from dome_broker.faults.schedule import Schedule
from dome_broker.plan import Plan
from dome_broker.worlds.tracking.drift import DriftModel
from dome_broker.worlds.tracking.obstacles import Obstacles
from dome_broker.worlds.tracking.sensors import Sensors
from dome_broker.worlds.tracking.target import TargetPath
from dome_broker.worlds.truth import Broadcaster
from dome_bus.draws import Floats
from dome_bus.settings.tracking import DRIFT
from dome_bus.vectors import Pose
from dome_bus.wire.sighting import PREDICTION, Sighting


class Sensed(NamedTuple):
    """Arrays end in the axes (robot, run)."""

    sightings: dict[str, Any]
    """By kind, as ``Sensors.scan`` gives them. A gap in a track has none."""
    believed: Floats | None
    """The poses as the robots measure them, if those are wrong."""
    obstacles: Any
    """``Obstacles.near_robots``."""
    seen: Any
    """Who has a sighting of the real target: a mask, or one answer for all."""

    def seeing(self, shape: tuple[int, int], away: Collection[int]) -> Any:
        """How many robots those are, in each run."""
        if np.ndim(self.seen) == 0:
            return self.seen * (shape[0] - len(away))
        seen = np.broadcast_to(self.seen, shape)
        return seen.sum(axis=0) - seen[list(away)].sum(axis=0)


class Inputs:
    """Steps must be asked for in rising order."""

    def __init__(self, plan: Plan, schedule: Schedule) -> None:
        scenario, seeds = plan.scenario, schedule.seeds
        self.path = TargetPath(plan, seeds)
        self.truth = Broadcaster(plan, schedule, self._fix)
        self.kinds = [
            PREDICTION
            if scenario.predictors.of_robot(robot)[0] == DRIFT
            else scenario.sensors.of_robot(robot).kind
            for robot in range(scenario.swarm.robots)
        ]
        """By robot: its kind of sensor. The drift model gives finished predictions."""
        self._schedule, self._dimensions, self._horizon = (
            schedule,
            plan.dimensions,
            scenario.horizon,
        )
        self._obstacles = None
        if scenario.obstacles.exist:
            self._obstacles = Obstacles.along(plan, seeds, self.path.positions)
        self._drift = None
        if PREDICTION in self.kinds:
            lanes = len(self.kinds) * len(seeds)
            self._drift = Blocks(DriftModel(plan, seeds, self.path).predictions, lanes)
        self._drifts = (np.array(self.kinds) == PREDICTION)[:, None]
        self._has_sensors = set(self.kinds) != {PREDICTION}
        self._sensors = Sensors(plan, schedule, self._obstacles)
        self._next_step = 0

    def sense(self, step: int, poses: Floats) -> Sensed:
        """``poses`` has the axes (number, robot, run)."""
        # A broker that takes over goes through the earlier steps, as faults remember them.
        for earlier in range(self._next_step, step):
            self._sense(earlier, poses)
        self._next_step = step + 1
        return self._sense(step, poses)

    def _sense(self, step: int, poses: Floats) -> Sensed:
        known, found = self.path.known, {}
        sees: Any = False
        trouble = self._schedule.sensor_trouble(step)
        believed = self._sensors.believed(step, poses, trouble)
        own = poses if believed is None else believed
        if self._has_sensors and known[step]:
            found = self._sensors.scan(step, self.path.positions[step], poses, own, trouble)
            sees = self._sensors.seen
        last = len(known) - 1
        if self._drift and known[min(step + 1, last)] and known[min(step + self._horizon, last)]:
            numbers = self._drift.at(step)
            values, noise = self._predictions(step, numbers[:-2]), numbers[-2:]
            seen = True if trouble.silent is False else np.logical_not(trouble.silent)
            found[PREDICTION] = [Sighting(PREDICTION, step, values, noise, Pose.of(own), seen)]
            sees = seen if sees is False else np.where(self._drifts, seen, sees)
        obstacles = self._obstacles.near_robots(poses) if self._obstacles else ()
        return Sensed(found, believed, obstacles, sees)

    def _predictions(self, step: int, values: Floats) -> Any:
        if not self._schedule.faults:
            return values
        positions = values.reshape(2, self._dimensions, *values.shape[1:])
        shifted = self._schedule.shifted(step, positions)
        return self._schedule.repeated(step, PREDICTION, shifted).reshape(values.shape)

    def _fix(self, step: int) -> tuple[int, Floats] | None:
        return (step, self.path.positions[step]) if step >= 0 and self.path.known[step] else None
