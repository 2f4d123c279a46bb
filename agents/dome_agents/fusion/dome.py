"""Algorithm 1 of "DOME: Distributed Online Learning based Multi-Estimate Fusion for Cooperative
Predictive Target Tracking Using a Robotic Swarm". Comments give its line numbers.

Weights are kept as logarithms. They cannot underflow, which is all that Algorithm 2 is for.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from dome_agents.fusion.base import Fused, History, Rule, loss
from dome_agents.lanes import add_scaled, blend, exp, maximum, minimum, where
from dome_agents.mission import Neighbour
from dome_agents.predictors.base import Prediction
from dome_bus.settings.briefing import Briefing
from dome_bus.vectors import Number, Vec
from dome_bus.wire.tick import Truth

_LARGEST_EXPONENT = 700.0


class DomeShare(NamedTuple):
    next: Vec
    ahead: Vec
    log_weight: Number
    """The logarithm of w-hat_ii."""


class Dome(Rule[DomeShare]):
    Share = DomeShare
    stackable = True

    def __init__(self, briefing: Briefing) -> None:
        self.settings = briefing.fusion
        self._predicted = History[tuple[Vec, Vec, Vec]]()
        self._social: Fused | None = None
        self._epoch = 0
        self._reset()

    def _reset(self) -> None:
        self._log_odds: Number = 0.0
        """log(alpha-hat' / alpha-hat): the previous social prediction against the onboard one."""
        self._log_weight: Number = 0.0

    def learn(self, truth: Truth) -> None:
        predicted = self._predicted.take(truth.step)  # 2
        if predicted is None:
            return
        onboard, previous, local = predicted
        settings, seen, scale = self.settings, truth.position, self.settings.loss_scale
        regret = loss(onboard, seen, scale) - loss(previous, seen, scale)
        self._log_odds = self._log_odds + settings.local_rate * regret  # 3, 4
        if settings.social == "learned":
            local_loss = loss(local, seen, scale)
            self._log_weight = self._log_weight - settings.social_rate * local_loss  # 5

    def fuse_locally(self, step: int, onboard: Prediction) -> DomeShare:
        settings = self.settings
        if settings.reset_every and step // settings.reset_every != self._epoch:  # 7
            self._epoch = step // settings.reset_every
            self._reset()
        alpha = settings.onboard_weight
        if alpha is None:
            alpha = 1.0 / (1.0 + exp(minimum(self._log_odds, _LARGEST_EXPONENT)))  # 8
        previous, rest = self._social or onboard, 1.0 - alpha
        self._alpha = alpha
        self._local = DomeShare(
            blend(onboard.next, alpha, previous.next, rest),  # 9
            blend(onboard.ahead, alpha, previous.ahead, rest),  # 10
            self._log_weight,
        )
        self._predicted.keep(step + 1, (onboard.next, previous.next, self._local.next))
        return self._local  # 11

    def fuse_socially(self, neighbours: Sequence[Neighbour[DomeShare]]) -> Fused:
        own, listening = self._local, self.settings.social != "none"
        best, claims = own.log_weight, []
        for neighbour in neighbours:  # 12
            claims.append(where(neighbour.heard & listening, neighbour.share.log_weight, -math.inf))
            best = maximum(best, claims[-1])

        total = exp(own.log_weight - best)
        weights, next_, ahead = [total], own.next * total, own.ahead * total
        for neighbour, claim in zip(neighbours, claims, strict=True):
            weights.append(exp(claim - best))
            total = total + weights[-1]
            next_ = add_scaled(next_, neighbour.share.next, weights[-1])  # 14
            ahead = add_scaled(ahead, neighbour.share.ahead, weights[-1])  # 15
        part = 1.0 / total  # 13
        self._social = Fused(next_ * part, ahead * part, [w * part for w in weights], self._alpha)
        return self._social

    def boast(self, share: DomeShare) -> DomeShare:
        return share._replace(log_weight=0.0)
