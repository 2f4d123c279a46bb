"""A robot's onboard prediction at every step, with or without a fresh one from its predictor."""

from collections.abc import Sequence

from dome_agents.predictors.base import Prediction, Predictor
from dome_agents.predictors.kalman import FORGET_AFTER
from dome_bus.settings.briefing import Briefing
from dome_bus.vectors import Number


def lifetime(dt: float) -> int:
    """The steps for which a prediction outlives its reading."""
    return max(round(FORGET_AFTER / dt), 5)


def coasted(prediction: Prediction, steps: Number, horizon: int) -> Prediction:
    """Moved on at its own velocity. With a horizon of 1 it shows none."""
    shift = (prediction.ahead - prediction.next) * (steps / max(horizon - 1, 1))
    return prediction._replace(next=prediction.next + shift, ahead=prediction.ahead + shift)


class Onboard:
    """Without a fresh prediction it coasts on the last one, until that expires."""

    def __init__(self, briefing: Briefing, predictor: Predictor) -> None:
        self._predictor = predictor
        self._horizon = briefing.horizon
        self._lifetime = lifetime(briefing.dt)
        self._newest: Prediction | None = None
        self._made_at = -self._lifetime - 1
        self._step = -1

    @property
    def age(self) -> int:
        """Steps since the reading behind the current prediction."""
        return self._step - self._made_at

    def at(self, step: int, reading: Sequence[Number] | None) -> Prediction | None:
        """Asking twice for one step is free, so methods under comparison share a predictor."""
        if step != self._step:
            self._step = step
            if fresh := self.ask(step, reading):
                self._made_at, self._newest = fresh
        newest = self._newest
        if newest is None or step == self._made_at:
            return newest
        return coasted(newest, self.age, self._horizon) if self.age <= self._lifetime else None

    def ask(self, step: int, reading: Sequence[Number] | None) -> tuple[int, Prediction] | None:
        """A new prediction, if there is one, and the step that it was made for."""
        prediction = None if reading is None else self._predictor.predict(step, reading)
        return None if prediction is None else (step, prediction)
