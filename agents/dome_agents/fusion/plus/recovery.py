"""Notices when a bad spell has ended, so that what was learned in it can be forgotten."""

from typing import Any

from dome_agents.fusion.plus.tuning import Tuning
from dome_agents.lanes import maximum, where
from dome_bus.vectors import Number

_SPAN = 10
"""Strides."""
_FIRST_SPANS = 5
"""Every run starts badly, and has nothing worth forgetting yet."""


class Recovery:
    """Holds the trail's variance in the last two spans against its long mean."""

    def __init__(self, tuning: Tuning, stride: int, scale: float) -> None:
        self._tuning, self._span = tuning, _SPAN * stride
        self._floor = (scale * tuning.least_fall) ** 2
        self._steps = 0
        self._sum: Number = 0.0
        self._before: Number = 0.0
        self._mean: Number = 0.0

    def has_come(self, variance: Number) -> Any:
        """Take one step's variance."""
        self._sum, self._steps = self._sum + variance, self._steps + 1
        if self._steps % self._span:
            return False
        newest, self._sum = self._sum / self._span, 0.0
        recent, self._before = maximum(newest, self._before), newest
        if self._steps <= _FIRST_SPANS * self._span:
            self._mean = newest
            return False
        recovered = (recent + self._floor) * self._tuning.recovery_fall < self._mean
        mean = self._mean + (newest - self._mean) * self._tuning.recovery_rate
        self._mean = where(recovered, recent, mean)
        return recovered
