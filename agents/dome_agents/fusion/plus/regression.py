"""Online regression of a vector on other vectors, for the least mean distance.

It is iteratively reweighted ridge regression. It keeps the sums and solves them anew, as recursive
least squares would wind up while the target rests or keeps its course.
"""

from typing import Any

import numpy as np

from dome_agents.filtering.arrays import TINY, dot, solved, total
from dome_agents.filtering.unrolling import unrolled
from dome_bus.draws import Floats

_CONDITIONING = 1e-6
_EXACT = 0.05
"""Errors below this part of the usual one weigh alike."""


def predict(features: Floats, coefficients: Floats) -> Floats:
    """``features`` has the axes (feature, axis, lane)."""
    predicted: Floats = total(features * coefficients[:, None])
    return predicted


def learn(
    sums: Floats,
    features: Floats,
    outcome: Floats,
    error: Floats,
    usual: Floats,
    counts: Any,
    rate: float,
) -> Floats:
    """The sums with one more sample. The ``usual`` error takes their unit away."""
    weight = counts / ((error + usual * _EXACT) * usual + TINY)
    products = dot(features[:, None], np.concatenate([features, outcome[None]]))
    learned: Floats = sums * (1.0 - rate * counts) + products * weight
    return learned


@unrolled
def solve(ridge: float, sums: Floats) -> tuple[Floats]:
    rows, diagonal = sums.copy(), np.arange(len(sums))
    rows[diagonal, diagonal] += rows[diagonal, diagonal] * _CONDITIONING + ridge
    return (solved(rows, ridge)[:, 0],)
