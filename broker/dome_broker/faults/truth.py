"""Faults of the truth broadcast, as ``robots`` receive it."""

from dataclasses import dataclass

import numpy as np

from dome_broker.faults.base import ActiveFault, Broadcast, Fault
from dome_bus.draws import Floats
from dome_bus.settings.keys import key, scaled


@dataclass(frozen=True, kw_only=True)
class TruthFault(Fault):
    missions = ("track",)

    @property
    def stackable(self) -> bool:
        # Stacked robots all learn in the same steps, or none does.
        return self.robots is None

    def direction(self, active: ActiveFault, step: int) -> Floats:
        """The same for all robots that hear one broadcast."""
        if active.scenario.truth.source == "own":
            return active.direction(step)
        return np.array(active.draws(_ONE).direction(step, active.dimensions)) * active.hit


_ONE = np.zeros((1, 1), np.int64)


@dataclass(frozen=True, kw_only=True)
class Outage(TruthFault):
    """No truth arrives."""

    def affect_truth(self, active: ActiveFault, step: int, broadcast: Broadcast) -> None:
        broadcast.silent = broadcast.silent | active.hit


@dataclass(frozen=True, kw_only=True)
class Delay(TruthFault):
    """The truth arrives later than ``truth.delay`` says."""

    delay: float = key(0.5, "The further delay.", "s", ge=0, le=1e6)

    def affect_truth(self, active: ActiveFault, step: int, broadcast: Broadcast) -> None:
        broadcast.delay = broadcast.delay + round(self.delay / active.scenario.dt) * active.hit


@dataclass(frozen=True, kw_only=True)
class Noise(TruthFault):
    """An error of constant size, in a new direction each step."""

    size: float = scaled(0.5, "The size of the error.", ge=0)

    stackable = True

    def affect_truth(self, active: ActiveFault, step: int, broadcast: Broadcast) -> None:
        broadcast.error = broadcast.error + self.direction(active, step) * self.size


@dataclass(frozen=True, kw_only=True)
class Bias(Noise):
    """An error of constant size and direction."""

    def affect_truth(self, active: ActiveFault, step: int, broadcast: Broadcast) -> None:
        super().affect_truth(active, 0, broadcast)
