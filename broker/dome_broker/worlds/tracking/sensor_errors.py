"""The errors of the robots' sensors and poses that don't depend on where anyone is."""

from typing import Any, NamedTuple

import numpy as np

from dome_broker.blocks import Blocks
from dome_broker.links.topology import Ints
from dome_broker.links.traffic import Mask
from dome_broker.plan import Plan
from dome_bus.draws import Draws, Floats


def choose_robots(lots: Floats, count: Any) -> Mask:
    """In each run, the ``count`` robots with the lowest lots."""
    ranks = lots.argsort(axis=0, kind="stable").argsort(axis=0, kind="stable")
    return np.asarray(ranks < count)


def by_robot(plan: Plan, name: str, unset: float = np.nan) -> Floats:
    """A key of ``[sensors]``, with the axes (robot, 1)."""
    sensors = plan.scenario.sensors
    teams = getattr(sensors, name)
    values = np.full((plan.scenario.swarm.robots, 1), unset if teams is None else teams, float)
    for table in sensors.overrides:
        if name in table:
            values[list(table["robots"])] = unset if table[name] is None else table[name]
    return values


class Errors(NamedTuple):
    """Each has the axes (number, robot, run)."""

    noise: Floats
    """Standard normals, one for each axis."""
    bias: Floats
    pose: Floats
    """The believed position and heading, less the real ones."""


class SensorErrors:
    """Steps must be asked for in rising order."""

    def __init__(self, plan: Plan, seeds: Ints) -> None:
        scenario, self._dimensions = plan.scenario, plan.dimensions
        robots = np.arange(scenario.swarm.robots)[:, None]
        self._noise, self._switches, self._directions, self._sides, self._walks, lots, start = (
            Draws(seeds, f"sensor {name}", robots)
            for name in ("noise", "switch", "direction", "side", "walk", "lot", "start")
        )
        biased = choose_robots(lots.uniform(), int(scenario.sensors.biased * len(robots) + 1e-9))
        for table in scenario.sensors.overrides:
            if "biased" in table:
                biased[list(table["robots"])] = table["biased"]
        self._bias, self._compass_bias = (
            biased * by_robot(plan, n) for n in ("bias", "compass_bias")
        )
        self._stride = by_robot(plan, "pose_drift") * scenario.dt**0.5
        self._wandered: Any = 0.0
        self.has_pose_errors = bool(self._stride.any() or by_robot(plan, "compass_bias").any())
        on, off = by_robot(plan, "bias_on"), by_robot(plan, "bias_off")
        self._turn_off, self._turn_on = scenario.dt / on, scenario.dt / off
        self._spell = (start.uniform() < on / (on + off)).astype(np.int64)
        """Counts the switches. The bias is on in odd spells, each with its own direction."""
        self._blocks = Blocks(self._make, len(robots) * len(seeds))

    def at(self, step: int) -> Errors:
        numbers, width = self._blocks.at(step), self._dimensions
        return Errors(numbers[:width], numbers[width : 2 * width], numbers[2 * width :])

    def _make(self, steps: Ints) -> Floats:
        draws, width = self._switches.uniform(steps), self._dimensions
        turns_off, turns_on = draws < self._turn_off, draws < self._turn_on
        spells = np.empty(draws.shape, np.int64)
        for row in range(len(steps)):
            self._spell += np.where(self._spell & 1, turns_off[row], turns_on[row])
            spells[row] = self._spell
        bias = self._bias * (spells & 1)
        numbers = self._noise.normal(steps, width)
        numbers += [direction * bias for direction in self._directions.direction(spells, width)]
        if self.has_pose_errors:
            strides = np.stack(self._walks.normal(steps, width), axis=1) * self._stride
            strides[0] += self._wandered
            wandered = strides.cumsum(axis=0)
            self._wandered = wandered[-1]
            side = np.where(self._sides.uniform(spells) < 0.5, -1.0, 1.0)
            numbers += [*wandered.swapaxes(0, 1), self._compass_bias * (spells & 1) * side]
        return np.stack(numbers, axis=1)
