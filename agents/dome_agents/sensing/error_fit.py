"""Fits errors as sums of terms, by robust least squares with forgetting, and judges the fit.

The last ``NUISANCES`` terms are fitted, and never taken off.
"""

from typing import NamedTuple

import numpy as np

from dome_agents.filtering.arrays import TINY, solved, total
from dome_agents.filtering.unrolling import unrolled
from dome_bus.draws import Floats

NUISANCES = 2
_SHORTEST_MEMORY, _LONGEST_MEMORY = 5.0, 200.0
"""In samples. It grows by a quarter for each, so that a wild first one is soon forgotten."""
_RATE = 0.05
"""The weight of the newest sample in the noise and in the gain."""
_WILD = 9.0
"""The squared error, in variances, that halves a sample's weight."""
WORTHWHILE = 0.4
"""The least gain. An error as large as the noise gives about 0.6."""
LEAST_NOISE = 1e-10


class ErrorFit(NamedTuple):
    """Arrays end in the axes (value, lane), where the values are those of a sighting."""

    sums: Floats
    sizes: Floats
    covariance: Floats
    noise: Floats
    """The variance that the terms leave unexplained."""
    gain: Floats
    """The mean logarithm of the squared error without the correction, over that with it."""
    memory: Floats

    @classmethod
    def of_nothing(cls, terms: int, values: int, lanes: int) -> "ErrorFit":
        shapes = (terms, terms + 1), (terms,), (terms, terms)
        sums, sizes, covariance = (np.zeros((*shape, values, lanes)) for shape in shapes)
        zero = np.zeros((values, lanes))
        return cls(sums, sizes, covariance, zero + 1.0, zero, zero + _SHORTEST_MEMORY)


@unrolled
def correction(_: None, fit: ErrorFit, terms: Floats) -> tuple[Floats, Floats]:
    return _expected(fit, terms)


def _expected(fit: ErrorFit, terms: Floats) -> tuple[Floats, Floats]:
    """The error, shrunk where it is small beside its own variance; and that variance."""
    error, doubt = total(fit.sizes * terms), total(total(fit.covariance * terms[:, None]) * terms)
    return error * (error * error / (error * error + doubt + TINY)), doubt


@unrolled
def refitted(
    priors: tuple[tuple[float, ...], ...], fit: ErrorFit, terms: Floats, errors: Floats
) -> ErrorFit:
    """With one more sample. ``priors`` has each term's likely size, for each value."""
    spreads = np.array(priors).T[:, :, None]
    expected, doubt = _expected(fit, terms)
    # Before the first sample, only the priors say what is wild.
    doubt = np.where(fit.sums[0, 0] > 0, doubt, total(np.square(terms * spreads)))
    noise, miss = fit.noise + LEAST_NOISE, np.square(errors - expected)
    surprise = miss / (noise + doubt)
    taken_off, _ = _expected(fit, np.concatenate([terms[:-NUISANCES], terms[-NUISANCES:] * 0.0]))
    gain = np.log((errors * errors + noise * 0.25) / (np.square(errors - taken_off) + noise * 0.25))
    noise = noise * (1.0 + (np.minimum(surprise, _WILD) - 1.0) * _RATE)

    weight = 1.0 / (1.0 + np.square(surprise / _WILD))
    products = terms[:, None] * np.concatenate([terms, errors[None]])
    sums = fit.sums * (1.0 - 1.0 / fit.memory) + products * weight
    identity = np.eye(len(terms))[:, :, None, None] * (noise * 0.0 + 1.0)
    rows = np.concatenate([sums, identity], axis=1)
    rows[:, : len(terms)] += identity * (noise / (spreads * spreads))
    solution = solved(rows)
    gain = fit.gain + (gain - fit.gain) * _RATE
    # A correction that does harm was learned of a sensor that has since changed.
    memory = np.minimum(fit.memory + 0.25, _LONGEST_MEMORY)
    memory = np.where(gain < -WORTHWHILE, _SHORTEST_MEMORY, memory)
    return ErrorFit(sums, solution[:, 0], solution[:, 1:] * noise, noise, gain, memory)
