"""The measurements that a model keeps, so that a plan never contradicts them."""

import math
from collections.abc import Mapping
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import model_validator

from dome_orchestrator.analysis.arrays import Floats, Saved, SavedFloats
from dome_orchestrator.analysis.data import Dataset

MOST_KEPT = 20_000
"""Of values, and of inputs. To stay within it, curves keep only some of their times."""


class Measured(Saved):
    inputs: dict[str, SavedFloats]
    """By name, with an entry for each configuration."""
    times: SavedFloats
    values: list[list[float | None]]
    """The medians: configurations by times, and None where there is none."""

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if not (
            all(column.shape == (len(self.values),) for column in self.inputs.values())
            and {(len(row),) for row in self.values} == {self.times.shape}
        ):
            raise ValueError("the measurements do not match their inputs and times")
        return self

    @classmethod
    def of(cls, data: Dataset) -> Self | None:
        if len(data) * len(data.inputs) > MOST_KEPT:
            return None
        times = np.unique(data.times)
        # Counted back from the end, which is the usual deadline.
        times = times[:: -math.ceil(len(times) / (MOST_KEPT // len(data)))][::-1]
        kept = np.isin(data.times, times)
        medians = data.values[kept].tolist()
        if data.is_curves:  # Their many digits would be most of the file.
            medians = [float(f"{median:.6g}") for median in medians]
        values = np.full((len(data), len(times)), None)
        values[data.owners[kept], np.searchsorted(times, data.times[kept])] = medians
        return cls(inputs=data.inputs, times=times, values=values.tolist())

    def bounds(
        self, inputs: Mapping[str, float], time: float, team: str, teams: Floats
    ) -> tuple[Floats, Floats]:
        """For each team, the least and the greatest of the measurements around it.

        They are equal where that very configuration was measured, and infinite where the data do
        not surround it on every side.
        """
        near, corners = np.ones(len(self.values), dtype=bool), 1
        for name, value in inputs.items():
            around = _around(self.inputs[name], value)
            near &= around
            corners *= len(np.unique(self.inputs[name][around]))
        values = np.array(self.values, dtype=float)[:, _around(self.times, time)]
        near &= np.isfinite(values).all(axis=1) & bool(values.size)
        sizes, counts = np.unique(self.inputs[team][near], return_counts=True)
        sizes = sizes[counts == corners]
        of_size = [values[near & (self.inputs[team] == size)] for size in sizes]
        # A team outside the measured sizes gets the last entry, by index -1 or len(sizes).
        least = np.array([*(each.min() for each in of_size), -np.inf])
        most = np.array([*(each.max() for each in of_size), np.inf])
        below, above = np.searchsorted(sizes, teams, "right") - 1, np.searchsorted(sizes, teams)
        return np.minimum(least[below], least[above]), np.maximum(most[below], most[above])


def _around(column: Floats, value: float) -> NDArray[np.bool_]:
    """The entries at this value, or else at the nearest level on each side. None if outside."""
    same = np.isclose(column, value, rtol=1e-9, atol=0)
    if same.any() or not column.min() < value < column.max():
        return np.asarray(same)
    return np.isin(column, [column[column < value].max(), column[column > value].min()])
