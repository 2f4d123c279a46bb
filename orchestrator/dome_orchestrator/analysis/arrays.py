"""Array types, and the row reduction that makes a subspace readable."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.intp]


def _finite_array(value: Any) -> Floats:
    try:
        array = np.array(value, dtype=float)
    except TypeError as error:
        raise ValueError("must be an array of numbers") from error
    if not np.isfinite(array).all():
        raise ValueError("must hold finite numbers")
    return array


SavedFloats = Annotated[
    Floats, PlainValidator(_finite_array), PlainSerializer(lambda array: array.tolist())
]


class Saved(BaseModel):
    """A part of a model file."""

    model_config = ConfigDict(frozen=True, defer_build=True, allow_inf_nan=False)


def row_reduce(matrix: Floats, tolerance: float = 1e-9) -> tuple[Floats, list[int]]:
    """The reduced row echelon form without its zero rows, and the pivot columns.

    It depends only on the rows' span and the columns' order.
    """
    rows = matrix.astype(float)
    pivots: list[int] = []
    for column in range(rows.shape[1]):
        top = len(pivots)
        if top == len(rows):
            break
        best = top + int(np.abs(rows[top:, column]).argmax())
        if abs(rows[best, column]) <= tolerance:
            continue
        rows[[top, best]] = rows[[best, top]]
        pivot_row = rows[top] / rows[top, column]
        rows -= np.outer(rows[:, column], pivot_row)
        rows[top] = pivot_row
        pivots.append(column)
    rows[np.abs(rows) <= tolerance] = 0
    return rows[: len(pivots)], pivots
