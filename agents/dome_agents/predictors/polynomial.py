"""Constant-velocity and constant-acceleration Kalman filters."""

from functools import cached_property
from typing import Any, NamedTuple

from dome_agents.lanes import add_scaled, blend
from dome_agents.predictors.base import Prediction
from dome_agents.predictors.gains import Gains, Polynomial
from dome_agents.predictors.kalman import KalmanFilter, State
from dome_bus.vectors import Number, Vec


class PolynomialFilter(KalmanFilter[State]):
    ORDER = 2
    PROCESS_NOISE: float
    """The root of the density of the white noise that drives it, with S as the unit of length."""

    @cached_property
    def model(self) -> Polynomial:
        density = (self.PROCESS_NOISE * self.agility) ** 2
        return Polynomial(self.ORDER, density, self.dt, self.horizon, self.scale)


class _Straight(NamedTuple):
    gains: Gains
    position: Vec
    velocity: Vec


class ConstantVelocity(PolynomialFilter[_Straight]):
    stackable = True
    PROCESS_NOISE = 0.3

    def start(self, position: Vec, variance: Number) -> _Straight:
        return _Straight(self.model.start(variance), position, position * 0.0)

    def update(self, state: _Straight, steps: Any, position: Vec, variance: Number) -> _Straight:
        gains = self.model.update(state.gains.covariance, steps, variance)
        to_position, to_velocity = gains.gains
        expected = self._after(state, steps)
        surprise = position - expected
        velocity = add_scaled(state.velocity, surprise, to_velocity)
        return _Straight(gains, add_scaled(expected, surprise, to_position), velocity)

    def forecast(self, state: _Straight) -> Prediction:
        next_, ahead = self._after(state, 1), self._after(state, self.horizon)
        return Prediction(next_, ahead, *state.gains.variances)

    def _after(self, state: _Straight, steps: Any) -> Vec:
        return add_scaled(state.position, state.velocity, steps * self.dt)


class _Curved(NamedTuple):
    gains: Gains
    position: Vec
    velocity: Vec
    acceleration: Vec


class ConstantAcceleration(PolynomialFilter[_Curved]):
    stackable = True
    ORDER = 3
    PROCESS_NOISE = 0.2

    def start(self, position: Vec, variance: Number) -> _Curved:
        return _Curved(self.model.start(variance), position, position * 0.0, position * 0.0)

    def update(self, state: _Curved, steps: Any, position: Vec, variance: Number) -> _Curved:
        gains = self.model.update(state.gains.covariance, steps, variance)
        to_position, to_velocity, to_acceleration = gains.gains
        expected = self._after(state, steps)
        surprise = position - expected
        return _Curved(
            gains,
            add_scaled(expected, surprise, to_position),
            state.velocity + blend(state.acceleration, steps * self.dt, surprise, to_velocity),
            add_scaled(state.acceleration, surprise, to_acceleration),
        )

    def forecast(self, state: _Curved) -> Prediction:
        next_, ahead = self._after(state, 1), self._after(state, self.horizon)
        return Prediction(next_, ahead, *state.gains.variances)

    def _after(self, state: _Curved, steps: Any) -> Vec:
        seconds = steps * self.dt
        half_square = seconds * seconds / 2
        return state.position + blend(state.velocity, seconds, state.acceleration, half_square)
