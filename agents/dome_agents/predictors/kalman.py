"""What the built-in Kalman filters share: the order of their steps, and when to start afresh."""

from collections.abc import Sequence

from dome_agents.predictors.base import Prediction
from dome_bus.errors import BadInput
from dome_bus.settings.briefing import Briefing
from dome_bus.settings.keys import LARGEST
from dome_bus.vectors import Number, Vec

FORGET_AFTER = 5.0
"""Seconds without a reading after which the old motion says nothing about the new."""


class KalmanFilter:
    """``agility`` scales the manoeuvres that the filter expects; ``noise`` is its sensor's, in m.

    Covariances are kept in units of S and seconds, so one tuning fits targets of every size.
    """

    def __init__(self, briefing: Briefing, agility: float = 1.0, noise: float | None = None):
        if not 0 < agility < 1e6:
            raise BadInput("agility must be above 0 and below 1e6")
        if noise is not None and not 0 <= noise <= LARGEST:
            raise BadInput(f"noise must be from 0 to {LARGEST:g}")
        self.dt = briefing.dt
        self.horizon = briefing.horizon
        self.scale = briefing.scale
        self.agility = agility
        noise = briefing.sensor_noise if noise is None else noise
        self.reading_variance = max((noise / self.scale) ** 2, 1e-8)
        self._last_step: int | None = None

    def predict(self, step: int, reading: Sequence[Number]) -> Prediction:
        last, self._last_step = self._last_step, step
        if last is None or (step - last - 1) * self.dt > FORGET_AFTER:
            self.start(Vec(reading))
        else:
            self.update(step - last, Vec(reading))
        return self.forecast()

    def start(self, position: Vec) -> None:
        raise NotImplementedError

    def update(self, steps: int, position: Vec) -> None:
        """Move on by so many steps, then correct with the position read."""
        raise NotImplementedError

    def forecast(self) -> Prediction:
        raise NotImplementedError
