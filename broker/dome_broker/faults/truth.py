"""Faults of the truth broadcast, as ``robots`` receive it."""

from dataclasses import dataclass

import numpy as np

from dome_broker.faults.base import Broadcast, Fault, Strike
from dome_bus.draws import Floats
from dome_bus.settings.keys import key, scaled


@dataclass(frozen=True, kw_only=True)
class TruthFault(Fault):
    missions = ("track",)

    @property
    def stackable(self) -> bool:
        # Stacked robots all learn in the same steps, or none does.
        return self.robots is None

    def direction(self, strike: Strike, step: int) -> Floats:
        """The same for all robots that hear one broadcast."""
        if strike.scenario.truth.source == "own":
            return strike.direction(step)
        return np.array(strike.draws(_ONE).direction(step, strike.dimensions)) * strike.hit


_ONE = np.zeros((1, 1), np.int64)


@dataclass(frozen=True, kw_only=True)
class Outage(TruthFault):
    """No truth arrives."""

    def strike_truth(self, strike: Strike, step: int, broadcast: Broadcast) -> None:
        broadcast.silent = broadcast.silent | strike.hit


@dataclass(frozen=True, kw_only=True)
class Delay(TruthFault):
    """The truth arrives later than ``truth.delay`` says."""

    delay: float = key(0.5, "The further delay.", "s", ge=0, le=1e6)

    def strike_truth(self, strike: Strike, step: int, broadcast: Broadcast) -> None:
        broadcast.delay = broadcast.delay + round(self.delay / strike.scenario.dt) * strike.hit


@dataclass(frozen=True, kw_only=True)
class Noise(TruthFault):
    """An error of constant size, in a new direction each step."""

    size: float = scaled(0.5, "The size of the error.", ge=0)

    stackable = True

    def strike_truth(self, strike: Strike, step: int, broadcast: Broadcast) -> None:
        broadcast.error = broadcast.error + self.direction(strike, step) * self.size


@dataclass(frozen=True, kw_only=True)
class Bias(Noise):
    """An error of constant size and direction."""

    def strike_truth(self, strike: Strike, step: int, broadcast: Broadcast) -> None:
        super().strike_truth(strike, 0, broadcast)
