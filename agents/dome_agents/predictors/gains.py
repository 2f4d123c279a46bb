"""The covariance of a polynomial Kalman filter. All axes share it, as the noise is round."""

from functools import lru_cache
from math import factorial
from typing import Any, NamedTuple

from dome_bus.vectors import Number

Covariance = tuple[tuple[Number, ...], ...]


class Gains(NamedTuple):
    covariance: Covariance
    gains: tuple[Number, ...]
    variances: tuple[Number, ...]
    """In square metres, one step and ``horizon`` steps on."""


class Polynomial(NamedTuple):
    """A model whose last derivative is driven by white noise of this ``density``."""

    order: int
    density: float
    dt: float
    horizon: int
    scale: float

    def start(self, variance: Number) -> Gains:
        spreads = (variance, 1.0, 0.25)[: self.order]
        indices = range(self.order)
        covariance = tuple(tuple(spreads[i] if i == j else 0.0 for j in indices) for i in indices)
        return self._with_variances(covariance, (0.0,) * self.order)

    def update(self, covariance: Covariance, steps: Any, variance: Number) -> Gains:
        is_plain = type(steps) is int and type(variance) is type(covariance[0][0]) is float
        return (_remembered if is_plain else Polynomial.corrected)(
            self, covariance, steps, variance
        )

    def corrected(self, covariance: Covariance, steps: Any, variance: Number) -> Gains:
        prior = self._after(covariance, steps, self.order)
        gains = tuple(value / (prior[0][0] + variance) for value in prior[0])
        indices = range(self.order)
        upper = {(i, j): prior[i][j] - gains[i] * prior[0][j] for i in indices for j in indices[i:]}
        posterior = tuple(tuple(upper[min(i, j), max(i, j)] for j in indices) for i in indices)
        return self._with_variances(posterior, gains)

    def _with_variances(self, covariance: Covariance, gains: tuple[Number, ...]) -> Gains:
        later = (self._after(covariance, steps, 1)[0][0] for steps in (1, self.horizon))
        return Gains(covariance, gains, tuple(variance * self.scale**2 for variance in later))

    def _after(self, covariance: Covariance, steps: Any, size: int) -> list[list[Number]]:
        """The first ``size`` rows and columns of F P F' + Q."""
        order, seconds, powers = self.order, steps * self.dt, [1.0]
        for _ in range(2 * order - 1):
            powers.append(powers[-1] * seconds)
        terms = [powers[n] / factorial(n) for n in range(order)]

        def moved(values: Any, row: int) -> Number:
            result = values[row]
            for later in range(row + 1, order):
                result = result + values[later] * terms[later - row]
            return result

        def noise(i: int, j: int) -> Number:
            a, b = order - 1 - i, order - 1 - j
            return powers[a + b + 1] * (self.density / ((a + b + 1) * factorial(a) * factorial(b)))

        rows = [[moved(column, i) for column in covariance] for i in range(size)]
        return [[moved(rows[i], j) + noise(i, j) for j in range(size)] for i in range(size)]


# With a steady sensor the covariance settles, and the same few come round for ever.
_remembered = lru_cache(maxsize=256)(Polynomial.corrected)
