"""Takes a blocked robot round what is in its way, where the least change would hold it for good."""

import math
from typing import Any

from dome_agents.lanes import any_lane, cos_sin, distance, maximum, minimum, norm, rotate, where
from dome_agents.motion.handling import Handling
from dome_agents.motion.surroundings import Surroundings
from dome_bus.settings.briefing import Briefing
from dome_bus.vectors import Number, Vec

_BLOCKED = 0.2
"""A robot is blocked while it gets less than this much of the speed that it wants."""
_SLOW = 0.2
"""Of the usual speed. A slower wish is not worth a detour."""
_TURN = 0.3
"""Radians in the time that the body takes to stop, as it cannot answer any sooner."""
_SOONEST = 0.1
"""Seconds. With shorter steps, a quicker turn would only make for more detours."""
_EASING = 1.0
"""In rad/s: the least at which a robot that is free again turns back."""
_NEAR, _HELD = 12.0, 15.0
"""A robot that follows a target does not stay within so many S for so many seconds."""
_FIRST_TRY = 10.0
"""Seconds after which a detour tries the other side. Each try is twice as long as the last."""


class Detour:
    """The wish is turned further while it is blocked, and back while it is not.

    So the robot follows a wall, or the edge of a crowd, to its end. It starts on the side that it
    slid to. Met head-on, it goes right.
    """

    def __init__(self, briefing: Briefing, handling: Handling) -> None:
        self._handling, self._dt = handling, briefing.dt
        self._yaw_rate = briefing.control.max_yaw_rate
        self._angle: Number = 0.0
        self._stalled_for: Number = 0.0
        self._mark: tuple[Vec, Number] | None = None
        """A place that the robot has stayed near, and for how many seconds."""
        self._lasted: Number = 0.0
        """Seconds in this detour, or since the last."""
        self._patience: Number = _FIRST_TRY
        self._side: Number = 0.0
        """Above 0 to try the left next, and below for the right."""

    @property
    def is_on(self) -> bool:
        return any_lane(self._angle != 0)

    def turned(self, wish: Vec) -> Vec:
        return rotate(wish, *cos_sin(self._angle)) if self.is_on else wish

    def note(self, wanted: Vec, allowed: Vec, driven: Vec, around: Surroundings) -> None:
        """``wanted`` is the turned wish. Wheels have ``driven`` only a part of what is allowed."""
        handling, angle, square = self._handling, self._angle, wanted.dot(wanted)
        slowest = _SLOW * handling.usual_speed
        is_eager = square > slowest * slowest
        progress = where(is_eager, driven.dot(wanted) / (square + 1e-300), 1.0)
        # Wheels that have had the time to turn round cannot do so on the spot, and must back out.
        self._stalled_for = where(progress < _BLOCKED / 4, self._stalled_for + self._dt, 0.0)
        is_blocked = is_eager & (allowed.dot(wanted) < _BLOCKED * square)
        is_blocked = is_blocked | (self._stalled_for * self._yaw_rate > math.pi)

        turn = _TURN * self._dt / maximum(handling.hold + handling.braking_time, _SOONEST)
        slid_left = wanted[0] * allowed[1] - wanted[1] * allowed[0] - 0.01 * square
        goes_left = where(angle == 0, where(self._side == 0, slid_left, self._side), angle) > 0
        further = where(abs(angle) < math.tau, angle + where(goes_left, turn, -turn), 0.0)
        # Wheels must first get going that way, or they would turn back before they were out.
        easing = maximum(turn, _EASING * self._dt)
        if any_lane(handling.has_wheels):
            # Slow wheels circle before a wall, unless the wish waits for them.
            is_circling = handling.has_wheels & self._is_held(around, is_blocked)
            easing = where(is_circling, minimum(easing, self._yaw_rate * self._dt / 2), easing)
        easing = easing * minimum(maximum(progress, 0.0), 1.0)
        back = angle - where(angle > 0, 1.0, -1.0) * minimum(abs(angle), easing)
        self._angle = self._given_up_in_time(where(is_blocked, further, back))

    def _is_held(self, around: Surroundings, is_blocked: Any) -> Any:
        """Whether it has long been near the place where an obstacle first blocked it."""
        here, scale = around.pose.position, self._handling.scale
        is_stopped: Any = False
        for shape in around.obstacles[:1]:
            is_stopped = is_blocked & (norm(shape.way_from(here)) - shape.radius < scale)
        mark, since = self._mark or (here, 0.0)
        stays = (since > 0) & (distance(here, mark) < _NEAR * scale)
        self._mark = where(stays, (mark, since + self._dt), (here, self._dt * is_stopped))
        return stays & (since > _HELD)

    def _given_up_in_time(self, angle: Number) -> Number:
        """The way through a long wall may lie on the side that the robot has not tried."""
        is_free, was_free = angle == 0, self._angle == 0
        lasted = where(is_free == was_free, self._lasted + self._dt, 0.0)
        is_due = lasted > self._patience
        after_a_try = 2 * self._patience, where(angle > 0, -1.0, 1.0)
        renewed = where(is_free, (_FIRST_TRY, 0.0), after_a_try)
        self._patience, self._side = where(is_due, renewed, (self._patience, self._side))
        self._lasted = where(is_due, 0.0, lasted)
        return where(is_due, 0.0, angle)
