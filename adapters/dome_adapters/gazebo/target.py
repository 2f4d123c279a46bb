"""Drives the target's vehicle along its route, but round a robot that is in the way."""

import math
from collections.abc import Sequence

from dome_agents.lanes import cos_sin, norm, rotate
from dome_agents.motion.collisions import CollisionFilter
from dome_agents.motion.command import Command
from dome_agents.motion.handling import Handling
from dome_agents.motion.surroundings import Surroundings
from dome_agents.motion.wheels import turn_gain
from dome_broker.plan import Plan
from dome_bus.draws import Floats
from dome_bus.vectors import Pose, Vec
from dome_bus.wire.tick import MOST_OTHERS, Sighted

_CATCH_UP = 1.0
"""1/s: how quickly it makes up for being off its route."""
_HURRY = 0.5
"""In S a second: the most by which it is then faster than its route."""


class TargetDriver:
    def __init__(self, plan: Plan, route: Floats) -> None:
        self._route, self._dt, self._scale = route, plan.scenario.dt, plan.scale
        self._acceleration = plan.scenario.control.options["acceleration"]
        self._handling = Handling(0.0, plan.scale, self._dt, 0.0, has_wheels=True)
        self._filter = CollisionFilter(plan.briefing(0), self._handling, None)

    def command(self, step: int, pose: Pose, robots: Sequence[Vec]) -> Command:
        dt = self._dt
        now, soon = map(Vec, self._route.take([step, step + 1], axis=0, mode="clip").tolist())
        wish = (soon - now) / dt + (now - pose.position) * min(_CATCH_UP, 0.3 / dt)
        self._handling.top_speed = norm(soon - now) / dt + _HURRY * self._scale
        self._handling.braking_time = self._handling.top_speed / self._acceleration
        nearest = sorted(robots, key=lambda robot: math.dist(robot, pose.position))[:MOST_OTHERS]
        around = Surroundings(pose, pose, [Sighted(robot, 0.0) for robot in nearest])
        forward_and_left = rotate(wish, *cos_sin(-pose.heading))
        return self._filter.allow(Command(forward_and_left, 0.0), around, None, self._steered)

    def _steered(self, command: Command) -> Command:
        (forward, left), speed = command.velocity, norm(command.velocity)
        # A parked target would otherwise spin after the last millimetre.
        urgency = speed / (speed + 0.05 * self._scale)
        yaw_rate = turn_gain(self._dt) * math.atan2(left, forward) * urgency
        return Command(Vec((forward, 0.0)), yaw_rate)
