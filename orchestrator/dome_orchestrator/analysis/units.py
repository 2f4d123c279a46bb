"""From units to dimensionless groups: the paper's section IV-B."""

import math
import re
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np

from dome_bus.errors import BadInput
from dome_orchestrator.analysis.arrays import Floats, row_reduce

Dimension = Mapping[str, float]
"""Powers of base dimensions, such as ``{"[length]": 1, "[time]": -1}``."""

ITEM = "[item]"
TIME: Dimension = {"[time]": 1}


@cache
def _registry() -> Any:
    import pint

    # To pint a count is a pure number. The paper gives counts a dimension, and we try both.
    registry: Any = pint.UnitRegistry(
        preprocessors=[lambda text: re.sub(r"\b(count|robot|target)s?\b", "item", text)]
    )
    registry.define(f"item = {ITEM}")
    return registry


@cache
def dimension_of(unit: str) -> Dimension:
    """The dimension of a unit in pint's spelling."""
    if unit in ("", "1", "-"):
        return {}
    try:
        zero = _registry().Quantity(0.0, _registry().parse_units(unit))
        shifted = zero.to_base_units().magnitude != 0
    except Exception as error:  # pint's parser lets assertion, token and type errors through
        raise BadInput(
            f'{unit!r} is not a known unit. Write it like "m/s^2" or "J/(kg*K)", '
            'with "item" for a count and "1" for a pure number'
        ) from error
    if shifted:
        raise BadInput(
            f"{unit!r} does not start at zero, so its powers mean nothing. Convert the column to "
            'a unit that does, such as "K"; a difference of temperatures is in "K" already'
        )
    return {name: float(power) for name, power in zero.dimensionality.items()}


def dimension_matrix(dimensions: Sequence[Dimension], pure_counts: bool = False) -> Floats:
    """D of eq. 6: a row for each base dimension, and a column for each variable."""
    names = {name for dimension in dimensions for name in dimension}
    if pure_counts:
        names.discard(ITEM)
    rows = [[dimension.get(name, 0) for dimension in dimensions] for name in sorted(names)]
    return np.array(rows, dtype=float).reshape(len(rows), len(dimensions))


def null_basis(matrix: Floats) -> Floats:
    """W of eq. 7, with a row for each group, in the smallest whole exponents.

    The earliest variables are the repeating ones, and each other variable is in one group only.
    """
    reduced, pivots = row_reduce(matrix)
    count = matrix.shape[1]
    free = [column for column in range(count) if column not in pivots]
    basis = np.zeros((len(free), count))
    for group, column in zip(basis, free, strict=True):
        group[column] = 1
        group[pivots] = -reduced[:, column]
        group *= math.lcm(*(Fraction(x).limit_denominator(1000).denominator for x in group))
    return np.round(basis, 9) + 0.0


def product_with(
    target: Dimension, dimensions: Sequence[Dimension], pure_counts: bool
) -> Floats | None:
    """Exponents of a product of the variables with the target's dimension, if there is one."""
    reduced, pivots = row_reduce(dimension_matrix([*dimensions, target], pure_counts))
    if len(dimensions) in pivots or not reduced[:, -1].any():
        return None
    exponents = np.zeros(len(dimensions))
    exponents[pivots] = reduced[:, -1]
    return exponents


def formula(exponents: Mapping[str, float | str]) -> str:
    """A product of powers as text, such as ``targets · robots^-1``."""
    factors = []
    for name, exponent in exponents.items():
        power = exponent if isinstance(exponent, str) else f"{round(exponent, 2) + 0.0:g}"
        base = name if re.fullmatch(r"[\w.]+", name) else f"({name})"
        if power != "0":
            power = f"({power})" if "/" in power else power
            factors.append(base if power == "1" else f"{base}^{power}")
    return " · ".join(factors) or "1"


def formulas(names: Sequence[str], groups: Floats) -> list[str]:
    """A readable basis of the groups' span, as text."""
    return [formula(dict(zip(names, row, strict=True))) for row in row_reduce(groups, 0.01)[0]]
