"""A robot's onboard prediction at every step, with or without a fresh one from its predictor."""

from collections.abc import Sequence

from dome_agents.predictors.base import Prediction, Predictor
from dome_agents.predictors.kalman import FORGET_AFTER
from dome_bus.settings.briefing import Briefing
from dome_bus.vectors import Number


class Onboard:
    """Without a fresh prediction it coasts: the last one is moved on, for a few seconds at most."""

    def __init__(self, briefing: Briefing, predictor: Predictor) -> None:
        self._predictor = predictor
        self._horizon = briefing.horizon
        self._longest_coast = FORGET_AFTER / briefing.dt
        self._newest: Prediction | None = None
        self._made_at = 0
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
        if newest is None or step == self._made_at or self._horizon == 1:
            return newest
        steps = min(self.age, self._longest_coast)
        shift = (newest.ahead - newest.next) * (steps / (self._horizon - 1))
        return newest._replace(next=newest.next + shift, ahead=newest.ahead + shift)

    def ask(self, step: int, reading: Sequence[Number] | None) -> tuple[int, Prediction] | None:
        """A new prediction, if there is one, and the step that it was made for."""
        prediction = None if reading is None else self._predictor.predict(step, reading)
        return None if prediction is None else (step, prediction)
