"""The 90% radius of the horizon prediction."""

from typing import Any, NamedTuple

import numpy as np

from dome_bus.draws import Floats

_MISSES = 0.1
_FIRST_FACTOR = 2.2
"""A Gaussian's is 1.5. A manoeuvre that the filter has not yet seen makes the tail longer."""
_WIDEST = 12.0


class Radius(NamedTuple):
    """The filter's own spread times a factor, which grows at each miss and shrinks at each hit.

    The factor rests only where one outcome in ten falls outside, whatever the errors' distribution.
    The idea is that of "Adaptive Conformal Inference Under Distribution Shift".
    """

    log_factor: Floats
    outcomes: Floats

    def around(self, spread: Floats) -> Floats:
        radius: Floats = spread * np.exp(self.log_factor) * _FIRST_FACTOR
        return radius

    def after(self, missed: Any, counts: Any, rate: float, horizon: int) -> "Radius":
        # An answer comes a horizon after its question. With more gain the factor would swing.
        gain = (rate + 1.0 / (self.outcomes + 1 / _MISSES)) * min(10 / horizon, 1.0) ** 0.5
        moved = self.log_factor + (missed - _MISSES) * gain * counts
        return Radius(np.minimum(np.maximum(moved, -_WIDEST), _WIDEST), self.outcomes + counts)
