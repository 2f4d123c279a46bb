"""Symmetric 2 by 2 and 3 by 3 matrices, on floats and on stacked arrays (``dome_agents.lanes``)."""

import math
from collections.abc import Sequence
from operator import add, sub
from typing import Any

from dome_agents.lanes import atan2, cos_sin, maximum, minimum, sqrt
from dome_bus.vectors import Matrix, Number, Vec

_TINY = 1e-100


class Symmetric(tuple[Number, ...]):
    """The entries xx, yy, xy; or xx, yy, zz, xy, xz, yz.

    >>> Symmetric((2.0, 1.0, 1.0)).inverse()
    (1.0, 2.0, -1.0)
    """

    __slots__ = ()

    @classmethod
    def of(cls, rows: Sequence[Sequence[Number]]) -> "Symmetric":
        """From the upper triangle."""
        if len(rows) == 2:
            return cls((rows[0][0], rows[1][1], rows[0][1]))
        (xx, xy, xz), (_, yy, yz), (_, _, zz) = rows
        return cls((xx, yy, zz, xy, xz, yz))

    @classmethod
    def round(cls, variance: Number, dimensions: int) -> "Symmetric":
        """A multiple of the identity."""
        return cls((variance, variance, 0.0) if dimensions == 2 else (variance,) * 3 + (0.0,) * 3)

    @classmethod
    def outer(cls, vector: Vec) -> "Symmetric":
        if len(vector) == 2:
            x, y = vector
            return cls((x * x, y * y, x * y))
        x, y, z = vector
        return cls((x * x, y * y, z * z, x * y, x * z, y * z))

    @property
    def dimensions(self) -> int:
        return 2 if len(self) == 3 else 3

    def rows(self) -> Matrix:
        if len(self) == 3:
            xx, yy, xy = self
            return Matrix((Vec((xx, xy)), Vec((xy, yy))))
        xx, yy, zz, xy, xz, yz = self
        return Matrix((Vec((xx, xy, xz)), Vec((xy, yy, yz)), Vec((xz, yz, zz))))

    def __add__(self, other: Sequence[Number]) -> "Symmetric":
        return Symmetric(map(add, self, other))

    def __sub__(self, other: Sequence[Number]) -> "Symmetric":
        return Symmetric(map(sub, self, other))

    def __mul__(self, factor: Number) -> "Symmetric":
        return Symmetric([entry * factor for entry in self])

    def __matmul__(self, vector: Vec) -> Vec:
        if len(self) == 3:
            (xx, yy, xy), (x, y) = self, vector
            return Vec((xx * x + xy * y, xy * x + yy * y))
        (xx, yy, zz, xy, xz, yz), (x, y, z) = self, vector
        return Vec((xx * x + xy * y + xz * z, xy * x + yy * y + yz * z, xz * x + yz * y + zz * z))

    def shifted(self, amount: Number) -> "Symmetric":
        """With ``amount`` added to the diagonal."""
        if len(self) == 3:
            return Symmetric((self[0] + amount, self[1] + amount, self[2]))
        return Symmetric((self[0] + amount, self[1] + amount, self[2] + amount, *self[3:]))

    def trace(self) -> Number:
        return self[0] + self[1] if len(self) == 3 else self[0] + self[1] + self[2]

    def inner(self, other: "Symmetric") -> Number:
        """The trace of the product."""
        a, b = self, other
        if len(a) == 3:
            return a[0] * b[0] + a[1] * b[1] + 2.0 * a[2] * b[2]
        across = a[3] * b[3] + a[4] * b[4] + a[5] * b[5]
        return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + 2.0 * across

    def squared(self) -> "Symmetric":
        if len(self) == 3:
            xx, yy, xy = self
            across = xy * xy
            return Symmetric((xx * xx + across, yy * yy + across, xy * (xx + yy)))
        x, y, z = self.rows()
        return Symmetric((x.dot(x), y.dot(y), z.dot(z), x.dot(y), x.dot(z), y.dot(z)))

    def inverse(self) -> "Symmetric":
        return self.inverse_and_determinant()[0]

    def inverse_and_determinant(self) -> tuple["Symmetric", Number]:
        """Of a positive definite matrix, by LDL'. Cofactors would lose twice the digits."""
        if len(self) == 3:
            xx, yy, xy = self
            a = xy / xx
            second = yy - a * xy
            last = 1.0 / second
            across = a * last
            return Symmetric((1.0 / xx + a * across, last, -across)), xx * second
        xx, yy, zz, xy, xz, yz = self
        a, b = xy / xx, xz / xx
        second, rest = yy - a * xy, yz - a * xz
        c = rest / second
        third = zz - b * xz - c * rest
        corner, middle, last = a * c - b, 1.0 / second, 1.0 / third
        to_x, to_y, across = corner * last, c * last, a * middle
        diagonal = 1.0 / xx + a * across + corner * to_x, middle + c * to_y, last
        return Symmetric((*diagonal, -across - c * to_x, to_x, -to_y)), xx * second * third

    def exceeds(self, floor: Number) -> Any:
        """Whether every eigenvalue is above ``floor``. It is safe for entries up to 1e60."""
        if len(self) == 3:
            xx, yy, xy = self.shifted(-floor)
            return (xx > 0) & (xx * yy > xy * xy)
        xx, yy, zz, xy, xz, yz = self.shifted(-floor)
        second, third, rest = xx * yy - xy * xy, xx * zz - xz * xz, xx * yz - xy * xz
        return (xx > 0) & (second > 0) & (second * third > rest * rest)

    def eigenvalues(self) -> tuple[Number, ...]:
        """Largest first. In 3-D, two that nearly meet are good to 1e-8 of the largest only."""
        if len(self) == 3:
            xx, yy, xy = self
            middle, half = (xx + yy) * 0.5, (xx - yy) * 0.5
            reach = sqrt(half * half + xy * xy)
            return middle + reach, middle - reach
        middle = self.trace() / 3.0
        centred = self.shifted(-middle)
        reach = sqrt(centred.inner(centred) / 6.0)
        unit = centred * (1.0 / (reach + _TINY))
        triple_cos = unit.inner(unit.squared()) / 6.0
        triple_sin = sqrt(maximum(1.0 - triple_cos * triple_cos, 0.0))
        cos, sin = cos_sin(atan2(triple_sin, triple_cos) / 3.0)
        along, across = reach * cos, reach * sin * math.sqrt(3.0)
        return middle + 2.0 * along, middle - along + across, middle - along - across

    def positive_part(self) -> "Symmetric":
        """With the negative eigenvalues set to 0: the polynomial that does so, in Newton's form."""
        first, second, *third = self.eigenvalues()
        slope, lowered = _ramp_slope(first, second), self.shifted(-second)
        if third:
            bend = (slope - _ramp_slope(second, third[0])) / (first - third[0] + _TINY)
            curve = lowered.squared() * bend + lowered * (slope - bend * (first - second))
        else:
            curve = lowered * slope
        return Symmetric.shifted(curve, maximum(second, 0.0))


def _ramp_slope(high: Number, low: Number) -> Number:
    """The slope of max(x, 0) between two points."""
    return minimum(maximum(high, 0.0) / (abs(high - low) + _TINY), 1.0)
