"""Constant-velocity and constant-acceleration Kalman filters."""

from functools import cache
from math import factorial

import numpy as np

from dome_agents.lanes import add_scaled, blend
from dome_agents.predictors.base import Prediction
from dome_agents.predictors.kalman import KalmanFilter
from dome_bus.draws import Floats
from dome_bus.vectors import Vec


@cache
def _motion(order: int, seconds: float) -> tuple[Floats, Floats]:
    """The transition, and the covariance that unit white noise in the last derivative adds."""
    transition, noise = np.zeros((order, order)), np.zeros((order, order))
    for row, column in np.ndindex(order, order):
        if column >= row:
            transition[row, column] = seconds ** (column - row) / factorial(column - row)
        a, b = order - 1 - row, order - 1 - column
        noise[row, column] = seconds ** (a + b + 1) / ((a + b + 1) * factorial(a) * factorial(b))
    return transition, noise


class Gains:
    """The covariance of one axis. It doesn't depend on the readings, so all lanes share it."""

    def __init__(self, owner: KalmanFilter, order: int, process_noise: float) -> None:
        self._owner = owner
        self._order = order
        self._density = (process_noise * owner.agility) ** 2
        self._covariance: Floats = np.diag([owner.reading_variance, 1.0, 0.25][:order])
        self._settled = False
        self.gains = [0.0] * order
        self.variances = self._forecast_variances()

    def update(self, steps: int) -> None:
        if self._settled and steps == 1:
            return
        prior = self._after(steps)
        gains = prior[0] / (prior[0, 0] + self._owner.reading_variance)
        self._covariance = prior - np.outer(gains, prior[0])
        self._settled = steps == 1 and np.abs(gains / np.add(self.gains, 1e-30) - 1).max() < 1e-12
        self.gains = gains.tolist()
        self.variances = self._forecast_variances()

    def _after(self, steps: int) -> Floats:
        transition, noise = _motion(self._order, steps * self._owner.dt)
        return transition @ self._covariance @ transition.T + self._density * noise

    def _forecast_variances(self) -> list[float]:
        """In square metres, one step and ``horizon`` steps on."""
        owner = self._owner
        return [float(self._after(steps)[0, 0]) * owner.scale**2 for steps in (1, owner.horizon)]


class ConstantVelocity(KalmanFilter):
    stackable = True
    PROCESS_NOISE = 0.3
    """The root of the white acceleration's density, with S as the unit of length."""

    def start(self, position: Vec) -> None:
        self._gains = Gains(self, 2, self.PROCESS_NOISE)
        self._position, self._velocity = position, position * 0.0

    def update(self, steps: int, position: Vec) -> None:
        self._gains.update(steps)
        to_position, to_velocity = self._gains.gains
        expected = self._after(steps)
        surprise = position - expected
        self._position = add_scaled(expected, surprise, to_position)
        self._velocity = add_scaled(self._velocity, surprise, to_velocity)

    def forecast(self) -> Prediction:
        return Prediction(self._after(1), self._after(self.horizon), *self._gains.variances)

    def _after(self, steps: int) -> Vec:
        return add_scaled(self._position, self._velocity, steps * self.dt)


class ConstantAcceleration(KalmanFilter):
    stackable = True
    PROCESS_NOISE = 0.2
    """The root of the white jerk's density, with S as the unit of length."""

    def start(self, position: Vec) -> None:
        self._gains = Gains(self, 3, self.PROCESS_NOISE)
        self._position = position
        self._velocity = self._acceleration = position * 0.0

    def update(self, steps: int, position: Vec) -> None:
        self._gains.update(steps)
        to_position, to_velocity, to_acceleration = self._gains.gains
        expected = self._after(steps)
        surprise = position - expected
        self._position = add_scaled(expected, surprise, to_position)
        self._velocity += blend(self._acceleration, steps * self.dt, surprise, to_velocity)
        self._acceleration = add_scaled(self._acceleration, surprise, to_acceleration)

    def forecast(self) -> Prediction:
        return Prediction(self._after(1), self._after(self.horizon), *self._gains.variances)

    def _after(self, steps: int) -> Vec:
        seconds = steps * self.dt
        return self._position + blend(self._velocity, seconds, self._acceleration, seconds**2 / 2)
