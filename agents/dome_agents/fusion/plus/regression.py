"""Online regression of a vector on other vectors, for the least mean distance."""

from typing import Any

import numpy as np

from dome_agents.filtering.arrays import TINY, dot, solved, total
from dome_bus.draws import Floats

_CONDITIONING = 1e-6
_EXACT = 0.05
"""Errors below this part of the usual one weigh alike."""


class Regression:
    """Iteratively reweighted ridge regression, with the sums forgotten at a rate.

    It keeps the sums and solves them anew. Recursive least squares would wind up while the target
    rests or keeps its course.
    """

    def __init__(self, size: int, lanes: int, rate: float, ridge: float) -> None:
        self._rate, self._ridge = rate, ridge
        self._sums = np.zeros((size, size + 1, lanes))
        self.coefficients = np.zeros((size, lanes))

    def predict(self, features: Floats) -> Floats:
        """``features`` has the axes (feature, axis, lane)."""
        predicted: Floats = total(features * self.coefficients[:, None])
        return predicted

    def learn(self, features: Floats, outcome: Floats, usual: Floats, counts: Any) -> None:
        """Weights are in units of the ``usual`` error, so the sums have no unit."""
        miss = outcome - self.predict(features)
        weight = counts / ((np.sqrt(dot(miss, miss)) + usual * _EXACT) * usual + TINY)
        columns = np.concatenate([features, outcome[None]])
        self._sums *= 1.0 - self._rate * counts
        self._sums += dot((features * weight)[:, None], columns)

    def solve(self) -> None:
        rows, diagonal = self._sums.copy(), np.arange(len(self._sums))
        rows[diagonal, diagonal] += rows[diagonal, diagonal] * _CONDITIONING + self._ridge
        self.coefficients = solved(rows, self._ridge)[:, 0]
