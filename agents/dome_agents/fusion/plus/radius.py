"""The 90% radius of the horizon prediction."""

from typing import Any

from dome_agents.fusion.base import History
from dome_agents.fusion.plus.weighing import Estimate
from dome_agents.lanes import clip, distance, exp, sqrt
from dome_bus.vectors import Number, Vec
from dome_bus.wire.tick import Truth

_MISSES = 0.1
_MISSES_WHEN_FRESH = 0.08
"""A rare truth may judge only predictions made just after the last one, which are the best."""
_GAIN = 0.04
"""For each step since the last truth."""
_LARGEST_GAIN = 0.4
_WIDEST = 12.0


class Radius:
    """The expected error times a factor, which grows at each miss and shrinks at each hit (eq. 13).

    The factor rests only where one truth in ten falls outside, whatever the errors' distribution.
    The idea is that of "Adaptive Conformal Inference Under Distribution Shift".
    """

    def __init__(self, horizon: int) -> None:
        self._horizon = horizon
        self._promised = History[tuple[Vec, Number, bool]]()
        self._log_factor: Number = 0.0
        self._scored = self._scored_at = 0
        self._just_told = False

    def learn(self, truth: Truth, sound: Any) -> None:
        self._just_told = True
        promised = self._promised.take(truth.step)
        if promised is None:
            return
        (centre, radius, fresh), gap = promised, truth.step - self._scored_at
        misses = _MISSES_WHEN_FRESH if fresh and gap > 1 else _MISSES
        self._scored += 1
        # An answer comes a horizon after its question. With more gain the factor would swing.
        gain = _GAIN * gap + 1 / (self._scored + 3)
        gain = min(gain, _LARGEST_GAIN) * min(10 / self._horizon, 1.0) ** 0.5
        missed = distance(truth.position, centre) > radius
        self._log_factor = clip(self._log_factor + (missed - misses) * gain * sound, _WIDEST)
        self._scored_at = truth.step

    def around(self, step: int, ahead: Estimate) -> Number:
        radius = sqrt(ahead.variance) * exp(self._log_factor)
        self._promised.keep(step + self._horizon, (ahead.position, radius, self._just_told))
        self._just_told = False
        return radius
