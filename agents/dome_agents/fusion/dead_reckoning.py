"""Dead reckoning: the reference for what the truth broadcast gives with no swarm at all."""

from collections.abc import Sequence

from dome_agents.fusion.base import Fused, Rule
from dome_agents.fusion.onboard import PlainShare
from dome_agents.fusion.turn_bank import TurnBank
from dome_agents.mission import Neighbour
from dome_agents.predictors.base import Prediction
from dome_bus.settings.briefing import Briefing
from dome_bus.wire.tick import Truth


class DeadReckoning(Rule[PlainShare]):
    """Before the first truth, and in a long silence, it gives the onboard prediction."""

    Share = PlainShare
    stackable = True
    survives_gaps = True
    follows_truth = True

    def __init__(self, briefing: Briefing) -> None:
        self._briefing = briefing
        self._bank: TurnBank | None = None

    def learn(self, truth: Truth) -> None:
        if self._bank:
            self._bank.update(truth)
        else:
            self._bank = TurnBank(self._briefing, truth)

    def fuse_locally(self, step: int, onboard: Prediction) -> PlainShare:
        self._reckoned = self._bank.forecast(step) if self._bank else None
        self._own = PlainShare(*(self._reckoned or onboard[:2]))
        return self._own

    def fuse_socially(self, neighbours: Sequence[Neighbour[PlainShare]]) -> Fused:
        return Fused(*self._own, [1.0] + [0.0] * len(neighbours), 0.0 if self._reckoned else 1.0)
