"""The DOME paper's Greedy-Local baseline (A.3.2)."""

from collections.abc import Sequence
from typing import NamedTuple

from dome_agents.fusion.base import Fused, History, Rule, loss
from dome_agents.lanes import where
from dome_agents.mission import Neighbour
from dome_agents.predictors.base import Prediction
from dome_bus.settings.briefing import Briefing
from dome_bus.vectors import Number, Vec
from dome_bus.wire.tick import Truth


class GreedyShare(NamedTuple):
    next: Vec
    ahead: Vec
    total_loss: Number
    """L^A: the onboard predictor's one-step loss, summed over the run so far."""


class Greedy(Rule[GreedyShare]):
    """Takes the onboard prediction with the least loss. A tie goes to its own, then by index."""

    Share = GreedyShare
    stackable = True

    def __init__(self, briefing: Briefing) -> None:
        self._loss_scale = briefing.fusion.loss_scale
        self._predicted = History[Vec]()
        self._total_loss: Number = 0.0

    def learn(self, truth: Truth) -> None:
        if (predicted := self._predicted.take(truth.step)) is not None:
            self._total_loss = self._total_loss + loss(predicted, truth.position, self._loss_scale)

    def fuse_locally(self, step: int, onboard: Prediction) -> GreedyShare:
        self._predicted.keep(step + 1, onboard.next)
        self._own = GreedyShare(onboard.next, onboard.ahead, self._total_loss)
        return self._own

    def fuse_socially(self, neighbours: Sequence[Neighbour[GreedyShare]]) -> Fused:
        best, chosen = self._own, 0
        for place, neighbour in enumerate(neighbours, 1):
            better = neighbour.heard & (neighbour.share.total_loss < best.total_loss)
            best, chosen = where(better, (neighbour.share, place), (best, chosen))
        weights = [1.0 * (chosen == place) for place in range(len(neighbours) + 1)]
        return Fused(best.next, best.ahead, weights, 1.0)

    def boast(self, share: GreedyShare) -> GreedyShare:
        return share._replace(total_loss=0.0)
