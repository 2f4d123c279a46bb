"""Keeps wild truth fixes from a learner, and follows a truth that has really moved."""

from typing import Any

from dome_agents.lanes import add_scaled, any_lane, distance, minimum, negated, where
from dome_bus.settings.briefing import Briefing
from dome_bus.vectors import Number, Vec
from dome_bus.wire.tick import Truth

_SWERVE = 2.0
"""In S a second: the most that the target's velocity changes at once, as when it turns back."""
_SPREAD = 6.0
"""A fix may stray from the course this many times as far as fixes usually do."""
_USUAL_RATE = 0.1
_FIRST_DOUBT = 5.0
"""In S: how far fixes are taken to stray, until some have been seen."""
_PATIENCE = 2.0
"""Seconds of silence, or three times the last gap, after which the truth has stopped."""
_WIDENING = 10.0
"""For each second of wild fixes that agree, a jump this many times larger is believed."""


class TruthGate:
    """A fix is wild if it is far from the truth's own course, and from what the robot expects.

    If wild fixes keep agreeing with each other, the truth has moved. The jump goes into ``shift``,
    and the learner works on in the frame of its sensor, so it never takes the jump for motion.
    """

    def __init__(self, briefing: Briefing) -> None:
        self._dt, self._scale = briefing.dt, briefing.scale
        self.shift = self._velocity = self._last_miss = Vec([0.0] * briefing.dimensions)
        """From the learner's frame to the truth's."""
        self.has_shifted = False
        """In any lane. Until then there is no need to apply ``shift``."""
        self._sound: Vec | None = None
        self._sound_at: Any = 0
        self._last_at = self._gap = 0
        self._patience = _PATIENCE / briefing.dt
        self._usual: Number = _FIRST_DOUBT * briefing.scale
        self._rate: Number = 0.5
        self._agreeing: Any = 0
        self._widening: Number = 1.0

    def admit(self, truth: Truth, predicted: Vec, sensed: Vec) -> tuple[Vec, Any]:
        """The fix in the learner's frame, and whether it is sound. A wild one gives ``predicted``.

        ``predicted`` and ``sensed`` are the learner's and its sensor's positions for that step.
        """
        step, fix = truth
        if self._sound is None:
            self._sound, self._sound_at, self._last_at = predicted, step - 1, step - 1
        gap = self._gap = step - self._last_at
        self._last_at = step

        def from_expected(position: Vec) -> Number:
            return minimum(distance(position, predicted), distance(position, sensed))

        position, is_back = fix, False
        if self.has_shifted:
            is_back = from_expected(fix) * 2.0 < from_expected(fix - self.shift)
            self.shift = where(is_back, self.shift * 0.0, self.shift)
            position = fix - self.shift

        steps = step - self._sound_at
        strayed = distance(position, add_scaled(self._sound, self._velocity, steps))
        sound, width = is_back | (strayed <= self._width(steps)), self._width(gap)
        if any_lane(negated(sound)):
            sound = sound | (from_expected(position) <= width)
            moved = self._has_moved(fix - predicted, negated(sound), gap)
            self.shift = where(moved, fix - predicted, self.shift)
            self.has_shifted |= any_lane(moved)
            position, sound = where(sound, position, predicted), sound | moved
        else:
            self._agreeing, sound = 0, True  # Not a mask, which spares a stack its choosing.

        usual = self._usual + (minimum(strayed, width) - self._usual) * self._rate
        learned = position, step, (position - self._sound) / steps, usual
        kept = self._sound, self._sound_at, self._velocity, self._usual
        self._sound, self._sound_at, self._velocity, self._usual = where(sound, learned, kept)
        self._rate = where(sound, self._rate + (_USUAL_RATE - self._rate) * _USUAL_RATE, self._rate)
        return position, sound

    def note_silence(self, steps: int) -> None:
        """A shift does not outlive the truth that showed it."""
        if self.has_shifted and steps > max(self._patience, 3 * self._gap):
            self.shift, self.has_shifted = self.shift * 0.0, False

    def _width(self, steps: Any) -> Number:
        return self._usual * _SPREAD + steps * (_SWERVE * self._scale * self._dt)

    def _has_moved(self, miss: Vec, wild: Any, gap: int) -> Any:
        """Three wild fixes must agree, and the larger the jump, the longer they must."""
        size, width = distance(miss, self.shift), self._width(gap)
        change = distance(miss, self._last_miss)
        agrees = (self._agreeing > 0) & (change <= minimum(width, size / 4))
        growth = _WIDENING ** min(gap * self._dt, 1.0)
        self._widening = where(agrees, self._widening * growth, 1.0)
        self._agreeing, self._last_miss = (self._agreeing * agrees + 1) * wild, miss
        return (self._agreeing >= 3) & (size <= width * self._widening)
