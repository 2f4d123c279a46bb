"""The Kalman update in information form, for sightings that tell of the position alone."""

import numpy as np

from dome_agents.filtering.arrays import TINY, dot
from dome_bus.draws import Floats

_FLATTEST = 1e-12
"""Information below this part of the largest is rounding, as along a single bearing."""


def condition(mean: Floats, covariance: Floats, evidence: Floats) -> tuple[Floats, Floats]:
    """Updates a bank of filters in place. Their states begin with the position.

    ``mean`` has the axes (filter, state, lane). ``evidence`` has (axis, axis + 1, lane): the sum of
    the sightings' inverse covariances, and beside it that of each times its position. Cholesky's
    factors turn it into one scalar measurement for each axis, so it may be singular, or zero.

    Returns each filter's squared Mahalanobis distance and the determinant, for its likelihood.
    """
    width = len(evidence)
    origin = mean[0, :width].copy()
    left = evidence.copy()
    left[:, width] -= dot(left[:, :width], origin)
    least = np.maximum(left[0, 0], left[1, 1]) * _FLATTEST + TINY
    distance, determinant = 0.0, 1.0
    for axis in range(width):
        row = left[axis] / np.sqrt(np.abs(left[axis, axis]) + least)
        left -= row[:width, None] * row
        cross = covariance[:, axis] * row[axis]
        for later in range(axis + 1, width):
            cross += covariance[:, later] * row[later]
        row[:axis] = 0.0
        variance = np.maximum(dot(cross[:, :width], row[:width]), 0.0) + 1.0
        innovation = row[width] - dot(mean[:, :width] - origin, row[:width])
        gain = cross / variance[:, None]
        mean += gain * innovation[:, None]
        covariance -= gain[:, :, None] * cross[:, None]
        distance = distance + innovation * innovation / variance
        determinant = determinant * variance
    return np.asarray(distance), np.asarray(determinant)
