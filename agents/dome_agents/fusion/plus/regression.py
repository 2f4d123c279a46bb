"""Ridge regression of one vector on a few others, with one coefficient for all axes of each."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from dome_agents.fusion.plus.weighing import TINY, RunningMean, squared
from dome_agents.lanes import add_scaled, maximum, where
from dome_bus.vectors import Number, Vec

_SCALE_RATE = 0.01
_OUTLIER = 0.05
"""A sample's weight halves where its squared error is the usual one over this."""
_CONDITIONING = 1e-6
_SOLVE_EVERY = 4
_SOLVE_FIRST = 20


class Sample(NamedTuple):
    """A prediction is the base plus the weighted features. All are differences but the base."""

    base: Vec
    features: Sequence[Vec]


class Regression:
    """Samples are weighed by the inverse of the usual squared error, so the sums have no unit.

    It keeps the sums and solves them anew. Recursive least squares would wind up while the target
    rests or keeps its course.
    """

    def __init__(self, size: int, rate: float, ridge: float) -> None:
        self._kept, self._ridge = 1.0 - rate, ridge
        self._sums: list[list[Number]] = [[0.0] * (size + 1 - row) for row in range(size)]
        """Row i: the products of feature i with itself, the later ones, and the outcome."""
        self._coefficients: list[Number] = [0.0] * size
        self._usual = RunningMean(_SCALE_RATE)

    def predict(self, sample: Sample) -> Vec:
        position = sample.base
        for feature, coefficient in zip(sample.features, self._coefficients, strict=True):
            position = add_scaled(position, feature, coefficient)
        return position

    def novelty(self, sample: Sample) -> Number:
        """The variance to add for features larger than those that it has learned from."""
        variance = 0.0
        for feature, row in zip(sample.features, self._sums, strict=True):
            variance = variance + feature.dot(feature) / (row[0] + 1.0)
        return variance

    def learn(self, sample: Sample, outcome: Vec, least_error: Number) -> None:
        error = squared(outcome, self.predict(sample)) + least_error
        self._usual.add(error)
        weight, kept = 1.0 / (self._usual.value + error * _OUTLIER + TINY), self._kept
        columns = [*sample.features, outcome - sample.base]
        for index, row in enumerate(self._sums):
            dot = (columns[index] * weight).dot
            row[:] = [old * kept + dot(new) for old, new in zip(row, columns[index:], strict=True)]
        if self._usual.count <= _SOLVE_FIRST or self._usual.count % _SOLVE_EVERY == 0:
            self._solve()

    def forget(self, lanes: Any) -> None:
        """The coefficients stand until the next solution."""
        self._sums = [[where(lanes, 0.0, old) for old in row] for row in self._sums]
        self._usual.forget(lanes)

    def _solve(self) -> None:
        """Gaussian elimination on the upper triangle. LAPACK's bits would differ on a stack."""
        rows = [[row[0] * (1 + _CONDITIONING) + self._ridge, *row[1:]] for row in self._sums]
        for index, row in enumerate(rows):
            row[0] = maximum(row[0], self._ridge)
            for below in range(1, len(row) - 1):
                factor, other = row[below] / row[0], rows[index + below]
                other[:] = [a - b * factor for a, b in zip(other, row[below:], strict=True)]
        solved: list[Number] = []
        for pivot, *products, rest in reversed(rows):
            for product, coefficient in zip(products, solved, strict=True):
                rest = rest - product * coefficient
            solved.insert(0, rest / pivot)
        self._coefficients = solved
