"""The errors of predictions, in metres and against the real truth.

A prediction is scored if the truth is known from the step it was made in to the step it describes.
"""

from typing import Any

import numpy as np

from dome_broker.links.traffic import Mask
from dome_bus.draws import Floats


def scored_steps(known: Mask, reach: int) -> Mask:
    """By step: whether a prediction made then, for ``reach`` steps on, is scored."""
    unknown = np.cumsum(np.concatenate([[0], ~known, np.ones(reach, int)]))
    return np.asarray(unknown[reach + 1 :] == unknown[: len(known)])


def total_loss(by_step: Floats, scored: Mask) -> Floats:
    """The sum over the last axis, of steps. With no step scored it is undefined, and not 0."""
    return np.where(scored.any(), np.nansum(by_step, axis=-1), np.nan)


class Errors:
    """One kind of prediction's errors. ``truth`` has a row for each step."""

    def __init__(self, source: str, reach: str, truth: Floats, steps_on: int) -> None:
        self.columns = [f"{source}_{reach}_{axis}" for axis in "xyz"[: truth.shape[1]]]
        self.scored = scored_steps(np.isfinite(truth[:, 0]), steps_on)
        self._truth = np.where(self.scored[:, None], np.roll(truth, -steps_on, axis=0), np.nan)

    def of(self, rows: dict[str, Any]) -> Floats:
        """Each row's error, NaN where it is not scored."""
        predicted = np.column_stack([rows[name] for name in self.columns])
        errors: Floats = np.linalg.norm(predicted - self._truth[rows["step"]], axis=1)
        return errors
