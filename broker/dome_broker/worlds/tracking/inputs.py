"""What robots are given in each step, faults included: their readings, and the truth."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from dome_broker.blocks import Blocks
from dome_broker.faults.base import Broadcast
from dome_broker.faults.schedule import Schedule
from dome_broker.plan import Plan
from dome_broker.worlds.tracking.drift import DriftModel
from dome_broker.worlds.tracking.sensors import PositionSensors
from dome_broker.worlds.tracking.target import TargetPath
from dome_bus.draws import Draws, Floats
from dome_bus.settings.tracking import DRIFT


class Inputs:
    """Steps must be asked for in rising order."""

    def __init__(self, plan: Plan, schedule: Schedule) -> None:
        scenario, seeds = plan.scenario, schedule.seeds
        count = scenario.swarm.robots
        self.path = TargetPath(plan, seeds)
        self.drifts = [scenario.predictors.of_robot(robot)[0] == DRIFT for robot in range(count)]
        """By robot: whether it is given the drift model's prediction, not a sensor's reading."""
        self._schedule, self._truth = schedule, scenario.truth
        self._dimensions, self._horizon = plan.dimensions, scenario.horizon
        self._sources: dict[bool, Blocks] = {}
        if any(self.drifts):
            model = DriftModel(plan, seeds, self.path)
            self._sources[True] = Blocks(model.predictions, count * len(seeds))
        if not all(self.drifts):
            sensors = PositionSensors(plan, seeds, self.path)
            self._sources[False] = Blocks(sensors.readings, count * len(seeds))
        observers = np.arange(count if scenario.truth.source == "own" else 1)[:, None]
        self._truth_errors = Draws(seeds, "truth noise", observers)
        self._next_step = 0

    def readings(self, step: int) -> dict[bool, Floats]:
        """Under the values of ``drifts``, with the axes (number, robot, run). A gap has none."""
        while self._next_step < step:
            # After a restart, a stuck sensor must find its reading again.
            self.readings(self._next_step)
        self._next_step = step + 1
        known, found = self.path.known, {}
        for drifts, source in self._sources.items():
            needs = (step + 1, step + self._horizon) if drifts else (step,)
            if all(known[min(needed, len(known) - 1)] for needed in needs):
                found[drifts] = self._struck(step, source.at(step), len(needs))
        return found

    def _struck(self, step: int, numbers: Floats, count: int) -> Floats:
        in_force = self._schedule.active(step)
        if not in_force:
            return numbers
        size = count * self._dimensions
        positions = numbers[:size].reshape(count, self._dimensions, *numbers.shape[1:])
        for active in in_force:
            positions = active.fault.affect_sensors(active, step, positions)
        return np.concatenate([positions.reshape(size, *numbers.shape[1:]), numbers[size:]])

    def truths(self, step: int) -> Iterator[tuple[Any, int, Floats]]:
        """Who is told (a mask, or True for all), of which step, and the position by axis."""
        broadcast = Broadcast(self._truth.delay)
        for active in self._schedule.active(step):
            active.fault.affect_truth(active, step, broadcast)
        delays = broadcast.delay
        for delay in [delays] if isinstance(delays, int) else np.unique(delays).tolist():
            described = step - delay
            if described < 0 or described % self._truth.every or not self.path.known[described]:
                continue
            position = self.path.positions[described] + broadcast.error
            if self._truth.noise:
                direction = self._truth_errors.direction(described, self._dimensions)
                position = position + np.array(direction) * self._truth.noise
            yield (delays == delay) > broadcast.silent, described, position
