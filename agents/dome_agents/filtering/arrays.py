"""Small vector algebra on arrays that end in the axes (axis, lane)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dome_bus.draws import Floats
from dome_bus.vectors import Number, Vec

TINY = 1e-60
"""Keeps 0 / 0 away. It is far below the rounding of any position."""


def dot(a: Floats, b: Floats) -> Floats:
    products = a * b
    planar: Floats = products[..., 0, :] + products[..., 1, :]
    return planar if products.shape[-2] == 2 else planar + products[..., 2, :]


def total(values: Any) -> Any:
    """The sum over the first axis, in order. For a single lane, NumPy's own would go pairwise."""
    if values.size == len(values):
        return np.add.accumulate(values)[-1]
    return np.add.reduce(values if values.flags.c_contiguous else values.copy())


def anywhere(masks: Any) -> Any:
    """In each lane: whether any of the masks along the first axis is true."""
    return np.bitwise_or.reduce(masks)


def some(mask: Any) -> bool:
    """``mask.any()``, in a quarter of the time for a few lanes."""
    return bool(np.count_nonzero(mask))


def solved(rows: Floats, least_pivot: float = TINY) -> Floats:
    """X of A X = B, from the rows of a positive definite A with B beside it. They are used up.

    This is Gauss and Jordan's elimination. LAPACK's bits would differ on a stack.
    """
    for index in range(len(rows)):
        pivot = rows[index] / np.maximum(rows[index, index], least_pivot)
        rows -= rows[:, index, None] * pivot
        rows[index] = pivot
    return rows[:, len(rows) :]


class Lanes:
    """Converts between the numbers of ``dome_agents.lanes`` and arrays that end in the lanes."""

    def __init__(self, like: Number) -> None:
        self.shape: tuple[int, ...] = np.shape(like)
        self.count = int(np.size(like))

    def flat(self, number: Number) -> Any:
        return np.broadcast_to(number, self.shape).ravel() if self.shape else np.array([number])

    def stacked(self, numbers: Sequence[Number]) -> Floats:
        """With the axes (number, lane)."""
        if not self.shape:
            return np.array(numbers, float)[:, None]
        rows = np.empty((len(numbers), *self.shape))
        for row, number in zip(rows, numbers, strict=True):
            row[...] = number
        return rows.reshape(len(numbers), self.count)

    def number(self, values: Any) -> Number:
        return values.reshape(self.shape) if self.shape else values.item()

    def vector(self, rows: Floats) -> Vec:
        return Vec(rows.reshape(-1, *self.shape) if self.shape else rows.ravel().tolist())
