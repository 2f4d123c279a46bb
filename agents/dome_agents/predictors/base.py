"""What an onboard predictor takes and gives."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from dome_bus.settings.briefing import Briefing
from dome_bus.vectors import Matrix, Number, Vec


class Prediction(NamedTuple):
    """Where the target will be one step, and ``horizon`` steps, from now.

    A covariance is a matrix, or one variance for every axis, or None if it is not known.
    """

    next: Vec
    ahead: Vec
    next_covariance: Matrix | Number | None = None
    ahead_covariance: Matrix | Number | None = None


class Predictor(Protocol):
    """Built as ``Predictor(briefing, **options)``. The paper calls it algorithm A_i."""

    def predict(self, step: int, reading: Sequence[Number]) -> Prediction | None:
        """Take this step's reading. Steps without one are skipped, so ``step`` may jump."""


class WeighingPredictor:
    """A built-in one, which also takes each reading's variance, and lanes that have no reading."""

    def weigh(
        self, step: int, reading: Sequence[Number], variance: Number, seen: Any
    ) -> Prediction:
        raise NotImplementedError


class NoPredictor:
    """For a robot that is given finished predictions."""

    stackable = True

    def __init__(self, briefing: Briefing) -> None:
        pass

    def predict(self, step: int, reading: Sequence[Number]) -> None:
        return None
