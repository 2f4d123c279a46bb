"""Takes a blocked robot round what is in its way, where the least change would hold it for good."""

import math

from dome_agents.lanes import any_lane, clip, cos_sin, maximum, minimum, rotate, where
from dome_agents.motion.handling import Handling
from dome_bus.vectors import Number, Vec

_BLOCKED = 0.2
"""A robot is blocked while it gets less than this much of the speed that it wants."""
_SLOW = 0.2
"""Of the top speed. A slower wish is not worth a detour."""
_TURN = 0.3
"""Radians in the time that the body takes to stop, as it cannot answer any sooner."""
_EASING = 1.0
"""In rad/s: the least at which a robot that is free again turns back."""
_SOONEST = 0.1
"""Seconds. With shorter steps, a quicker turn would only make for more detours."""


class Detour:
    """The wish is turned further while it is blocked, and back while it is not.

    So the robot follows a wall, or the edge of a crowd, to its end. It keeps to the side that it
    first slid to. Met head-on, it goes right.
    """

    def __init__(self, handling: Handling, dt: float) -> None:
        self._handling, self._dt = handling, dt
        self._angle: Number = 0.0

    def turned(self, wish: Vec) -> Vec:
        return rotate(wish, *cos_sin(self._angle)) if any_lane(self._angle != 0) else wish

    def note(self, wanted: Vec, allowed: Vec, driven: Vec) -> None:
        """``wanted`` is the turned wish. Wheels have ``driven`` only a part of what is allowed."""
        handling = self._handling
        turn = _TURN * self._dt / maximum(handling.hold + handling.braking_time, _SOONEST)
        slowest = _SLOW * handling.top_speed
        angle, square = self._angle, wanted.dot(wanted)
        is_blocked = (allowed.dot(wanted) < _BLOCKED * square) & (square > slowest * slowest)
        slid_left = wanted[0] * allowed[1] - wanted[1] * allowed[0] - 0.01 * square
        goes_left = where(angle == 0, slid_left, angle) > 0
        further = clip(angle + where(goes_left, turn, -turn), math.pi)
        # Wheels must first get going that way, or they would turn back before they were out.
        progress = where(square > slowest * slowest, driven.dot(wanted) / (square + 1e-300), 1.0)
        easing = maximum(turn, _EASING * self._dt) * minimum(maximum(progress, 0.0), 1.0)
        back = angle - where(angle > 0, 1.0, -1.0) * minimum(abs(angle), easing)
        self._angle = where(is_blocked, further, back)
