"""How reports of every kind differ from where the target is expected, and what they tell of it.

Each is linearised as an extended Kalman filter would, and has one variance along its line of sight
and one across it. A position has no line of sight, so all of it lies across.
"""

from typing import Any, NamedTuple

import numpy as np

from dome_agents.filtering.arrays import TINY, dot
from dome_bus.draws import Floats
from dome_bus.wire.reports import (
    ANGLE_NOISE,
    KIND,
    NEXT_POINT,
    NOISE,
    RANGE_AND_BEARING,
    RAY,
    RING,
    TIME,
    vectors,
)

LEAST_NOISE = 1e-5
"""In S: the standard deviation that stands for an exact measurement."""


class Misfit(NamedTuple):
    """Arrays begin with the sources. The last three go on with the axis (along, across)."""

    residual: Floats
    direction: Floats
    """The line of sight as a unit vector, or zero."""
    along: Floats
    across: Floats
    """The residual's two parts: a length, and a vector."""
    measured: Floats
    """How many numbers the report has in each part."""
    noise: Floats
    """The report's variance on an axis."""
    doubt: Floats
    """The expected position's."""

    @property
    def numbers(self) -> Floats:
        numbers: Floats = self.measured[:, 0] + self.measured[:, 1]
        return numbers

    def noisier(self, variance: Floats) -> "Misfit":
        return self._replace(noise=self.noise + variance[:, None])

    def mean_of(self, variances: Floats) -> Floats:
        """Over the numbers that a report has."""
        mean: Floats = dot(variances, self.measured) / self.numbers
        return mean

    def whitened(self, allowance: Any = 0.0) -> Floats:
        """The residual in standard deviations. ``allowance`` is a further variance."""
        spread = np.sqrt(self.noise + self.doubt + allowance)
        along = self.direction * (self.along / spread[:, 0])[:, None]
        whitened: Floats = along + self.across / spread[:, 1:]
        return whitened

    def distance(self, allowance: Any = 0.0) -> Floats:
        """Mahalanobis's, squared."""
        variance = self.noise + self.doubt + allowance
        across = dot(self.across, self.across) / variance[:, 1]
        distance: Floats = self.along * self.along / variance[:, 0] + across
        return distance

    def evidence(self, position: Floats, weights: Floats) -> Floats:
        """Each source's, as ``kalman.condition`` takes their sum."""
        width, direction = self.direction.shape[1], self.direction
        precision = (self.measured > 0) * weights[:, None] / self.noise
        sighted, across = position + self.residual, precision[:, 1:]
        row = np.concatenate([direction, dot(direction, sighted)[:, None]], axis=1)
        evidence: Floats = (direction * (precision[:, :1] - across))[:, :, None] * row[:, None]
        for axis in range(width):
            evidence[:, axis, axis] += across[:, 0]
        evidence[:, :, width] += sighted * across
        return evidence


def compare(reports: Floats, position: Floats, covariance: Floats, scale: float) -> Misfit:
    """``position`` and ``covariance`` are what is expected at each report's time."""
    width, kind = position.shape[1], reports[:, KIND]
    columns = vectors(width)
    offset, towards = reports[:, columns.offset], position - reports[:, columns.base]
    length, distance = np.sqrt(dot(offset, offset)), np.sqrt(dot(towards, towards))
    seen, expected = offset / (length + TINY)[:, None], towards / (distance + TINY)[:, None]
    is_polar, is_ray, is_ring = kind >= RANGE_AND_BEARING, kind == RAY, kind == RING

    reach = np.where(is_ray, distance, length)
    residual = np.where(is_ring[:, None], expected, seen) * reach[:, None] - towards
    direction = np.where((kind >= RAY)[:, None], expected, seen)
    # A ray's whole residual counts as across it, or a target behind the sensor would fit.
    along = dot(direction, residual) * ~is_ray
    across = residual - direction * along[:, None]

    measured, noise, doubt = np.empty_like(reach, shape=(3, len(kind), 2, kind.shape[1]))
    axes_across = width - is_polar
    measured[:, 0], measured[:, 1] = is_polar & ~is_ray, axes_across * ~is_ring
    trace = covariance[:, 0, 0] + covariance[:, 1, 1]
    trace = trace if width == 2 else trace + covariance[:, 2, 2]
    doubt[:, 0] = dot(dot(covariance, direction[:, None]), direction)
    doubt[:, 1] = (trace - doubt[:, 0]) / axes_across
    np.maximum(doubt, 0.0, out=doubt)

    of_length, angle = np.square(reports[:, NOISE] * scale), reports[:, ANGLE_NOISE]
    reach_squared = reach * reach + doubt[:, 0] * is_ray
    noise[:, 1] = np.where(is_polar, angle * angle * reach_squared, of_length)
    # Seen from the sensor, a place that is unsure along the ray is unsure across it too.
    noise[:, 1] += doubt[:, 0] * doubt[:, 1] / (reach_squared + TINY) * is_ray
    # A range is a circle, which parts from its tangent by half the square of the way along it.
    sideways = np.where(is_ring, doubt[:, 1], noise[:, 1]) * is_polar
    noise[:, 0] = of_length + sideways * sideways / (2.0 * (reach_squared + sideways) + TINY)
    np.maximum(noise, (LEAST_NOISE * scale) ** 2, out=noise)
    return Misfit(residual, direction, along, across, measured, noise, doubt)


def times_described(reports: Floats) -> Floats:
    times: Floats = reports[:, TIME] + (reports[:, KIND] == NEXT_POINT)
    return times
