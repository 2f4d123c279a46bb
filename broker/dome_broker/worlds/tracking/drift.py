"""The paper's abstract predictor (eqs. 3 and 28): the true future, with a bias and noise.

Each robot's bias is ``c * s`` along its own direction. The counter s moves by one each step.
"""

import numpy as np

from dome_broker.faults.base import first_step_from
from dome_broker.links.topology import Ints
from dome_broker.plan import Plan
from dome_broker.worlds.tracking.sensor_errors import choose_robots
from dome_broker.worlds.tracking.target import TargetPath
from dome_bus.draws import Draws, Floats


class DriftModel:
    def __init__(self, plan: Plan, seeds: Ints, path: TargetPath) -> None:
        scenario = plan.scenario
        self._settings = settings = scenario.predictors
        self._path, self._dimensions, self._horizon = path, plan.dimensions, scenario.horizon
        self._growth = 1 + scenario.horizon * settings.projection_rate if self._horizon > 1 else 1
        robots = np.arange(scenario.swarm.robots)[:, None]
        self._noise, self._switches, self._lots, self._noisy, direction = (
            Draws(seeds, f"drift {name}", robots)
            for name in ("noise", "switch", "lot", "noisy", "direction")
        )
        self._one_more = Draws(seeds, "drift count")
        self._direction = direction.direction(0, plan.dimensions)
        self._reassigned = sorted(first_step_from(at, scenario.dt) for at in settings.reassign_at)
        self._counter = np.zeros((len(robots), len(seeds)))
        self._growing = np.ones(self._counter.shape, bool)
        self._assigned: tuple[int, Floats] | None = None
        self._least_variance = (1e-6 * plan.scale) ** 2

    def predictions(self, steps: Ints) -> Floats:
        """With the axes (step, number, robot, run): next, ahead, and the variance of each."""
        width = self._dimensions
        rate, spread = self._assignments(steps)
        bias = self._counters(steps) * rate
        noise = self._noise.normal(steps, 2 * width)
        far_spread = spread * np.sqrt(self._growth)
        near, far = self._path.during(steps + 1), self._path.during(steps + self._horizon)
        out = np.empty((len(steps), 2 * width + 2, *self._counter.shape))
        for axis, direction in enumerate(self._direction):
            offset = bias * direction
            far_noise = noise[width + axis if self._horizon > 1 else axis]
            np.add(near[:, axis] + offset, noise[axis] * spread, out=out[:, axis])
            far_mean = far[:, axis] + offset * self._growth
            np.add(far_mean, far_noise * far_spread, out=out[:, width + axis])
        np.maximum(spread * spread, self._least_variance, out=out[:, -2])
        np.multiply(out[:, -2], self._growth, out=out[:, -1])
        return out

    def _counters(self, steps: Ints) -> Floats:
        draws = self._switches.uniform(steps)
        keeps_growing, regrows = draws >= self._settings.recede, draws < self._settings.regrow
        counters = np.empty(draws.shape)
        for row in range(len(steps)):
            self._growing = self._growing & keeps_growing[row] | ~self._growing & regrows[row]
            moved = self._counter + self._growing * 2.0 - 1.0
            self._counter = np.minimum(moved.clip(0), self._settings.bias_steps, out=counters[row])
        return counters

    def _assignments(self, steps: Ints) -> Floats:
        """c and the noise's standard deviation, for these steps."""
        epochs = np.searchsorted(self._reassigned, steps[:, 0, 0], side="right").tolist()
        if epochs[0] == epochs[-1]:
            return self._assignment(epochs[0])
        return np.stack([self._assignment(epoch) for epoch in epochs], axis=1)

    def _assignment(self, epoch: int) -> Floats:
        if self._assigned is None or self._assigned[0] != epoch:
            settings = self._settings
            count = len(self._counter) // 2 + (self._one_more.uniform(epoch) < 0.5)
            inaccurate = choose_robots(self._lots.uniform(epoch), count)
            noisy = inaccurate & (self._noisy.uniform(epoch) < 0.5)
            rate = np.where(inaccurate, settings.bias_rate, settings.accurate_bias_rate)
            spread = np.where(noisy, settings.noise, settings.accurate_noise)
            self._assigned = epoch, np.stack([rate, spread])
        return self._assigned[1]
