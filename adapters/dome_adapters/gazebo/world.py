"""The broker's world when Gazebo moves the target and the robots."""

import math
from collections.abc import Sequence
from copy import copy
from typing import Any

import numpy as np

from dome_adapters.gazebo.link import Link
from dome_adapters.gazebo.sdf import TARGET, robot_name
from dome_agents.motion.collisions import CollisionFilter
from dome_agents.motion.command import Command
from dome_agents.motion.wheels import turn_gain
from dome_broker.faults.schedule import Schedule
from dome_broker.plan import Plan
from dome_broker.worlds.tracking.inputs import Inputs
from dome_broker.worlds.tracking.target import TargetPath
from dome_broker.worlds.tracking.world import TrackingWorld
from dome_bus.draws import Floats
from dome_bus.vectors import Vec
from dome_bus.wire.tick import Tick

_CATCH_UP = 1.0
"""1/s: how quickly the target makes up for being off its route."""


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
        self._route = route_of(plan)
        self._names = [robot_name(robot) for robot in range(scenario.swarm.robots)]
        options = scenario.control.options
        self._collisions = CollisionFilter(
            options["radius"], options["acceleration"], plan.scale, scenario.dt
        )
        self._link = Link(options["socket"], scenario.timeouts.step)
        self._measured = self._inputs.path.positions[:, :, 0, 0]
        trail = self._link.call("trail")
        self._measured[: len(trail)] = trail
        self._step = len(trail) - 1
        self._poses: dict[str, list[float]] = self._link.call("advance", 0)[0]
        self._touching = 0

    def start_poses(self) -> list[list[float]]:
        return [self._poses[name] for name in self._names]

    def sense(self, step: int, poses: Sequence[Sequence[float]]) -> list[Tick]:
        """A robot that has crashed reports no pose, yet its body is still in the way."""
        self._advance(step)
        return super().sense(step, self.start_poses())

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
        """Along its route, but round a robot that is in the way."""
        dt = self._plan.scenario.dt
        _, (x, y, heading), others, _ = self._link.call("odometry", TARGET)
        now, soon = self._route.take([self._step, self._step + 1], axis=0, mode="clip")
        east, north = (soon - now) / dt + (now - (x, y)) * min(_CATCH_UP, 0.3 / dt)
        speed = min(math.hypot(east, north), math.dist(soon, now) / dt + 0.5 * self._plan.scale)
        bearing = math.remainder(math.atan2(north, east) - heading, math.tau)
        # A parked target would otherwise spin after the last millimetre.
        yaw_rate = turn_gain(dt) * bearing * speed / (speed + 0.05 * self._plan.scale)
        wish = Command(Vec((speed * math.cos(bearing), 0.0)), yaw_rate)
        (forward, _), yaw_rate = self._collisions.allow(wish, others)
        self._link.call("drive", TARGET, forward, yaw_rate, dt)
