"""A run's numbers, made few and short enough for a page."""

import math
from typing import Any

import numpy as np

from dome_bus.draws import Floats
from dome_orchestrator.metrics.means import ratio
from dome_orchestrator.runs.parquet import Ragged

BINS = 300
"""A chart with more points than this is a blur."""


def plain(values: Any, decimals: int) -> Any:
    """Rounded, in lists, and with None for NaN: as JSON has it."""
    finite = np.isfinite(values)
    rounded = np.round(np.where(finite, values, 0).clip(-1e15, 1e15), decimals)
    return (rounded if finite.all() else np.where(finite, rounded, np.array(None))).tolist()


class Bins:
    """Means over spans of steps. The spans double in length whenever they run out."""

    def __init__(self, series: int, count: int = BINS) -> None:
        self.width = 1
        self._count = count + count % 2
        self._totals = np.zeros((2, series, self._count))
        self._used = 0

    def add(self, series: Any, steps: Any, values: Floats) -> None:
        last = int(steps.max(initial=0))
        while last >= self.width * self._count:
            folded = self._totals[..., ::2] + self._totals[..., 1::2]
            self._totals = np.concatenate([folded, np.zeros_like(folded)], axis=-1)
            self.width *= 2
        self._used = max(self._used, last + 1)
        known = np.isfinite(values)
        cells = (series * self._count + steps // self.width)[known]
        np.add.at(self._totals[0].reshape(-1), cells, values[known].astype(float))
        np.add.at(self._totals[1].reshape(-1), cells, 1.0)

    def as_data(self, decimals: int) -> dict[str, Any]:
        totals, counts = self._totals[..., : math.ceil(self._used / self.width)]
        return {"width": self.width, "means": plain(ratio(totals, counts), decimals)}


def beside(heard: Ragged, values: Ragged | None) -> Floats:
    """A number for each share heard. A robot may be anyone's program, and leave them out."""
    aligned = np.full(len(heard.items), np.nan)
    if values is not None:
        whole = heard.lengths == values.lengths
        aligned[np.repeat(whole, heard.lengths)] = values.items[np.repeat(whole, values.lengths)]
    return aligned
