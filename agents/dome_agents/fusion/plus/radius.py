"""The 90% radius of the horizon prediction."""

from typing import Any

import numpy as np

from dome_bus.draws import Floats

_MISSES = 0.1
_FIRST_FACTOR = 2.2
"""A Gaussian's is 1.5. A manoeuvre that the filter has not yet seen makes the tail longer."""
_WIDEST = 12.0


class Radius:
    """The filter's own spread times a factor, which grows at each miss and shrinks at each hit.

    The factor rests only where one outcome in ten falls outside, whatever the errors' distribution.
    The idea is that of "Adaptive Conformal Inference Under Distribution Shift".
    """

    def __init__(self, rate: float, horizon: int, lanes: int) -> None:
        # An answer comes a horizon after its question. With more gain the factor would swing.
        self._rate, self._damping = rate, min(10 / horizon, 1.0) ** 0.5
        self._log_factor, self._count = np.zeros((2, lanes))

    def around(self, variance: Floats) -> Floats:
        radius: Floats = np.sqrt(variance) * np.exp(self._log_factor) * _FIRST_FACTOR
        return radius

    def learn(self, missed: Any, counts: Any) -> None:
        self._count += counts
        gain = (self._rate + 1.0 / (self._count + 10.0)) * self._damping * counts
        moved = self._log_factor + (missed - _MISSES) * gain
        self._log_factor = np.minimum(np.maximum(moved, -_WIDEST), _WIDEST)
