"""The dimensionless groups that vary in a data set, and those that do not."""

from dataclasses import dataclass, replace

import numpy as np

from dome_orchestrator.analysis import units
from dome_orchestrator.analysis.arrays import Floats
from dome_orchestrator.analysis.data import Dataset

ROUNDING = 0.005
"""A product of variables that moves by less than this share is constant, but for rounding."""


@dataclass(frozen=True)
class Space:
    """Every matrix here has a column for each variable, and exponents in its rows."""

    basis: Floats
    """W of eq. 7."""
    centre: Floats
    """The mean logarithm of each variable."""
    axes: Floats
    """Groups whose logarithms are uncorrelated in the data, with variance 1."""
    frozen: Floats
    """Groups that are constant in the data. Any power of one fits as well as any other."""
    size: Floats | None
    """A product with the response's unit, where the variables set its size."""
    pace: Floats | None
    """A product with the unit of a rate, where the variables set a curve's pace."""

    @classmethod
    def of(cls, data: Dataset, pure_counts: bool) -> Space:
        dimensions = [units.dimension_of(variable.unit) for variable in data.variables]
        basis = units.null_basis(units.dimension_matrix(dimensions, pure_counts))
        centre = data.logs.mean(axis=0)
        orthonormal = np.linalg.qr(basis.T)[0]
        spreads, directions = principal_axes((data.logs - centre) @ orthonormal)
        directions = directions @ orthonormal.T
        varying = len(spreads)
        size = pace = None
        if data.response.scaled and data.response.high is None:
            unit = units.dimension_of(data.response.unit)
            size = units.product_with(unit, dimensions, pure_counts)
        if data.response.scaled and data.response.time_unit is not None:
            unit = units.dimension_of(data.response.time_unit)
            rate = {name: -power for name, power in unit.items()}
            pace = units.product_with(rate, dimensions, pure_counts)
        axes = directions[:varying] / spreads[:, None]
        return cls(basis, centre, axes, directions[varying:], size, pace)

    def without_scales(self) -> Space:
        return replace(self, size=None, pace=None)

    @property
    def rank(self) -> int:
        return len(self.axes)


def principal_axes(centred: Floats) -> tuple[Floats, Floats]:
    """The spreads of the directions in which rows vary, and all directions, those first."""
    variances, directions = np.linalg.eigh(centred.T @ centred / len(centred))
    spreads = np.sqrt(np.maximum(variances[::-1], 0))
    least = np.clip(0.02 * spreads.max(initial=0), 1e-7, ROUNDING)
    return spreads[spreads > least], directions.T[::-1]


def has_counts(data: Dataset) -> bool:
    return any(units.ITEM in units.dimension_of(variable.unit) for variable in data.variables)
