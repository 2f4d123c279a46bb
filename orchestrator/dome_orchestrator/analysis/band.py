"""Prediction intervals, and how they widen outside the data."""

from typing import Self

import numpy as np
from pydantic import model_validator

from dome_orchestrator.analysis.arrays import Floats, Saved, SavedFloats
from dome_orchestrator.analysis.data import Dataset
from dome_orchestrator.analysis.law import Law

CONFIDENCE = 0.9


def distance_outside(law: Law, logs: Floats, least: Floats, most: Floats) -> Floats:
    """How far each configuration is from the data, in e-folds of the variables and the groups."""
    beyond = np.maximum(np.maximum(least - logs, logs - most), 0).max(axis=1)
    return np.asarray(np.maximum(beyond, np.log(law.overshoot(logs))))


class Band(Saved):
    """Prediction intervals: quantiles of held-out errors, by the level that was predicted."""

    levels: SavedFloats
    widths: SavedFloats
    growth: float = 2.0
    """The share by which an interval widens for each e-fold outside the data."""

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if self.levels.shape != self.widths.shape or self.levels.ndim != 1 or not self.levels.size:
            raise ValueError("the band's levels and widths do not match")
        return self

    def half_widths(self, predicted: Floats, unit: Floats, outside: Floats | float = 0) -> Floats:
        width = np.interp(predicted / unit, self.levels, self.widths)
        return np.asarray(width * unit * (1 + self.growth * outside))

    def excess(self, law: Law, data: Dataset) -> Floats:
        """Each point's error over its interval's half-width: at most 1 where it is covered."""
        predicted = law.at(data)
        widths = self.half_widths(predicted, law.error_unit(data.logs)[data.owners])
        return np.abs(data.values - predicted) / np.maximum(widths, 1e-300)

    def widened(self, law: Law, train: Dataset, beyond: Dataset) -> Band:
        """Grown at the rate that would have covered an extrapolation from ``train``."""
        outside = distance_outside(law, beyond.logs, train.logs.min(axis=0), train.logs.max(axis=0))
        needed = (self.excess(law, beyond) - 1) / np.maximum(outside[beyond.owners], 1e-3)
        growth = np.clip(np.quantile(needed, CONFIDENCE), self.growth, 1e6)
        return self.model_copy(update={"growth": float(growth)})
