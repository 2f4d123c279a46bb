"""The neighbours that a robot has heard lately, and its records of them."""

from typing import Any, NamedTuple

from dome_agents.fusion.plus.records import FarRecord, NearRecord
from dome_agents.fusion.plus.tuning import Tuning
from dome_agents.lanes import any_lane, where
from dome_agents.mission import Neighbour
from dome_bus.vectors import Number, Vec

FORGET_AFTER = 300
"""Steps of silence after which a neighbour is a stranger again."""


class Acquaintance:
    def __init__(self, tuning: Tuning, dimensions: int) -> None:
        self.near, self.far = NearRecord(tuning, dimensions), FarRecord(tuning)
        self.since: Any = 0
        """Predictions from before this step no longer count for or against it."""
        self.heard_at: Any = -FORGET_AFTER - 1


class Offer(NamedTuple):
    """A share, moved on to the present step, and who made it."""

    sender: Acquaintance
    next: Vec
    ahead: Vec
    next_doubt: Number
    ahead_doubt: Number
    age: Number
    heard: Any


class Acquaintances:
    def __init__(self, tuning: Tuning, dimensions: int) -> None:
        self._tuning, self._dimensions = tuning, dimensions
        self._known: dict[int, Acquaintance] = {}
        self._tidied_at = 0

    def meet(self, neighbour: Neighbour[Any], step: int) -> Acquaintance:
        if step - self._tidied_at > FORGET_AFTER:
            self._tidy(step)
        known = self._known.get(neighbour.key)
        if known is None:
            known = self._known[neighbour.key] = Acquaintance(self._tuning, self._dimensions)
        stranger = neighbour.heard & (step - known.heard_at > FORGET_AFTER)
        if any_lane(stranger):
            known.near.forget(stranger)
            known.far.forget(stranger)
            known.since = where(stranger, step, known.since)
        known.heard_at = where(neighbour.heard, step, known.heard_at)
        return known

    def forget_far(self, lanes: Any) -> None:
        for known in self._known.values():
            known.far.forget(lanes)

    def _tidy(self, step: int) -> None:
        """This only frees memory: ``meet`` would wipe these records anyway."""
        self._tidied_at = step
        self._known = {
            key: known
            for key, known in self._known.items()
            if any_lane(step - known.heard_at <= FORGET_AFTER)
        }
