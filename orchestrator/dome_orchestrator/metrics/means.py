"""Means of what is known, as rows come in."""

from typing import Any

import numpy as np

from dome_bus.draws import Floats


def ratio(total: Any, count: Any) -> Floats:
    """NaN where nothing was counted."""
    return np.asarray(total / np.where(count > 0, count, np.nan))


def figure(value: Any) -> Any:
    """As JSON has it: a float or a list of them, with None for undefined."""
    numbers = np.asarray(value, float)
    return np.where(np.isfinite(numbers), numbers, np.array(None)).tolist()


class Means:
    """One for each of some cells, such as steps or robots."""

    def __init__(self, cells: int) -> None:
        self.totals, self.counts = np.zeros(cells), np.zeros(cells)

    def add(self, cells: Any, values: Floats) -> None:
        """Each value goes to its cell. NaN is left out."""
        known = np.isfinite(values)
        cells = cells[known]
        np.add.at(self.totals, cells, values[known].astype(float, copy=False))
        np.add.at(self.counts, cells, 1.0)

    @property
    def each(self) -> Floats:
        return ratio(self.totals, self.counts)

    @property
    def overall(self) -> float:
        return float(ratio(self.totals.sum(), self.counts.sum()))
