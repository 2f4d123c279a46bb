"""Steering for a body that cannot move sideways."""

import math

from dome_agents.lanes import atan2, clip, where
from dome_agents.motion.command import Command
from dome_bus.settings.briefing import Briefing
from dome_bus.vectors import Vec

_BEHIND = 0.8 * math.pi
"""A wish further round than this is met by reversing, so a robot backs off facing the target.

It is past the diagonal, to which any large wish jumps when each of its axes is bounded."""


def turn_gain(dt: float) -> float:
    """Yaw rate for each radian off course. A command acts a step late, so more would overshoot."""
    return min(3.0, 0.3 / dt)


def steer_wheels(command: Command, briefing: Briefing) -> Command:
    """The control law's planar velocity, as a forward speed and a yaw rate.

    The faster the law wants to go, the more the robot turns that way. At rest it faces the target,
    as in eq. 33.
    """
    forward, left, *up = command.velocity
    # Adding 0 takes the sign off a zero, which would decide the side.
    bearing, square = atan2(left + 0.0, forward + 0.0), forward * forward + left * left
    bearing = where(
        abs(bearing) > _BEHIND, bearing - where(bearing > 0, math.pi, -math.pi), bearing
    )
    urgency = square / (square + (0.25 * briefing.scale) ** 2)
    yaw_rate = urgency * turn_gain(briefing.dt) * bearing + (1 - urgency) * command.yaw_rate
    velocity = Vec((forward, 0.0, *[0.0] * len(up)))
    return Command(velocity, clip(yaw_rate, briefing.control.max_yaw_rate))
