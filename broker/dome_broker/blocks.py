"""Makes a run's inputs many steps at a time, and hands them out one step at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

_NUMBERS_IN_A_BLOCK = 12_000
"""Enough to hide NumPy's cost for each call, and few enough to stay in the cache."""


class Blocks:
    """``make`` gets a column of consecutive steps, shaped (steps, 1, 1), and sees each step once.

    Steps must be asked for in rising order. Those skipped are still made, for sources with memory.
    """

    def __init__(self, make: Callable[[NDArray[np.int64]], NDArray[Any]], lanes: int) -> None:
        self._make = make
        self._size = min(max(_NUMBERS_IN_A_BLOCK // max(lanes, 1), 1), 128)
        self._first = -self._size
        self._block: NDArray[Any]

    def at(self, step: int) -> NDArray[Any]:
        while step >= self._first + self._size:
            self._first += self._size
            self._block = self._make(
                np.arange(self._first, self._first + self._size)[:, None, None]
            )
        row: NDArray[Any] = self._block[step - self._first]
        return row
