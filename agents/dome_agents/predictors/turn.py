"""A constant-turn filter.

It is a two-stage extended Kalman filter (Friedland's separation). The first stage is the
constant-velocity filter, moved along an arc. It also carries how its estimates would change with
the turn rate; the second stage uses that to correct the turn rate, and them with it. The first
stage's gains stay those of straight flight, which is close while a step turns only a little.
"""

from dome_agents.lanes import clip, cos_sin, rotate
from dome_agents.predictors.base import Prediction
from dome_agents.predictors.kalman import KalmanFilter
from dome_agents.predictors.polynomial import Gains
from dome_bus.vectors import Number, Vec

_FASTEST_TURN = 3.0
"""Radians a second. A jump in the readings must not be taken for a spin."""
_WIDEST_TURN = 0.3
"""Radians between two readings. Beyond it, straight flight's gains make the filter unstable."""


def along_arc(velocity: Vec, turn_rate: Number, seconds: float) -> tuple[Vec, Vec]:
    """The displacement and the new velocity after a level turn. The climb rate is kept."""
    half_angle = turn_rate * (seconds / 2)
    half_angle = half_angle + 1e-30 * (half_angle == 0)
    cos, sin = cos_sin(half_angle)
    midway = rotate(velocity, cos, sin)
    chord = sin / half_angle * seconds
    x, y, *climb = midway
    return Vec((x * chord, y * chord, *[z * seconds for z in climb])), rotate(midway, cos, sin)


class ConstantTurn(KalmanFilter):
    stackable = True
    PROCESS_NOISE = 0.2
    """The root of the white acceleration's density, with S as the unit of length."""
    TURN_NOISE = 0.2
    """The root of the density of white noise in the turn's acceleration, in radians."""

    def start(self, position: Vec) -> None:
        self._gains = Gains(self, 2, self.PROCESS_NOISE)
        self._position, self._velocity = position, position * 0.0
        self._turn_rate: Number = 0.0
        self._turn_variance: Number = 0.1
        self._position_slope = self._velocity_slope = Vec([0.0] * len(position))

    def update(self, steps: int, position: Vec) -> None:
        seconds = steps * self.dt
        self._gains.update(steps)
        to_position, to_velocity = self._gains.gains

        moved, velocity = along_arc(self._velocity, self._turn_rate, seconds)
        expected = self._position + moved
        surprise = position - expected
        leftward = Vec((-velocity[1], velocity[0], 0.0)[: len(position)]) * seconds
        slope = self._position_slope + (self._velocity_slope + leftward * 0.5) * seconds

        # With long steps and an exact sensor, the gain rounds to 1.
        surprise_variance = self.reading_variance * self.scale**2 / max(1 - to_position, 1e-16)
        prior = self._turn_variance + (self.TURN_NOISE * self.agility) ** 2 * seconds
        self._turn_variance = prior / (1 + prior * slope.dot(slope) / surprise_variance)
        wanted = self._turn_rate + self._turn_variance * slope.dot(surprise) / surprise_variance
        turn_rate = clip(wanted, min(_FASTEST_TURN, _WIDEST_TURN / seconds))
        correction, self._turn_rate = turn_rate - self._turn_rate, turn_rate

        self._position_slope = slope * (1 - to_position)
        self._velocity_slope += leftward - slope * to_velocity
        self._position = expected + surprise * to_position + self._position_slope * correction
        self._velocity = velocity + surprise * to_velocity + self._velocity_slope * correction

    def forecast(self) -> Prediction:
        next_move, _ = along_arc(self._velocity, self._turn_rate, self.dt)
        far_move, _ = along_arc(self._velocity, self._turn_rate, self.horizon * self.dt)
        next_variance, ahead_variance = self._gains.variances
        # A wrong turn rate throws the far end sideways. Half of that falls on each axis.
        swing = far_move.dot(far_move) * (self.horizon * self.dt / 2) ** 2 * self._turn_variance
        return Prediction(
            self._position + next_move,
            self._position + far_move,
            next_variance,
            ahead_variance + swing / 2,
        )
