"""Faults of robots' own sensors. Under the drift model they hit the onboard prediction."""

from dataclasses import dataclass

import numpy as np

from dome_broker.faults.base import ActiveFault, Fault
from dome_bus.draws import Floats
from dome_bus.settings.keys import scaled


@dataclass(frozen=True, kw_only=True)
class Stuck(Fault):
    """The sensor repeats its reading from the start of the fault."""

    missions = ("track",)
    stackable = True

    def affect_sensors(self, active: ActiveFault, step: int, positions: Floats) -> Floats:
        if active.memory is None:
            active.memory = {}
        return np.where(active.hit, active.memory.setdefault(len(positions), positions), positions)


@dataclass(frozen=True, kw_only=True)
class Drift(Fault):
    """The sensor's error grows steadily, in one direction for each robot."""

    speed: float = scaled(0.2, "How fast the error grows.", "m/s", ge=0)

    missions = ("track",)
    stackable = True

    def affect_sensors(self, active: ActiveFault, step: int, positions: Floats) -> Floats:
        return positions + active.direction() * (self.speed * active.seconds_in(step))
