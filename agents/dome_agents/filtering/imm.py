"""An interacting-multiple-model filter (Blom and Bar-Shalom) of position, velocity, acceleration.

Time is in steps, and velocity and acceleration are the last first and second differences:

    a <- r R a + noise        v <- v + a + noise        p <- p + v

``R`` is the level turn that ``v`` and ``a`` imply, so a steady arc is followed exactly, and ``r``
lets the acceleration fade. A target that leaves its mode picks the next one regardless of the last,
so mixing needs one pooled estimate, and not one for each pair of modes.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from dome_agents.filtering.arrays import dot, total
from dome_agents.filtering.kalman import condition, triangle
from dome_agents.filtering.unrolling import unrolled
from dome_bus.draws import Floats


class Mode(NamedTuple):
    """A way to move. Lengths are in units of S, and times in seconds."""

    lasts: float
    odds: float
    """Of being picked next."""
    wander: float
    """The root of the density of the white noise that drives the acceleration."""
    fades_in: float = math.inf
    """The acceleration's time constant."""
    speed_change: float = 0.0
    """The standard deviation of the jump in speed as the mode begins."""
    turn_change: float = 0.0
    """The same for the acceleration across the course."""


MODES = (
    Mode(lasts=5.0, odds=1.0, wander=0.005),
    Mode(lasts=1.0, odds=0.5, wander=0.005, speed_change=0.16, turn_change=0.2),
    Mode(lasts=80.0, odds=0.01, wander=1.0, fades_in=0.6),
)
"""A steady arc; an arc that has only just begun; and Singer's model of an agile target."""
COARSE_MODES = (Mode(lasts=80.0, odds=1.0, wander=0.4, fades_in=0.6), MODES[-1])
"""Singer's model of a calm target, and of an agile one. A coarse sensor's errors look like arcs."""

START_SPREADS = (2.0, 0.7, 0.3)
"""Of a new track's position, velocity and acceleration, on each axis, in S and seconds."""
_SLOW = 0.3
"""In S a second. A slower target has no course to speak of."""
_SHARPEST_TURN = 0.3
"""The sine of a step's turn."""
_LEAST_CHANCE = 1e-30
_LEAST_FADE = 1e-4
"""In a step. It keeps the forecast's geometric series away from 0 / 0."""


class Belief(NamedTuple):
    mean: Floats
    """With the axes (mode, state, lane)."""
    covariance: Floats
    """The upper triangle, row by row."""
    chances: Floats


class Outlook(NamedTuple):
    state: Floats
    """The position, the velocity and the acceleration, with the axes (those three, axis, lane)."""
    variance: Floats
    """The position's expected squared error."""
    ahead: Floats
    ahead_variance: Floats


class Imm:
    def __init__(
        self, dimensions: int, dt: float, scale: float, modes: Sequence[Mode] = MODES
    ) -> None:
        lasts, odds, wander, fades_in, speed_change, turn_change = np.array(modes).T[:, :, None]
        self.dimensions = width = dimensions
        self._p, self._v, self._a = (slice(n * width, (n + 1) * width) for n in range(3))
        self._leaves = 1.0 - np.exp(-dt / lasts)
        self._picked = odds / odds.sum()
        self._kept = np.exp(-dt / fades_in)
        self._wander = (wander * scale) ** 2 * dt**5
        self._speed_change = (speed_change * scale * dt) ** 2
        self._turn_change = (turn_change * scale * dt**2) ** 2
        self._slow = (_SLOW * scale * dt) ** 2
        spreads = [spread * scale * dt**order for order, spread in enumerate(START_SPREADS)]
        self._rows, self._columns, self._places = triangle(3 * width)
        self._start_covariance = np.diag(np.repeat(spreads, width) ** 2)[
            self._rows, self._columns, None
        ]
        self._identity = np.eye(width)[:, :, None]

    def start(self, motion: Floats, doubt: Any = 1.0) -> Belief:
        """``motion`` is a position and then a velocity, with the axes (number, lane).

        ``doubt`` scales the usual variance of that velocity.
        """
        modes, lanes = len(self._picked), motion.shape[-1]
        mean = np.zeros((modes, 3 * self.dimensions, lanes))
        mean[:, : len(motion)] = motion
        covariance = np.tile(self._start_covariance, (modes, 1, lanes))
        covariance[:, self._places[self._v, self._v].diagonal()] *= doubt
        return Belief(mean, covariance, np.full((modes, lanes), 1 / modes))

    def predict(self, belief: Belief) -> Belief:
        """A new belief, one step on."""
        (mean, upper, chances), entered = self._mixed(belief)
        covariance = upper.take(self._places, axis=1)
        p, v, a = self._p, self._v, self._a
        velocity, acceleration = mean[:, v], mean[:, a]
        cos, sin = self._turn(velocity, acceleration)
        x, y = acceleration[:, 0], acceleration[:, 1]
        acceleration[:, 0], acceleration[:, 1] = cos * x - sin * y, sin * x + cos * y
        acceleration *= self._kept[:, None]
        covariance[:, a] *= self._kept[:, None, None]
        covariance[:, :, a] *= self._kept[:, None, None]

        speed_squared = np.maximum(dot(velocity, velocity), self._slow)
        along = velocity[:, :, None] * (velocity / speed_squared[:, None])[:, None]
        turn_change = (self._turn_change * entered)[:, None, None]
        covariance[:, v, v] += along * (self._speed_change * entered)[:, None, None]
        covariance[:, a, a] += (
            self._identity * (turn_change + self._wander[:, None, None]) - along * turn_change
        )

        for moved in (mean, covariance, covariance.swapaxes(1, 2)):
            moved[:, v] += moved[:, a]
            moved[:, p] += moved[:, v]
        return Belief(mean, self._upper(covariance), chances)

    def update(self, belief: Belief, evidence: Floats) -> Belief:
        """With ``evidence`` as ``condition`` takes it. The given belief is used up."""
        mean, covariance, chances = belief
        distance, determinant = condition(mean, covariance, evidence)
        likelihood = np.exp((np.minimum.reduce(distance) - distance) * 0.5) / np.sqrt(determinant)
        chances = chances * likelihood
        return Belief(mean, covariance, chances / total(chances) + _LEAST_CHANCE)

    def expectation(self, belief: Belief) -> Floats:
        """For the next step, quickly: rows with the position, the velocity, and the covariance."""
        p, v, a = self._p, self._v, self._a
        mean, upper = (total(one * belief.chances[:, None]) for one in belief[:2])
        velocity, covariance = mean[v] + mean[a], upper.take(self._places[: v.stop], axis=0)
        rows = covariance[p] + covariance[v]
        motion: Floats = np.stack([mean[p] + velocity, velocity])
        return np.concatenate([motion, rows[:, p] + rows[:, v]])

    def outlook(self, belief: Belief, steps: int) -> Outlook:
        """Now, and so many steps on. The acceleration's part in that is a geometric series."""
        state = total(belief.mean * belief.chances[:, None]).reshape(3, self.dimensions, -1)
        position, velocity, acceleration = state
        kept = np.minimum(total(belief.chances * self._kept), 1.0 - _LEAST_FADE)
        cos, sin = self._turn(velocity, acceleration)
        real, imaginary = _double_sum(kept * cos, kept * sin, steps)
        ahead = position + velocity * steps
        ahead[0] += real * acceleration[0] - imaginary * acceleration[1]
        ahead[1] += imaginary * acceleration[0] + real * acceleration[1]
        if self.dimensions == 3:
            ahead[2] += _double_sum(kept, kept * 0.0, steps)[0] * acceleration[2]
        return Outlook(state, self._variance(belief, 0), ahead, self._variance(belief, steps))

    def _variance(self, belief: Belief, steps: int) -> Floats:
        """The expected squared error of the position so many steps on."""
        places, weights, added = self._spreading(steps)
        by_mode = total(belief.covariance.take(places, axis=1).swapaxes(0, 1) * weights)
        variance: Floats = total((np.maximum(by_mode, 0.0) + added) * belief.chances)
        return variance

    @lru_cache(maxsize=64)  # noqa: B019 - ``imm_for`` keeps the instances anyway.
    def _spreading(self, steps: int) -> tuple[Any, Floats, Floats]:
        """The covariances that reach the position, each mode's weights on them, and its noise."""
        width, ages = self.dimensions, np.arange(steps + 1)
        reach = np.cumsum(np.cumsum(self._kept**ages * (ages > 0), axis=1), axis=1)
        by_order = np.stack(np.broadcast_arrays(1.0, steps, reach[:, -1]))
        rows, columns = self._rows, self._columns
        places = np.flatnonzero(
            (rows % width == columns % width) & ((columns < width) | (steps > 0))
        )
        twice = np.where(rows == columns, 1.0, 2.0)[places, None]
        weights = by_order[rows[places] // width] * by_order[columns[places] // width] * twice

        pushed = ((reach / self._kept.clip(1e-9)) ** 2).sum(axis=1, keepdims=True)
        speeds, turns = (
            self._leaves * (self._picked * change).sum()
            for change in (self._speed_change, self._turn_change)
        )
        added = (self._wander * width + turns) * pushed + speeds * (ages**2.0).sum()
        return places, weights[:, :, None], added

    def _upper(self, covariance: Floats) -> Floats:
        flat: Floats = covariance.reshape(len(covariance), self._places.size, -1)
        upper: Floats = flat.take(self._rows * len(self._places) + self._columns, axis=1)
        return upper

    def _mixed(self, belief: Belief) -> tuple[Belief, Floats]:
        """Also the part of each mode's chance that has only just entered it."""
        mean, covariance, chances = belief
        leaving = chances * self._leaves
        switching = total(leaving)
        entering = self._picked * switching
        chances = chances - leaving + entering
        part, entered = leaving / switching, entering / chances
        apart = total(mean * part[:, None]) - mean
        spread = apart.take(self._rows, axis=1) * apart.take(self._columns, axis=1)
        pooled = spread + covariance
        pooled *= part[:, None]
        new = entered[:, None]
        spread *= new
        spread += covariance
        spread *= 1.0 - new
        spread += np.multiply(total(pooled), new, out=pooled)
        return Belief(mean + apart * entered[:, None], spread, chances), entered

    def _turn(self, velocity: Floats, acceleration: Floats) -> tuple[Floats, Floats]:
        x, y = velocity[..., 0, :], velocity[..., 1, :]
        across = x * acceleration[..., 1, :] - y * acceleration[..., 0, :]
        sin = across / np.maximum(x * x + y * y, self._slow)
        sin = np.minimum(np.maximum(sin, -_SHARPEST_TURN), _SHARPEST_TURN)
        return np.sqrt(1.0 - sin * sin), sin


imm_for = lru_cache(maxsize=64)(Imm)
"""Robots with one instance share its unrolled code."""


@unrolled
def stepped(imm: Imm, belief: Belief, evidence: Floats) -> tuple[Belief, Floats]:
    """The belief after a step, and its ``expectation``."""
    belief = imm.update(imm.predict(belief), evidence)
    return belief, imm.expectation(belief)


@unrolled
def outlook(imm_and_steps: tuple[Imm, int], belief: Belief) -> Outlook:
    return imm_and_steps[0].outlook(belief, imm_and_steps[1])


def _double_sum(real: Floats, imaginary: Floats, steps: int) -> tuple[Floats, Floats]:
    """The sum of (steps + 1 - i) q^i for i from 1 to ``steps``, for a complex q.

    That is g (steps - g (1 - q^steps)), with g = q / (1 - q). NumPy's complex product rounds
    differently for one number and for many, so it is spelled out.
    """

    def times(a: tuple[Floats, Floats], b: tuple[Floats, Floats]) -> tuple[Floats, Floats]:
        return a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]

    power = q = real, imaginary
    for bit in bin(steps)[3:]:
        power = times(power, power)
        if bit == "1":
            power = times(power, q)
    rest = 1.0 - real
    size = rest * rest + imaginary * imaginary
    g = times(q, (rest / size, imaginary / size))
    tail = times(g, (1.0 - power[0], -power[1]))
    return times(g, (steps - tail[0], -tail[1]))
