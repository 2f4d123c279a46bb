"""What robots are given in each step, faults included: their sightings, and the truth."""

from typing import Any

from dome_broker.blocks import Blocks
from dome_broker.faults.schedule import Schedule
from dome_broker.plan import Plan
from dome_broker.worlds.tracking.drift import DriftModel
from dome_broker.worlds.tracking.sensors import PositionSensors
from dome_broker.worlds.tracking.target import TargetPath
from dome_broker.worlds.truth import Broadcaster
from dome_bus.draws import Floats
from dome_bus.settings.tracking import DRIFT
from dome_bus.wire.tick import POSITION, PREDICTION, Sighting


class Inputs:
    """Steps must be asked for in rising order."""

    always_in_view = True
    """Whether ``in_view`` is true whatever the poses. A stack then need not move its bodies."""

    def __init__(self, plan: Plan, schedule: Schedule) -> None:
        scenario, seeds = plan.scenario, schedule.seeds
        robots = range(scenario.swarm.robots)
        self.path = TargetPath(plan, seeds)
        self.truth = Broadcaster(plan, schedule, self._fix)
        drifts = (scenario.predictors.of_robot(robot)[0] == DRIFT for robot in robots)
        self.kinds = [PREDICTION if drift else POSITION for drift in drifts]
        """By robot: the kind of its sightings. The drift model gives finished predictions."""
        self._schedule, self._variance = schedule, scenario.sensors.noise**2
        self._dimensions, self._horizon = plan.dimensions, scenario.horizon
        self._sources: dict[str, Blocks] = {}
        lanes = len(robots) * len(seeds)
        if PREDICTION in self.kinds:
            self._sources[PREDICTION] = Blocks(
                DriftModel(plan, seeds, self.path).predictions, lanes
            )
        if POSITION in self.kinds:
            self._sources[POSITION] = Blocks(
                PositionSensors(plan, seeds, self.path).readings, lanes
            )
        self._next_step = 0

    def sightings(self, step: int, poses: Floats) -> dict[str, Sighting]:
        """By kind. Numbers have the axes (number, robot, run). A gap in a track has none.

        The caller, who has the poses, adds each robot's own.
        """
        # A broker that takes over goes through the earlier steps, as faults remember them.
        for earlier in range(self._next_step, step):
            self._sightings(earlier, poses)
        self._next_step = step + 1
        return self._sightings(step, poses)

    def in_view(self, step: int, poses: Floats) -> Any:
        """Which robots see the target: True, or a mask with the axes (robot, run)."""
        return True

    def _sightings(self, step: int, poses: Floats) -> dict[str, Sighting]:
        known, last, found = self.path.known, len(self.path.known) - 1, {}
        for kind, source in self._sources.items():
            described = (step + 1, step + self._horizon) if kind == PREDICTION else (step,)
            if known[min(described[0], last)] and known[min(described[-1], last)]:
                numbers, size = source.at(step), len(described) * self._dimensions
                values: Any = self._with_faults(step, numbers[:size])
                noise = numbers[size:] if kind == PREDICTION else self._variance
                found[kind] = Sighting(kind, step, values, noise, seen=self.in_view(step, poses))
        return found

    def _with_faults(self, step: int, values: Floats) -> Floats:
        for active in self._schedule.active(step):
            positions = values.reshape(-1, self._dimensions, *values.shape[1:])
            values = active.fault.affect_sensors(active, step, positions).reshape(values.shape)
        return values

    def _fix(self, step: int) -> tuple[int, Floats] | None:
        return (step, self.path.positions[step]) if step >= 0 and self.path.known[step] else None
