"""The Kalman update in information form, for sightings that tell of the position alone."""

from functools import cache
from typing import Any

import numpy as np

from dome_agents.filtering.arrays import TINY, dot
from dome_bus.draws import Floats

_FLATTEST = 1e-12
"""Information below this part of the largest is rounding, as along a single bearing."""


@cache
def triangle(size: int) -> tuple[Any, Any, Any]:
    """Of a covariance's upper triangle: each entry's row and column, and each cell's entry."""
    rows, columns = np.triu_indices(size)
    places = np.zeros((size, size), np.int64)
    places[rows, columns] = places[columns, rows] = np.arange(len(rows))
    return rows, columns, places


def condition(mean: Floats, covariance: Floats, evidence: Floats) -> tuple[Floats, Floats]:
    """Updates a bank of filters in place. Their states begin with the position.

    ``mean`` has the axes (filter, state, lane). ``evidence`` has (axis, axis + 1, lane): the sum of
    the sightings' inverse covariances, and beside it that of each times its position. Cholesky's
    factors turn it into one scalar measurement for each axis, so it may be singular, or zero.

    Returns each filter's squared Mahalanobis distance and the determinant, for its likelihood.
    """
    width, (rows, columns, places) = len(evidence), triangle(mean.shape[1])
    origin = mean[0, :width].copy()
    left = evidence.copy()
    left[:, width] -= dot(left[:, :width], origin)
    least = np.maximum(left[0, 0], left[1, 1]) * _FLATTEST + TINY
    distance: Any = 0.0
    determinant: Any = 1.0
    for axis in range(width):
        row = left[axis] / np.sqrt(np.abs(left[axis, axis]) + least)
        left -= row[:width, None] * row
        cross = covariance.take(places[axis], axis=1) * row[axis]
        for later in range(axis + 1, width):
            cross += covariance.take(places[later], axis=1) * row[later]
        row[:axis] = 0.0
        variance = np.maximum(dot(cross[:, :width], row[:width]), 0.0) + 1.0
        innovation = row[width] - dot(mean[:, :width] - origin, row[:width])
        gain = cross / variance[:, None]
        mean += gain * innovation[:, None]
        covariance -= gain.take(rows, axis=1) * cross.take(columns, axis=1)
        distance = distance + innovation * innovation / variance
        determinant = determinant * variance
    return distance, determinant
