"""Drives ``dome-plus`` directly, and makes up tracks. The benchmark uses it too."""

from dataclasses import replace
from functools import cache

import numpy as np

from dome_agents.fusion.plus import DomePlus
from dome_agents.mission import Neighbour
from dome_agents.predictors.base import Prediction
from dome_bus.vectors import Vec
from dome_bus.wire.tick import Truth
from dome_orchestrator.missions import load_job

DT = 0.1


def _smooth_noise(rng, steps, width):
    kernel = np.hanning(width)
    return np.convolve(rng.normal(size=steps + width - 1), kernel, "valid") / np.linalg.norm(kernel)


def _driven(speed, turn_rate):
    heading = np.cumsum(turn_rate) * DT
    return np.cumsum(np.column_stack([np.cos(heading), np.sin(heading)]) * speed[:, None], 0) * DT


def drone(steps):
    rng = np.random.default_rng(71)
    velocity = np.column_stack([_smooth_noise(rng, steps, width) for width in (40, 30, 60)])
    return np.cumsum(velocity * [2.0, 2.0, 0.5], axis=0) * DT


def boat(steps):
    rng = np.random.default_rng(72)
    path = _driven(3 + 0.3 * _smooth_noise(rng, steps, 90), 0.15 * _smooth_noise(rng, steps, 70))
    return path + 0.1 * np.sin(np.arange(steps)[:, None] * [0.21, 0.17])


def forklift(steps):
    """It stands still a part of the time."""
    rng = np.random.default_rng(73)
    speed = np.clip(1 + 1.5 * _smooth_noise(rng, steps, 80), 0, 2)
    return _driven(speed, 0.3 * speed * _smooth_noise(rng, steps, 40).round())


TRACKS = {make.__name__: make for make in (drone, boat, forklift)}


def write_track(path, positions, keep=slice(None)):
    rows = np.column_stack([np.arange(len(positions)) * DT, positions])[keep]
    header = ",".join(["time", *"xyz"[: positions.shape[1]]])
    np.savetxt(path, rows, delimiter=",", header=header, comments="")
    return path


@cache
def _briefing():
    return load_job("paper").plan.briefing(0, [0.0] * 3)


def make_rule(dimensions=2, horizon=10):
    """Its briefing has no usable length but S, so a rule that read another would give NaN."""
    briefing = _briefing()
    return DomePlus(
        replace(
            briefing,
            dimensions=dimensions,
            horizon=horizon,
            sensor_noise=np.nan,
            fusion=replace(briefing.fusion, loss_scale=np.nan),
        )
    )


class Flight:
    """Robots that all hear each other, and a target on a helix at about a metre a step.

    Onboard predictions have 0.1 m of noise on each axis. Robot 0's are also 5 m off.
    """

    def __init__(self, dimensions=2, steps=150, robots=3, horizon=10, speed=1.0):
        self.dimensions, self.steps, self.robots, self.horizon = dimensions, steps, robots, horizon
        angle = np.arange(steps + horizon) * 0.03
        self.path = speed * 30 * np.column_stack([np.cos(angle), np.sin(angle), angle / 5])
        self.path = self.path[:, :dimensions]
        self.errors = np.random.default_rng(0).normal(size=(steps, robots, 2, dimensions)) * 0.1
        self.errors[:, 0, :, 0] += 5
        self.skipped = ()

    def truth(self, step):
        return Truth(step, Vec(self.path[step].tolist()))

    def neighbours(self, step, robot, shares):
        return [Neighbour(key, share, 0) for key, share in enumerate(shares) if key != robot]

    def fly(self):
        """By step, each robot's ``Fused``."""
        self.rules = [make_rule(self.dimensions, self.horizon) for _ in range(self.robots)]
        self.fused = {}
        for step in range(self.steps):
            if step in self.skipped:
                continue
            onboard = (self.path[[step + 1, step + self.horizon]] + self.errors[step]).tolist()
            truth, shares = self.truth(step), []
            for rule, (next_, ahead) in zip(self.rules, onboard, strict=True):
                if truth:
                    rule.learn(truth)
                shares.append(rule.fuse_locally(step, Prediction(Vec(next_), Vec(ahead))))
            self.fused[step] = [
                rule.fuse_socially(self.neighbours(step, robot, shares))
                for robot, rule in enumerate(self.rules)
            ]
        return self

    def misses(self, start=0):
        """The horizon's errors, with the axes (step, robot)."""
        steps = [step for step in self.fused if step >= start]
        ahead = np.array([[one.ahead for one in self.fused[step]] for step in steps])
        return np.linalg.norm(ahead - self.path[np.add(steps, self.horizon), None], axis=2)
