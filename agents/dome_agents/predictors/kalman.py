"""What the built-in Kalman filters share: the order of their steps, and when to start afresh."""

from collections.abc import Sequence
from typing import Any, Generic, TypeVar

from dome_agents.lanes import NEVER, any_lane, maximum, negated, where
from dome_agents.predictors.base import Prediction, WeighingPredictor
from dome_bus.errors import BadInput
from dome_bus.settings.briefing import Briefing
from dome_bus.settings.keys import LARGEST
from dome_bus.vectors import Number, Vec

FORGET_AFTER = 5.0
"""Seconds without a reading after which the old motion says nothing about the new."""

State = TypeVar("State")


class KalmanFilter(WeighingPredictor, Generic[State]):
    """``agility`` scales the manoeuvres that the filter expects.

    ``noise``, in m, stands in for what each reading says of itself. Covariances are kept in units
    of S and seconds, so one tuning fits targets of every size.
    """

    def __init__(self, briefing: Briefing, agility: float = 1.0, noise: float | None = None):
        if not 0 < agility < 1e6:
            raise BadInput("agility must be above 0 and below 1e6")
        if noise is not None and not 0 <= noise <= LARGEST:
            raise BadInput(f"noise must be from 0 to {LARGEST:g}")
        self.briefing = briefing
        self.dt = briefing.dt
        self.horizon = briefing.horizon
        self.scale = briefing.scale
        self.agility = agility
        self._noise = noise
        self._last_step: Any = NEVER
        self._state: State | None = None

    def predict(self, step: int, reading: Sequence[Number]) -> Prediction:
        noise = self.briefing.sensor_noise
        return self.weigh(step, reading, noise * noise, True)

    def weigh(
        self, step: int, reading: Sequence[Number], variance: Number, seen: Any
    ) -> Prediction:
        variance = variance if self._noise is None else self._noise * self._noise
        variance, position = maximum(variance / self.scale**2, 1e-8), Vec(reading)
        steps, earlier = step - self._last_step, self._state
        is_new = (steps - 1) * self.dt > FORGET_AFTER
        if earlier is None or not any_lane(negated(is_new)):
            state = self.start(position, variance)
        else:
            state = self.update(earlier, where(is_new, 1, steps), position, variance)
            if any_lane(is_new):
                state = where(is_new, self.start(position, variance), state)
        self._state = state = where(seen, state, earlier or state)
        self._last_step = where(seen, step, self._last_step)
        return self.forecast(state)

    def start(self, position: Vec, variance: Number) -> State:
        raise NotImplementedError

    def update(self, state: State, steps: Any, position: Vec, variance: Number) -> State:
        """Move on by so many steps, then correct with the position read."""
        raise NotImplementedError

    def forecast(self, state: State) -> Prediction:
        raise NotImplementedError
