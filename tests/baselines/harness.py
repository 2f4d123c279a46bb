"""Drives rules directly, on made-up inputs. The benchmark uses it too."""

from dataclasses import replace
from functools import cache

import numpy as np

from dome_agents.fusion import RULES
from dome_agents.fusion.estimates import Gaussian
from dome_agents.fusion.symmetric import Symmetric
from dome_agents.mission import Neighbour
from dome_agents.predictors.base import Prediction
from dome_bus.vectors import Matrix, Vec
from dome_bus.wire.tick import Truth
from dome_orchestrator.missions import load_job

COVARIANCE_RULES = ("kcf", "cicf", "cicucf", "sbkcf")
METHODS = ("acf", *COVARIANCE_RULES, "gl", "dmd", "onboard", "dead-reckoning")
HORIZON = 10


@cache
def _briefing():
    return load_job("paper").plan.briefing(0, [0.0] * 3)


def make_rule(method, dimensions=2, **options):
    return RULES[method](replace(_briefing(), dimensions=dimensions), **options)


def vec(array):
    """Floats from one point; lanes from an array with more axes."""
    array = np.asarray(array, dtype=float)
    return Vec(array.tolist() if array.ndim == 1 else array)


def rotated_covariance(rng, dimensions, decades=1.0):
    rotation = np.linalg.qr(rng.normal(size=(dimensions, dimensions)))[0]
    matrix = rotation @ np.diag(10 ** rng.uniform(-decades, decades, dimensions)) @ rotation.T
    return (matrix + matrix.T) / 2


def estimate(mean, covariance):
    covariance = np.asarray(covariance, dtype=float)
    return Gaussian.of(vec(mean), Symmetric.of([vec(row) for row in covariance]))


def dense(matrix):
    return np.array(matrix.rows())


class World:
    """A line of robots with biased predictions. Arrays end in the axes (robot, run)."""

    def __init__(self, dimensions, spread="matrix", steps=40, robots=4, runs=1, seed=0):
        rng = np.random.default_rng(seed)
        self.dimensions, self.spread, self.steps, self.robots = dimensions, spread, steps, robots
        time = np.arange(steps + HORIZON + 1)[:, None, None, None] * 0.04 + rng.random(runs)
        self.path = np.hstack([25 * np.cos(time), 25 * np.sin(time), 3 * time][:dimensions])
        errors = rng.normal(size=(2, steps, dimensions, robots, runs)).cumsum(axis=1)
        self.means = np.stack([self.path[1 : steps + 1], self.path[HORIZON:-1]]) + errors
        shape = (2, steps, robots, runs)
        matrices = [rotated_covariance(rng, dimensions) for _ in range(np.prod(shape))]
        matrices = np.reshape(matrices, (*shape, dimensions, dimensions))
        self.covariances = matrices.transpose(0, 1, 4, 5, 2, 3)
        self.up = rng.random((steps, robots + 1, runs)) > 0.3
        """Link k joins robots k - 1 and k."""
        self.up[:, [0, -1]] = False
        self.every, self.delay, self.skipped = 1, 0, ()

    def move(self, shift):
        shift = np.reshape(shift[: self.dimensions], (-1, 1, 1))
        self.path, self.means = self.path + shift, self.means + shift

    def truth(self, step, run=None):
        described = step - self.delay
        if described < 0 or described % self.every:
            return None
        position = self.path[described]
        return Truth(described, vec(position if run is None else position[:, 0, run]))

    def onboard(self, step, *lane):
        means = [vec(mean) for mean in self.means[:, step][(..., *lane)]]
        matrices = [Matrix(map(vec, rows)) for rows in self.covariances[:, step][(..., *lane)]]
        spreads = {"matrix": matrices, "variance": [m[0][0] for m in matrices], "none": []}
        return Prediction(*means, *spreads[self.spread])

    def heard(self, step, robot, run):
        ends = {robot - 1: robot, robot + 1: robot + 1}
        return [other for other, link in ends.items() if self.up[step, link, run]]

    def active_steps(self):
        return [step for step in range(self.steps) if step not in self.skipped]

    def one_by_one(self, method, run=0, **options):
        """Social predictions, with the axes (step, look-ahead, axis, robot)."""
        rules = [make_rule(method, self.dimensions, **options) for _ in range(self.robots)]
        found = []
        for step in self.active_steps():
            if truth := self.truth(step, run):
                for rule in rules:
                    rule.learn(truth)
            shares = [r.fuse_locally(step, self.onboard(step, i, run)) for i, r in enumerate(rules)]
            fused = [
                rule.fuse_socially([Neighbour(j, shares[j], 0) for j in self.heard(step, i, run)])
                for i, rule in enumerate(rules)
            ]
            found.append([one[:2] for one in fused])
        return np.moveaxis(np.array(found), 1, -1)

    def stacked(self, method):
        """The same, with one more axis for the run."""
        rule, shape, found = make_rule(method, self.dimensions), self.means.shape[-2:], []

        def spread_out(value, shift=0):
            if isinstance(value, tuple):
                return tuple.__new__(type(value), [spread_out(part, shift) for part in value])
            return np.roll(np.broadcast_to(value, shape), shift, axis=0)

        for step in self.active_steps():
            if truth := self.truth(step):
                rule.learn(truth)
            share, up = rule.fuse_locally(step, self.onboard(step)), self.up[step]
            before = Neighbour(0, spread_out(share, 1), 0, up[:-1])
            after = Neighbour(1, spread_out(share, -1), 0, up[1:])
            found.append(spread_out(rule.fuse_socially([before, after])[:2]))
        return np.array(found)
