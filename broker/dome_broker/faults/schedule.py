"""A run's faults, and which of them are active when."""

from collections.abc import Iterable

from dome_broker.faults.base import ActiveFault, Fault, Misbehaviour, SensorTrouble
from dome_broker.links.topology import Ints
from dome_bus.draws import Floats
from dome_bus.settings.scenario import Scenario


class Schedule:
    def __init__(
        self, faults: Iterable[Fault], scenario: Scenario, dimensions: int, seeds: Ints
    ) -> None:
        self.seeds = seeds
        self._scenario, self._dimensions = scenario, dimensions
        self.faults: list[ActiveFault] = []
        for fault in faults:
            self.add(fault)

    def add(self, fault: Fault) -> None:
        self.faults.append(ActiveFault(fault, self._scenario, self._dimensions, self.seeds))

    def lift(self, index: int, step: int) -> None:
        """End a fault before this step, unless it has ended already."""
        active, dt = self.faults[index], self._scenario.dt
        if step < active.span.stop:
            active.fault = active.fault.lifted(round(step * dt, 9))
            active.span = active.fault.span(dt)

    def active(self, step: int) -> list[ActiveFault]:
        return [active for active in self.faults if step in active.span] if self.faults else []

    def misbehaviour(self, step: int) -> Misbehaviour:
        misbehaviour = Misbehaviour()
        for active in self.active(step):
            active.fault.affect_robots(active, step, misbehaviour)
        return misbehaviour

    def sensor_trouble(self, step: int) -> SensorTrouble:
        trouble = SensorTrouble()
        for active in self.active(step):
            active.fault.affect_sensors(active, step, trouble)
        return trouble

    def shifted(self, step: int, positions: Floats) -> Floats:
        for active in self.active(step):
            positions = active.fault.shift_target(active, step, positions)
        return positions

    def repeated(self, step: int, kind: str, readings: Floats) -> Floats:
        for active in self.active(step):
            readings = active.fault.repeat_readings(active, kind, readings)
        return readings
