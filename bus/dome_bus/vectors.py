"""Positions, poses and covariances, as they travel in shares and as rules compute with them."""

from collections.abc import Sequence
from operator import neg
from typing import Any, NamedTuple, TypeAlias

Number: TypeAlias = Any
"""A float on a robot. In the stacked engine, an array with one entry for each robot and run."""


class Vec(tuple[Number, ...]):
    """A 2-D or 3-D vector. It is a tuple, so ``numpy.asarray`` takes it as it is.

    Write the vector first in a product, so that an array as the factor scales each axis.

    >>> Vec((1.0, 2.0)) * 2 - Vec((0.5, 0.5))
    (1.5, 3.5)
    """

    # The axes are spelled out because that is twice as fast as a loop, and rules do little else.
    __slots__ = ()

    def __add__(self, other: Sequence[Number]) -> "Vec":
        if len(self) == 2:
            return Vec((self[0] + other[0], self[1] + other[1]))
        return Vec((self[0] + other[0], self[1] + other[1], self[2] + other[2]))

    def __sub__(self, other: Sequence[Number]) -> "Vec":
        if len(self) == 2:
            return Vec((self[0] - other[0], self[1] - other[1]))
        return Vec((self[0] - other[0], self[1] - other[1], self[2] - other[2]))

    def __neg__(self) -> "Vec":
        return Vec(map(neg, self))

    def __mul__(self, factor: Number) -> "Vec":
        if len(self) == 2:
            return Vec((self[0] * factor, self[1] * factor))
        return Vec((self[0] * factor, self[1] * factor, self[2] * factor))

    __rmul__ = __mul__

    def __truediv__(self, divisor: Number) -> "Vec":
        return self.__mul__(1.0 / divisor)

    def dot(self, other: Sequence[Number]) -> Number:
        # Not the built-in sum, which from Python 3.12 on rounds floats and arrays differently.
        planar = self[0] * other[0] + self[1] * other[1]
        return planar if len(self) == 2 else planar + self[2] * other[2]


class Pose(NamedTuple):
    position: Vec
    heading: Number

    @classmethod
    def of(cls, numbers: Any) -> "Pose":
        return cls(Vec(numbers[:-1]), numbers[-1])

    @property
    def numbers(self) -> Sequence[Number]:
        return (*self.position, self.heading)


class Matrix(tuple[Vec, ...]):
    """A square matrix, as a tuple of rows."""

    __slots__ = ()


class Points(tuple[Vec, ...]):
    """Any number of positions, such as the detections of one scan."""

    __slots__ = ()
