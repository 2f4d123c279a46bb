"""Each robot's own sensor: the target's position with noise, and a bias that comes and goes."""

from typing import Any

import numpy as np

from dome_broker.links.topology import Ints
from dome_broker.links.traffic import Mask
from dome_broker.plan import Plan
from dome_broker.worlds.tracking.target import TargetPath
from dome_bus.draws import Draws, Floats


def choose_robots(lots: Floats, count: Any) -> Mask:
    """In each run, the ``count`` robots with the lowest lots."""
    ranks = lots.argsort(axis=0, kind="stable").argsort(axis=0, kind="stable")
    return np.asarray(ranks < count)


class PositionSensors:
    def __init__(self, plan: Plan, seeds: Ints, path: TargetPath) -> None:
        scenario = plan.scenario
        self._settings = settings = scenario.sensors
        self._path, self._dimensions = path, plan.dimensions
        robots = np.arange(scenario.swarm.robots)[:, None]
        self._noise, self._switches, self._directions, lots, start = (
            Draws(seeds, f"sensor {name}", robots)
            for name in ("noise", "switch", "direction", "lot", "start")
        )
        biased = choose_robots(lots.uniform(), int(settings.biased * len(robots) + 1e-9))
        self._bias = biased * settings.bias
        self._turn_off, self._turn_on = (
            scenario.dt / settings.bias_on,
            scenario.dt / settings.bias_off,
        )
        starts_on = start.uniform() < settings.bias_on / (settings.bias_on + settings.bias_off)
        self._spell = starts_on.astype(np.int64)
        """Counts the switches. The bias is on in odd spells, each with its own direction."""

    def readings(self, steps: Ints) -> Floats:
        """With the axes (step, axis, robot, run)."""
        draws = self._switches.uniform(steps)
        turns_off, turns_on = draws < self._turn_off, draws < self._turn_on
        spells = np.empty(draws.shape, np.int64)
        for row in range(len(steps)):
            self._spell += np.where(self._spell & 1, turns_off[row], turns_on[row])
            spells[row] = self._spell
        bias = self._bias * (spells & 1)
        noise = np.stack(self._noise.normal(steps, self._dimensions), axis=1)
        direction = np.stack(self._directions.direction(spells, self._dimensions), axis=1)
        return self._path.during(steps) + noise * self._settings.noise + direction * bias[:, None]
