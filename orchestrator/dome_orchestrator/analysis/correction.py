"""A smooth local correction to a law, from the errors that it leaves on nearby configurations.

A few groups never explain everything. What is left is small beside the law, and yet it moves a
planned team size by several per cent. This is kernel ridge regression, and it fades to nothing
away from the data.
"""

from typing import Self

import numpy as np
from pydantic import model_validator

from dome_orchestrator.analysis.arrays import Floats, Indices, Saved, SavedFloats
from dome_orchestrator.analysis.data import BinnedCurves

MOST_ANCHORS = 600
_KNOTS = 16
_WIDTHS = (0.5, 1.0, 2.0, 4.0)
_RIDGES = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0)
_WORTHWHILE = 1.2


class Correction(Saved):
    axes: SavedFloats
    """Exponents of the groups in which nearness is measured, over the kernel's width."""
    anchors: SavedFloats
    """The data's configurations, on those axes."""
    times: SavedFloats
    weights: SavedFloats
    """Anchors by times."""

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if not (
            self.axes.ndim == self.weights.ndim == 2
            and self.anchors.shape == (len(self.weights), len(self.axes))
            and self.times.shape == self.weights.shape[1:]
        ):
            raise ValueError("the correction's arrays do not match")
        return self

    def at(self, logs: Floats, owners: Indices, times: Floats) -> Floats:
        blocks = np.array_split(logs @ self.axes.T, len(logs) // 4096 + 1)
        knots = np.vstack([_kernel(block, self.anchors) @ self.weights for block in blocks])
        place = np.interp(times, self.times, np.arange(len(self.times)))
        below = place.astype(np.intp)
        before, after = knots[owners, below], knots[owners, np.ceil(place).astype(np.intp)]
        return np.asarray(before + (place - below) * (after - before))


def _kernel(points: Floats, others: Floats) -> Floats:
    squares = (points**2).sum(axis=1)[:, None] + (others**2).sum(axis=1) - 2 * points @ others.T
    distance = np.sqrt(3 * np.maximum(squares, 0))
    return np.asarray((1 + distance) * np.exp(-distance))  # Matérn 3/2


def fit_correction(
    logs: Floats, axes: Floats, bins: BinnedCurves, errors: Floats
) -> Correction | None:
    """For errors by configuration and bin, unless leaving each out in turn shows no clear gain."""
    times = np.unique(bins.times.max() * np.linspace(0, 1, _KNOTS) ** 2)
    left = np.array(
        [
            np.interp(times, moments[filled], row[filled])
            for moments, row, filled in zip(bins.times, errors, bins.weights > 0, strict=True)
        ]
    )
    best, least = None, float((left**2).mean()) / _WORTHWHILE
    for width in _WIDTHS if len(axes) else ():
        anchors = logs @ axes.T / width
        scales, vectors = np.linalg.eigh(_kernel(anchors, anchors))
        turned = vectors.T @ left
        for ridge in _RIDGES:
            weights = vectors @ (turned / (scales + ridge)[:, None])
            left_out = weights / (vectors**2 @ (1 / (scales + ridge)))[:, None]
            if (error := float((left_out**2).mean())) < least:
                least = error
                best = Correction(axes=axes / width, anchors=anchors, times=times, weights=weights)
    return best
