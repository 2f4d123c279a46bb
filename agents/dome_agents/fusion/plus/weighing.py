"""How candidates become one prediction. A *variance* is a whole squared error, over all axes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from dome_agents.lanes import maximum, minimum, where
from dome_bus.vectors import Number, Vec

TINY = 1e-60
"""Keeps 0 / 0 away. It is far below the rounding of any position."""
ABSENT = float("inf")
"""The variance that leaves a candidate out, to the last bit."""


class Estimate(NamedTuple):
    position: Vec
    variance: Number


def fuse(positions: Sequence[Vec], variances: Sequence[Number]) -> tuple[Estimate, list[Number]]:
    """The blend and its weights, which go as the inverse square of the variance (eq. 1).

    Its variance is the candidates' mean one, never less: their errors may be one and the same.

    >>> fuse([Vec((0.0, 0.0)), Vec((5.0, 0.0))], [1.0, 2.0])
    (Estimate(position=(1.0, 0.0), variance=1.2), [0.8, 0.2])
    """
    least = variances[0]
    for variance in variances[1:]:
        least = minimum(least, variance)
    least = least + TINY
    merits = [least / (variance + TINY) for variance in variances]
    total = squares = 0.0
    for merit in merits:
        total = total + merit
        squares = squares + merit * merit
    weights = [merit * merit / squares for merit in merits]
    return Estimate(Vec(_mean(positions, weights)), least * total / squares), weights


def _mean(positions: Sequence[Vec], weights: Sequence[Number]) -> list[Number]:
    means = []
    for axis in zip(*positions, strict=True):
        mean = 0.0
        for value, weight in zip(axis, weights, strict=True):
            mean = mean + value * weight
        means.append(mean)
    return means


def squared(a: Vec, b: Vec) -> Number:
    """The square of the distance."""
    x, y = a[0] - b[0], a[1] - b[1]
    if len(a) == 2:
        return x * x + y * y
    z = a[2] - b[2]
    return x * x + y * y + z * z


def excess(value: Number, allowed: Number) -> Number:
    """``max(value - allowed, 0)``."""
    over = value - allowed
    return (over + abs(over)) * 0.5


class RunningMean:
    """A plain mean at first, and then one that forgets at its rate.

    With a ``haste`` above 1, the first samples fade sooner.
    """

    def __init__(self, rate: float, haste: int = 1) -> None:
        self.value: Number = 0.0
        self.count = 0
        self._held: Any = 0
        """The samples since it last forgot."""
        self._rate, self._haste = rate, haste

    def add(self, sample: Number) -> None:
        self.count += 1
        self._held = self._held + 1
        rate = maximum(self._rate, self._haste / (self._held + self._haste - 1))
        self.value = self.value + (sample - self.value) * rate

    def forget(self, lanes: Any) -> None:
        """The value stands until the next sample."""
        self._held = where(lanes, 0, self._held)
