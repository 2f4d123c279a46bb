"""Faults of robots' own sensors. Under the drift model they hit the onboard prediction."""

from dataclasses import dataclass

import numpy as np

from dome_broker.faults.base import Fault, Strike
from dome_bus.draws import Floats
from dome_bus.settings.keys import scaled


@dataclass(frozen=True, kw_only=True)
class Stuck(Fault):
    """The sensor repeats its reading from the start of the fault."""

    missions = ("track",)
    stackable = True

    def strike_sensors(self, strike: Strike, step: int, positions: Floats) -> Floats:
        if strike.memory is None:
            strike.memory = {}
        return np.where(strike.hit, strike.memory.setdefault(len(positions), positions), positions)


@dataclass(frozen=True, kw_only=True)
class Drift(Fault):
    """The sensor's error grows steadily, in one direction for each robot."""

    speed: float = scaled(0.2, "How fast the error grows.", "m/s", ge=0)

    missions = ("track",)
    stackable = True

    def strike_sensors(self, strike: Strike, step: int, positions: Floats) -> Floats:
        return positions + strike.direction() * (self.speed * strike.seconds_in(step))
