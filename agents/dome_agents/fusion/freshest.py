"""The simplest way to cooperate: go by whoever saw the target last."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from dome_agents.fusion.base import Fused, Rule
from dome_agents.lanes import where
from dome_agents.mission import Neighbour
from dome_agents.predictors.base import Prediction
from dome_agents.sensing.onboard import coasted
from dome_bus.vectors import Number, Vec


class DatedShare(NamedTuple):
    next: Vec
    ahead: Vec
    sighted_at: Number
    """The step of the sighting that it rests on."""


class Freshest(Rule[DatedShare]):
    """What it takes up it passes on. A tie goes to its own prediction, then to the lowest index."""

    Share = DatedShare
    stackable = True
    max_age = 10
    dates_sightings = True
    _kept: tuple[int, DatedShare] | None = None

    def note_sighting(self, step: Any) -> None:
        self._sighted_at = step

    def fuse_locally(self, step: int, onboard: Prediction) -> DatedShare:
        self._step, self._is_own = step, True
        self._local = DatedShare(onboard.next, onboard.ahead, self._sighted_at)
        if self._kept:
            kept_at, kept = self._kept
            self._is_own = self._sighted_at >= kept.sighted_at
            self._local = where(self._is_own, self._local, self._moved_on(kept, step - kept_at))
        return self._local

    def fuse_socially(self, neighbours: Sequence[Neighbour[DatedShare]]) -> Fused:
        best, chosen = self._local, 0
        for place, one in enumerate(neighbours, 1):
            is_newer = one.heard & (one.share.sighted_at > best.sighted_at)
            best = where(is_newer, self._moved_on(one.share, one.age), best)
            chosen = where(is_newer, place, chosen)
        self._kept = self._step, best
        weights = [1.0 * (chosen == place) for place in range(len(neighbours) + 1)]
        return Fused(best.next, best.ahead, weights, 1.0 * self._is_own)

    def boast(self, share: DatedShare) -> DatedShare:
        return share._replace(sighted_at=self._step)

    def _moved_on(self, share: DatedShare, steps: Any) -> DatedShare:
        next_, ahead, *_ = coasted(Prediction(*share[:2]), steps, self.briefing.horizon)
        return DatedShare(next_, ahead, share.sighted_at)
