"""A constant-turn filter that tunes itself, for positions of unknown noise and any spacing.

It runs a bank of two-stage filters (see ``predictors.turn``), from trusting each position fully to
smoothing over many, and from never turning to turning sharply. Each is scored on the positions
that came later, and the forecast blends the best. No constant is a length, so no scale is assumed.

Time is in steps. The bank is one more leading axis, on a robot as on a stack.
"""

from collections import deque
from typing import NamedTuple

import numpy as np

from dome_agents.predictors.kalman import FORGET_AFTER
from dome_agents.predictors.turn import along_arc
from dome_bus.draws import Floats
from dome_bus.settings.briefing import Briefing
from dome_bus.vectors import Number, Vec
from dome_bus.wire.tick import Truth

_SMOOTHING = (0.15, 1.0, 2.0, 4.0, 8.0, 16.0)
"""Time constants: the fourth root of the noise's variance over the acceleration's density."""
_TURN_NOISE = (0.0, 0.003, 0.035)
"""How far the turn rate, in radians a step, wanders in a step."""
_FASTEST_TURN = 0.4
"""Radians a step."""
_MEMORY = 200
"""Scores fade over this many positions."""
_NOISE_MEMORY = 50
"""The size of the surprises is averaged over this many."""
_SHARPNESS = 5
"""A filter's weight is the ratio of the best score to its own, squared this many times."""
_TINY = 1e-60


class Motion(NamedTuple):
    """The position is measured from the newest one given, so large coordinates lose no digits."""

    offset: Vec
    velocity: Vec
    turn_rate: Number

    def after(self, steps: float) -> Vec:
        return self.offset + along_arc(self.velocity, self.turn_rate, steps)[0]


class TurnBank:
    def __init__(self, briefing: Briefing, first: Truth) -> None:
        self._horizon, self._coast = briefing.horizon, FORGET_AFTER / briefing.dt
        self._newest, self._gap, self._delay, self._just_told = first, 1, 0, True
        lanes = (1,) * np.ndim(first.position[0])
        self._density = np.reshape(_SMOOTHING, (-1, 1, *lanes)) ** -4.0
        self._turn_density = np.reshape(_TURN_NOISE, (-1, *lanes)) ** 2
        zero = np.zeros((len(_SMOOTHING), len(_TURN_NOISE), *np.shape(first.position[0])))
        still = Vec([zero] * briefing.dimensions)
        self._motion = Motion(still, still, zero)
        self._position_slope = self._velocity_slope = Vec(still[:2])
        self._covariance: tuple[Number, Number, Number] = 1.0, 0.0, 1e6
        self._turn_variance = zero + self._turn_density * 10
        self._surprise: Floats = zero
        self._updates = 0
        self._scores = [zero] * (briefing.dimensions - 1)
        self._earlier: deque[tuple[Truth, Motion]] = deque()
        resting = Vec([0.0] * briefing.dimensions)
        self._blend = Motion(resting, resting, 0.0)

    def update(self, truth: Truth) -> None:
        self._score(truth)
        self._filter(truth.step - self._newest.step, truth.position - self._newest.position)
        self._gap, self._newest = truth.step - self._newest.step, truth
        reach = self._horizon + self._delay
        if not self._earlier or truth.step - self._earlier[-1][0].step >= reach // 10:
            self._earlier.append((truth, self._motion))
        self._blend, self._just_told = self._blended(), True

    def forecast(self, step: int) -> tuple[Vec, Vec] | None:
        """One step, and ``horizon`` steps, after ``step``. After a long silence there is none."""
        age = step - self._newest.step
        if self._just_told:
            self._just_told, self._delay = False, age
        if age > self._delay + max(self._coast, self._gap):
            return None
        position, motion = self._newest.position, self._blend
        return position + motion.after(age + 1), position + motion.after(age + self._horizon)

    def _gains(self, steps: int) -> tuple[Floats, Floats]:
        """Those of straight flight, for a noise of variance 1. All lanes share them."""
        (position, both, velocity), added = self._covariance, self._density * steps
        position = position + (2 * both + (velocity + added / 3) * steps) * steps
        both = both + (velocity + added / 2) * steps
        to_position, to_velocity = position / (position + 1), both / (position + 1)
        self._covariance = to_position, to_velocity, velocity + added - to_velocity * both
        return to_position, to_velocity

    def _filter(self, steps: int, moved: Vec) -> None:
        offset, velocity, turn_rate = self._motion
        to_position, to_velocity = self._gains(steps)
        arc, velocity = along_arc(velocity, turn_rate, steps)
        surprise = moved - offset - arc
        level = Vec(surprise[:2])

        leftward = Vec((-velocity[1], velocity[0])) * steps
        slope = self._position_slope + self._velocity_slope * steps
        slope += Vec((-arc[1], arc[0])) * (steps / 2)
        # The first surprise is only the speed, which was unknown.
        if self._updates:
            fade = 1 / min(self._updates, _NOISE_MEMORY)
            self._surprise = self._surprise + (level.dot(level) / 2 - self._surprise) * fade
        self._updates += 1
        prior = self._turn_variance + self._turn_density * steps
        gain = prior / (self._surprise + prior * slope.dot(slope) + _TINY)
        self._turn_variance = gain * (self._surprise + _TINY) if self._updates > 1 else prior
        # More than half a turn between two positions looks like a turn the other way.
        bound = min(_FASTEST_TURN, 2.0 / steps)
        wanted = (turn_rate + gain * slope.dot(level)).clip(-bound, bound)
        correction = wanted - turn_rate

        self._position_slope = slope * (1 - to_position)
        self._velocity_slope += leftward - slope * to_velocity
        offset, velocity = surprise * (to_position - 1), velocity + surprise * to_velocity
        self._motion = Motion(
            Vec((*(self._position_slope * correction + offset), *offset[2:])),
            Vec((*(self._velocity_slope * correction + velocity), *velocity[2:])),
            wanted,
        )

    def _score(self, truth: Truth) -> None:
        """Against forecasts from about as long ago as the robot must look ahead."""
        earlier, latest = self._earlier, truth.step - self._horizon - self._delay
        while len(earlier) > 1 and earlier[1][0].step <= latest:
            earlier.popleft()
        if not earlier:
            return
        then, motion = earlier[0]
        x, y, *height = motion.after(truth.step - then.step) - (truth.position - then.position)
        errors = np.sqrt(x * x + y * y), *map(abs, height)
        self._scores = [
            score * (1 - 1 / _MEMORY) + error
            for score, error in zip(self._scores, errors, strict=True)
        ]

    def _blended(self) -> Motion:
        level, *vertical = map(_weights, self._scores)
        offset, velocity, turn_rate = self._motion
        by_axis = level, level, *vertical
        return Motion(
            Vec(map(_mean, offset, by_axis)),
            Vec(map(_mean, velocity, by_axis)),
            _mean(turn_rate, level),
        )


def _weights(scores: Floats) -> Floats:
    weights: Floats = (scores.min(axis=(0, 1)) + _TINY) / (scores + _TINY)
    for _ in range(_SHARPNESS):
        weights *= weights
    weights /= _total(weights)
    return weights


def _total(values: Floats) -> Number:
    """Summed in the bank's order. NumPy's own sum would go pairwise on a robot."""
    flat = values.reshape(-1, *values.shape[2:])
    return flat.sum(axis=0) if flat[0].size > 1 else flat.cumsum(axis=0)[-1]


def _mean(values: Floats, weights: Floats) -> Number:
    total = _total(values * weights)
    return total if total.ndim else float(total)
