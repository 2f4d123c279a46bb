"""The DOME paper's baselines that give every neighbour the same weight (A.3.2)."""

from collections.abc import Sequence

from dome_agents.fusion.base import Fused, History, Rule
from dome_agents.fusion.onboard import PlainShare
from dome_agents.fusion.simplex import equal_weights, weighted_sum
from dome_agents.mission import Neighbour
from dome_agents.predictors.base import Prediction
from dome_bus.errors import BadInput
from dome_bus.settings.briefing import Briefing
from dome_bus.vectors import Vec
from dome_bus.wire.tick import Truth


def _average(own: PlainShare, neighbours: Sequence[Neighbour[PlainShare]]) -> Fused:
    weights = equal_weights([True, *(neighbour.heard for neighbour in neighbours)])
    nexts, aheads = zip(own, *(neighbour.share for neighbour in neighbours), strict=True)
    return Fused(weighted_sum(nexts, weights), weighted_sum(aheads, weights), weights)


class Acf(Rule[PlainShare]):
    """Averaging consensus fusion: DOME with every weight held at 1."""

    Share = PlainShare
    stackable = True
    _social: Fused | None = None

    def fuse_locally(self, step: int, onboard: Prediction) -> PlainShare:
        previous = self._social or onboard
        self._local = PlainShare(
            (onboard.next + previous.next) * 0.5, (onboard.ahead + previous.ahead) * 0.5
        )
        return self._local

    def fuse_socially(self, neighbours: Sequence[Neighbour[PlainShare]]) -> Fused:
        self._social = _average(self._local, neighbours)._replace(onboard_weight=0.5)
        return self._social


class Dmd(Rule[PlainShare]):
    """Distributed mirror descent (eqs. 38 to 40). ``rate`` is eta_m.

    A robot shares its own term of the sums: its last social prediction, moved towards the truth,
    plus the change in its onboard prediction. That is its onboard prediction plus an offset, and
    in this form a late truth is held against the onboard prediction made for that step.
    """

    Share = PlainShare
    stackable = True

    def __init__(self, briefing: Briefing, rate: float = 1.0) -> None:
        if not 0 < rate < 2:
            raise BadInput("rate must be above 0 and below 2, where the descent diverges")
        self._rate = float(rate)
        self._predicted = History[Vec]()
        self._offset = Vec([0.0] * briefing.dimensions)

    def learn(self, truth: Truth) -> None:
        if (predicted := self._predicted.take(truth.step)) is not None:
            self._offset += (truth.position - predicted - self._offset) * self._rate

    def fuse_locally(self, step: int, onboard: Prediction) -> PlainShare:
        self._onboard_next = onboard.next
        self._predicted.keep(step + 1, onboard.next)
        self._local = PlainShare(onboard.next + self._offset, onboard.ahead + self._offset)
        return self._local

    def fuse_socially(self, neighbours: Sequence[Neighbour[PlainShare]]) -> Fused:
        social = _average(self._local, neighbours)
        self._offset = social.next - self._onboard_next
        return social
