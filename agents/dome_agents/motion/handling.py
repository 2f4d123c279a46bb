"""How a body answers its commands: what the collision filter must allow for."""

import math
from dataclasses import dataclass
from typing import Any

from dome_agents.lanes import cos_sin, maximum, minimum, negated, norm, rotate, where
from dome_agents.motion.bodies import Body
from dome_agents.motion.command import Command
from dome_bus.settings.briefing import Briefing
from dome_bus.settings.field import Limits
from dome_bus.settings.tracking import LONGEST_BRAKING, SURROUND
from dome_bus.vectors import Number, Pose, Vec

_CLEAR_CHANGE = 0.05
"""Of the usual speed: a change that is large enough to learn from."""
_BRISK = 3.0
"""In S a second."""
_DELAYS = 3.0
"""A body that acts late overshoots, unless it is given this many times its delay to stop."""


@dataclass
class Handling:
    """The other robots are taken to handle alike."""

    top_speed: float
    scale: float
    hold: float
    """Seconds for which a command may hold."""
    silent_for: float
    """Seconds for which a robot may drive on unheard, before its own rules stop it."""
    braking_time: Number = 0.0
    """Told to stop, it coasts for no more than its speed times this."""
    has_wheels: Any = False
    """Whether it must be turned towards where it is to go."""
    slides: Any = True
    """Whether it is known to go sideways when told to."""

    @property
    def usual_speed(self) -> float:
        """What margins follow, so that a bound which is never reached changes nothing."""
        return min(self.top_speed, _BRISK * self.scale)

    @classmethod
    def of(cls, body: Body, briefing: Briefing) -> "Handling":
        if body.limits:
            handling = cls._within(body.limits, briefing.scale)
        else:
            # It moves one step for each tick, and a reply may be late.
            axes = 1 if briefing.control.law == SURROUND else briefing.dimensions
            top_speed = briefing.control.max_speed * math.sqrt(axes)
            handling = cls(top_speed, briefing.scale, briefing.dt, 2 * briefing.dt)
        if body.braking_time is not None:
            handling.braking_time = body.braking_time
        handling.has_wheels, handling.slides = bool(body.has_wheels), body.has_wheels is False
        return handling

    @classmethod
    def _within(cls, limits: Limits, scale: float) -> "Handling":
        """A robot that nobody hears of hears of nobody, or has lost its pose, and so it stops."""
        braking_time = limits.max_speed / limits.deceleration
        stopping = limits.command_expiry + braking_time / 2
        silent_for = max(limits.operator_expiry, limits.pose_expiry) + stopping
        return cls(limits.max_speed, scale, limits.command_expiry, silent_for, braking_time)


class Odometer:
    """Measures a simulated body's velocity, and learns from it what the body has not said.

    Whatever it learns makes the robot more careful. A real body's poses are too noisy for this.
    """

    def __init__(self, body: Body, handling: Handling, dt: float) -> None:
        self._handling, self._dt = handling, dt
        self._learns_braking = body.braking_time is None and body.limits is None
        self._learns_wheels = body.has_wheels is None
        self._is_needed = not body.is_real and (body.braking_time != 0 or self._learns_wheels)
        self._clear = _CLEAR_CHANGE * handling.usual_speed
        self._last: tuple[Pose, Vec] | None = None
        self._command: Command | None = None
        self._has_moved: Any = False
        self._delay: Number = 0.0
        self._lag: Number = 0.0
        self._acceleration: Number = 1e-30

    def note(self, command: Command) -> None:
        self._command = command

    def read(self, pose: Pose) -> Vec | None:
        """The velocity in the last step, along the body's axes. Call it once in each step."""
        if not self._is_needed:
            return None
        start, before = self._last or (pose, pose.position * 0.0)
        velocity = (pose.position - start.position) / self._dt
        if self._command:
            axes = cos_sin(-start.heading)
            self._learn(self._command, rotate(before, *axes), rotate(velocity, *axes))
        self._last = pose, velocity
        return rotate(velocity, *cos_sin(-pose.heading))

    def _learn(self, command: Command, before: Vec, after: Vec) -> None:
        if self._learns_wheels:
            self._learn_wheels(command, after)
        if self._learns_braking:
            self._learn_braking(command.velocity[0], before, after)

    def _learn_wheels(self, command: Command, after: Vec) -> None:
        handling, turn = self._handling, abs(command.yaw_rate) * self._dt
        # Even wheels go a little sideways in a step in which they turn.
        slip, hair = norm(after) * turn, 1e-6 * self._clear
        handling.slides = handling.slides | (abs(after[1]) > slip + hair)
        was_asked = (
            abs(command.velocity[1]) > 2 * turn * abs(command.velocity[0]) + slip + self._clear
        )
        handling.has_wheels = (handling.has_wheels | was_asked) & negated(handling.slides)

    def _learn_braking(self, forward: Number, before: Vec, after: Vec) -> None:
        """It covers a body that lags, one that acts late, and one whose acceleration is bounded."""
        above_rounding = 1e-3 * self._clear
        self._has_moved = self._has_moved | (norm(after) > 0)
        is_waiting = negated(self._has_moved) & (
            (self._delay > 0) | (abs(forward) > above_rounding)
        )
        self._delay = self._delay + self._dt * is_waiting
        asked, got = forward - before[0], after[0] - before[0]
        # While it speeds up, a body that does not answer may only have reached its own top speed.
        is_braking = (asked * before[0] < 0) & (forward * before[0] >= 0)
        is_starting = (norm(before) < self._clear) & (abs(asked) > above_rounding)
        tells = (is_braking & (abs(asked) > self._clear)) | (is_starting & (got * asked > 0))
        answered = maximum(got * asked / (asked * asked + 1e-300), 1e-9)
        lag = where(tells & (answered < 0.99), self._dt * (1 / answered - 1), 0.0)
        self._lag = maximum(self._lag, lag)
        self._acceleration = maximum(self._acceleration, norm(after - before) / self._dt)
        at_this_speed = norm(after) / self._acceleration
        prompt = where(self._lag > 0, maximum(self._lag, at_this_speed), 0.0)
        # What a late body does in a step is no answer to that step's command.
        needed = where(self._delay > 0, _DELAYS * self._delay + at_this_speed, prompt)
        self._handling.braking_time = minimum(needed, LONGEST_BRAKING)
