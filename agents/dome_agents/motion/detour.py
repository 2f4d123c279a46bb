"""Takes a blocked robot round what is in its way, where the least change would hold it for good."""

import math

from dome_agents.lanes import any_lane, clip, cos_sin, maximum, minimum, rotate, where
from dome_bus.vectors import Number, Vec

_BLOCKED = 0.2
"""A robot is blocked while it gets less than this much of the speed that it wants."""
_TURNING = 3.0
"""In rad/s."""
_MOST_TURN = 0.3
"""In a step, in radians."""


class Detour:
    """The wish is turned further while it is blocked, and back while it is not.

    So the robot follows a wall, or the edge of a crowd, to its end. It keeps to the side that it
    first slid to. Met head-on, it goes right.
    """

    def __init__(self, dt: float) -> None:
        self._turn = min(_TURNING * dt, _MOST_TURN)
        self._angle: Number = 0.0

    def turned(self, wish: Vec) -> Vec:
        return rotate(wish, *cos_sin(self._angle)) if any_lane(self._angle != 0) else wish

    def note(self, wanted: Vec, allowed: Vec, driven: Vec, slowest: float) -> None:
        """``wanted`` is the turned wish. Wheels have ``driven`` only a part of what is allowed.

        A wish under the speed ``slowest`` is not worth a detour.
        """
        angle, square = self._angle, wanted.dot(wanted)
        is_blocked = (allowed.dot(wanted) < _BLOCKED * square) & (square > slowest * slowest)
        slid_left = wanted[0] * allowed[1] - wanted[1] * allowed[0] - 0.01 * square
        goes_left = where(angle == 0, slid_left, angle) > 0
        further = clip(angle + where(goes_left, self._turn, -self._turn), math.pi)
        # Wheels must first get going that way, or they would turn back before they were out.
        progress = where(square > slowest * slowest, driven.dot(wanted) / (square + 1e-300), 1.0)
        easing = self._turn * minimum(maximum(progress, 0.0), 1.0)
        back = angle - where(angle > 0, 1.0, -1.0) * minimum(abs(angle), easing)
        self._angle = where(is_blocked, further, back)
