"""Runs a rule that fuses sightings. It is called in every step, and keeps its own track."""

from collections.abc import Sequence
from typing import Any

from dome_agents.fusion.base import Fused, Observation, SightingRule
from dome_agents.lanes import NEVER, maximum, where
from dome_agents.mission import Neighbour
from dome_agents.predictors.base import Prediction
from dome_agents.sensing.onboard import Onboard, recent_steps
from dome_bus.settings.briefing import Briefing
from dome_bus.wire.tick import Tick, Truth


class FusionOfSightings:
    """There is no local phase, so the local prediction is the robot's own predictor's."""

    is_whole = False
    staleness = 0

    def __init__(self, briefing: Briefing, rule: SightingRule[Any], onboard: Onboard) -> None:
        self._rule, self._onboard = rule, onboard
        self._recent = recent_steps(briefing.dt)
        self._sighted_at: Any = NEVER
        self.Share, self.max_age = rule.Share, rule.max_age
        self.sight_age: Any = -NEVER
        self.local: Any = None
        self.fused: Fused | None = None
        self.is_sharing: Any = False
        self.is_predicting: Any = False

    @property
    def news_age(self) -> Any:
        return self._rule.news_age

    @property
    def has_local(self) -> Any:
        return self._onboard.is_valid

    @property
    def has_learned(self) -> Any:
        return self.is_predicting

    def share(self, tick: Tick, truth: Truth | None, own: Prediction | None) -> Any:
        sightings, self.local = tick.sightings or (), own
        for one in sightings:
            if one.robot is None:
                sighted_at = where(one.seen, round(one.step), NEVER)
                self._sighted_at = maximum(self._sighted_at, sighted_at)
        self.sight_age = tick.step - self._sighted_at
        is_recent = self._onboard.age <= self._recent
        observation = Observation(tick.step, sightings, truth, own, is_recent)
        share = self._rule.observe(observation)
        self.is_sharing = share is not None and self._rule.is_sharing
        return self._rule.falsify(share, tick.lie) if share and tick.lie else share

    def fuse(self, neighbours: Sequence[Neighbour[Any]]) -> None:
        self.fused = self._rule.fuse(neighbours)
        self.is_predicting = self.fused is not None and self._rule.is_predicting
