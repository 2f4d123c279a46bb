"""A constant-turn filter.

It is a two-stage extended Kalman filter (Friedland's separation). The first stage is the
constant-velocity filter, moved along an arc. It also carries how its estimates would change with
the turn rate; the second stage uses that to correct the turn rate, and them with it. The first
stage's gains stay those of straight flight, which is close while a step turns only a little.
"""

from typing import Any, NamedTuple

from dome_agents.lanes import clip, cos_sin, maximum, minimum, rotate
from dome_agents.predictors.base import Prediction
from dome_agents.predictors.gains import Gains
from dome_agents.predictors.polynomial import PolynomialFilter
from dome_bus.vectors import Number, Vec

_FASTEST_TURN = 3.0
"""Radians a second. A jump in the readings must not be taken for a spin."""
_WIDEST_TURN = 0.3
"""Radians between two readings. Beyond it, straight flight's gains make the filter unstable."""


def along_arc(velocity: Vec, turn_rate: Number, seconds: Number) -> tuple[Vec, Vec]:
    """The displacement and the new velocity after a level turn. The climb rate is kept."""
    half_angle = turn_rate * (seconds / 2)
    half_angle = half_angle + 1e-30 * (half_angle == 0)
    cos, sin = cos_sin(half_angle)
    midway = rotate(velocity, cos, sin)
    chord = sin / half_angle * seconds
    x, y, *climb = midway
    return Vec((x * chord, y * chord, *[z * seconds for z in climb])), rotate(midway, cos, sin)


class _Turning(NamedTuple):
    gains: Gains
    position: Vec
    velocity: Vec
    turn_rate: Number
    turn_variance: Number
    position_slope: Vec
    velocity_slope: Vec


class ConstantTurn(PolynomialFilter[_Turning]):
    stackable = True
    PROCESS_NOISE = 0.2
    TURN_NOISE = 0.2
    """The root of the density of white noise in the turn's acceleration, in radians."""

    def start(self, position: Vec, variance: Number) -> _Turning:
        flat = Vec([0.0] * len(position))
        return _Turning(self.model.start(variance), position, position * 0.0, 0.0, 0.1, flat, flat)

    def update(self, state: _Turning, steps: Any, position: Vec, variance: Number) -> _Turning:
        seconds = steps * self.dt
        gains = self.model.update(state.gains.covariance, steps, variance)
        to_position, to_velocity = gains.gains

        moved, velocity = along_arc(state.velocity, state.turn_rate, seconds)
        expected = state.position + moved
        surprise = position - expected
        leftward = Vec((-velocity[1], velocity[0], 0.0)[: len(position)]) * seconds
        slope = state.position_slope + (state.velocity_slope + leftward * 0.5) * seconds

        # With long steps and an exact sensor, the gain rounds to 1.
        surprise_variance = variance * self.scale**2 / maximum(1 - to_position, 1e-16)
        prior = state.turn_variance + (self.TURN_NOISE * self.agility) ** 2 * seconds
        turn_variance = prior / (1 + prior * slope.dot(slope) / surprise_variance)
        wanted = state.turn_rate + turn_variance * slope.dot(surprise) / surprise_variance
        turn_rate = clip(wanted, minimum(_FASTEST_TURN, _WIDEST_TURN / seconds))
        correction = turn_rate - state.turn_rate

        position_slope = slope * (1 - to_position)
        velocity_slope = state.velocity_slope + (leftward - slope * to_velocity)
        return _Turning(
            gains,
            expected + surprise * to_position + position_slope * correction,
            velocity + surprise * to_velocity + velocity_slope * correction,
            turn_rate,
            turn_variance,
            position_slope,
            velocity_slope,
        )

    def forecast(self, state: _Turning) -> Prediction:
        next_move, _ = along_arc(state.velocity, state.turn_rate, self.dt)
        far_move, _ = along_arc(state.velocity, state.turn_rate, self.horizon * self.dt)
        next_variance, ahead_variance = state.gains.variances
        # A wrong turn rate throws the far end sideways. Half of that falls on each axis.
        swing = far_move.dot(far_move) * (self.horizon * self.dt / 2) ** 2 * state.turn_variance
        return Prediction(
            state.position + next_move,
            state.position + far_move,
            next_variance,
            ahead_variance + swing / 2,
        )
