"""The paper's abstract predictor (eq. 3), on the robot's side."""

from collections.abc import Sequence

from dome_agents.predictors.base import Prediction
from dome_bus.settings.briefing import Briefing
from dome_bus.vectors import Number, Vec


class Drift:
    """Its reading is the finished prediction, which the broker made from the target's future."""

    stackable = True

    def __init__(self, briefing: Briefing) -> None:
        self._dimensions = briefing.dimensions

    def predict(self, step: int, reading: Sequence[Number]) -> Prediction:
        width = self._dimensions
        return Prediction(Vec(reading[:width]), Vec(reading[width:-2]), reading[-2], reading[-1])
