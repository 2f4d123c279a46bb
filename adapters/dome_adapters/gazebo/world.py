"""The broker's world when Gazebo moves the target and the robots."""

import math
from collections.abc import Sequence
from copy import copy
from typing import Any

import numpy as np

from dome_adapters.gazebo.link import Link
from dome_adapters.gazebo.sdf import TARGET, robot_name
from dome_adapters.gazebo.target import TargetDriver
from dome_broker.faults.schedule import Schedule
from dome_broker.plan import Plan
from dome_broker.worlds.tracking.inputs import Inputs
from dome_broker.worlds.tracking.target import TargetPath
from dome_broker.worlds.tracking.world import TrackingWorld
from dome_bus.draws import Floats
from dome_bus.shapes import Shape
from dome_bus.vectors import Pose, Vec
from dome_bus.wire.tick import MOST_OBSTACLES_NEAR, Sighted, Tick


def route_of(plan: Plan) -> Floats:
    """Where the target tries to be, by step."""
    return TargetPath(plan, np.array([plan.scenario.seed])).positions[:, :, 0, 0]


class MeasuredInputs(Inputs):
    """The scenario's sensors, truth broadcast and faults, applied to where the target really is.

    The drift model needs the future, so it takes the target to stay as far off its route as it is
    now.
    """

    def __init__(self, plan: Plan, schedule: Schedule) -> None:
        super().__init__(plan, schedule)
        self._route = self.path.positions
        self.path = copy(self.path)
        self.path.positions = self._route.copy()

    def _predictions(self, step: int, values: Floats) -> Any:
        off_route = self.path.positions[step] - self._route[step]
        return super()._predictions(step, values + np.tile(off_route, (len(values) // 2, 1, 1)))


class GazeboWorld(TrackingWorld):
    """Each step that the broker asks about makes Gazebo run up to it."""

    def __init__(self, plan: Plan, schedule: Schedule) -> None:
        super().__init__(plan, schedule, MeasuredInputs)
        scenario = plan.scenario
        self.columns = (*self.columns, "stand_off", "touching")
        self._driver = TargetDriver(plan, route_of(plan))
        self._names = [robot_name(robot) for robot in range(scenario.swarm.robots)]
        options = scenario.control.options
        top_speed = options["safety"]["max_speed"]
        stopping_time = 3 * scenario.dt + top_speed / options["acceleration"]
        self._felt_within = scenario.control.min_separation + top_speed * stopping_time
        self._link = Link(options["socket"], scenario.timeouts.step)
        self._measured = self._inputs.path.positions[:, :, 0, 0]
        trail = self._link.call("trail")
        self._measured[: len(trail)] = trail
        self._step = len(trail) - 1
        self._poses: dict[str, list[float]] = self._link.call("advance", 0)[0]
        self._touching = 0

    def _others(self, positions: Any) -> list[list[Sighted]]:
        """Gazebo knows where a late robot is."""
        self.ages = ()
        return super()._others(positions)

    def start_poses(self) -> list[list[float]]:
        return [self._poses[name] for name in self._names]

    def sense(self, step: int, poses: Sequence[Sequence[float]]) -> list[Tick]:
        """A robot that has crashed reports no pose, yet its body is still in the way."""
        self._advance(step)
        real = self.start_poses()
        ticks = zip(super().sense(step, real), real, strict=True)
        return [self._with_the_target(tick, pose[:2]) for tick, pose in ticks]

    def record(self, step: int) -> Sequence[float]:
        self._advance(step)
        distances = [math.dist(pose[:2], self._measured[step]) for pose in self.start_poses()]
        return (*super().record(step), min(distances), self._touching)

    def set_armed(self, armed: bool) -> bool:
        """The target drives on."""
        self._link.call("arm", armed)
        return True

    def _advance(self, step: int) -> None:
        while self._step < step:
            self._drive_target()
            self._step += 1
            self._poses, touched = self._link.call("advance", self._step)
            self._measured[self._step], self._touching = self._poses[TARGET][:2], len(touched)

    def _drive_target(self) -> None:
        robots = [Vec(pose[:2]) for pose in self.start_poses()]
        velocity, yaw_rate = self._driver.command(self._step, Pose.of(self._poses[TARGET]), robots)
        self._link.call("drive", TARGET, velocity[0], yaw_rate, self._plan.scenario.dt)

    def _with_the_target(self, tick: Tick, position: Sequence[float]) -> Tick:
        """It has a body here, which a proximity sensor takes for one more obstacle."""
        x, y, _ = self._poses[TARGET]
        if math.dist(position, (x, y)) > self._felt_within:
            return tick
        body = Shape(x, y, x, y, self._plan.scenario.control.min_separation / 2)
        near = sorted((*tick.obstacles, body), key=lambda shape: shape.gap_from(position))
        return tick._replace(obstacles=near[:MOST_OBSTACLES_NEAR])
