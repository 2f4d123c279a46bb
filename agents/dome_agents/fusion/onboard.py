"""No fusion: the reference for what a robot achieves alone."""

from collections.abc import Sequence
from typing import NamedTuple

from dome_agents.fusion.base import Fused, Rule
from dome_agents.mission import Neighbour
from dome_agents.predictors.base import Prediction
from dome_bus.vectors import Vec


class PlainShare(NamedTuple):
    next: Vec
    ahead: Vec


class OnboardOnly(Rule[PlainShare]):
    Share = PlainShare
    stackable = True
    cooperates = False

    def fuse_locally(self, step: int, onboard: Prediction) -> PlainShare:
        self._own = PlainShare(onboard.next, onboard.ahead)
        return self._own

    def fuse_socially(self, neighbours: Sequence[Neighbour[PlainShare]]) -> Fused:
        return Fused(*self._own, [1.0] + [0.0] * len(neighbours), 1.0)
