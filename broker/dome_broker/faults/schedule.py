"""A run's faults, and which of them are active when."""

from collections.abc import Iterable

from dome_broker.faults.base import Conduct, Fault, Strike
from dome_broker.topology import Ints
from dome_bus.settings.scenario import Scenario


class Schedule:
    def __init__(
        self, faults: Iterable[Fault], scenario: Scenario, dimensions: int, seeds: Ints
    ) -> None:
        self.seeds = seeds
        self._scenario, self._dimensions = scenario, dimensions
        self.strikes: list[Strike] = []
        for fault in faults:
            self.add(fault)

    def add(self, fault: Fault) -> None:
        self.strikes.append(Strike(fault, self._scenario, self._dimensions, self.seeds))

    def lift(self, index: int, step: int) -> None:
        """End a fault before this step, unless it has ended already."""
        strike, dt = self.strikes[index], self._scenario.dt
        if step < strike.span.stop:
            strike.fault = strike.fault.lifted(round(step * dt, 9))
            strike.span = strike.fault.span(dt)

    def active(self, step: int) -> list[Strike]:
        return [strike for strike in self.strikes if step in strike.span] if self.strikes else []

    def conduct(self, step: int) -> Conduct:
        conduct = Conduct()
        for strike in self.active(step):
            strike.fault.strike_robots(strike, step, conduct)
        return conduct

    def absent(self, step: int) -> dict[int, Fault]:
        """The robots whose processes are away, and why. Being dead outweighs being stopped."""
        faults = [strike.fault for strike in self.active(step) if strike.fault.absence]
        faults.sort(key=lambda fault: fault.absence == "dead")
        return {robot: fault for fault in faults for robot in fault.robots or ()}
