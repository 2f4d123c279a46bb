"""``fusion.hold``: a robot that has lost the target goes on giving its last prediction."""

from collections.abc import Sequence
from typing import Any

from dome_agents.fusion.base import Fused
from dome_agents.mission import Neighbour
from dome_agents.predictors.base import Prediction
from dome_agents.tracking.of_predictions import FusionOfPredictions
from dome_agents.tracking.of_sightings import FusionOfSightings
from dome_bus.settings.briefing import Briefing
from dome_bus.wire.tick import Tick, Truth


class Holding:
    """Stands in front of either kind of fusion, for a single robot.

    While the target is lost and nothing new comes, the rule is not called, as in a pause.
    """

    is_whole, has_local, has_learned = False, True, True
    """Whatever it has is given."""

    def __init__(self, briefing: Briefing, fusion: FusionOfPredictions | FusionOfSightings) -> None:
        self._fusion, self._pace = fusion, briefing.scale * briefing.dt
        self.Share = fusion.Share
        self.local: Any = None
        self.fused: Fused | None = None
        self.is_predicting = False
        self._last: tuple[int, Fused] | None = None
        self._heard: set[tuple[int, int]] = set()
        self._is_resting, self._called_at = False, 0
        self._note_state()

    @property
    def news_age(self) -> Any:
        return self._fusion.news_age + self._tick.step - self._called_at

    @property
    def sight_age(self) -> Any:
        return self._sight_age + self._tick.step - self._called_at

    def share(self, tick: Tick, truth: Truth | None, own: Prediction | None) -> Any:
        self._tick, is_idle = tick, not (self.is_sharing or self._fusion.is_predicting)
        self._is_resting = is_idle and not (tick.sightings or truth or own)
        return None if self._is_resting else self._share(truth, own)

    def fuse(self, neighbours: Sequence[Neighbour[Any]]) -> None:
        fusion, step = self._fusion, self._tick.step
        if neighbours:
            earlier, self._heard = self._heard, {(one.key, step - one.age) for one in neighbours}
            if self._is_resting and not self._heard <= earlier:
                self._is_resting = False
                self._share(None, None)
        if not self._is_resting:
            fusion.fuse(neighbours)
            if fusion.is_predicting and fusion.fused:
                self.fused, self.is_predicting = fusion.fused, True
                self._last = step, fusion.fused
                return
        if self._last:
            made_at, held = self._last
            radius = held.radius + self._pace * (step - made_at)
            self.fused = Fused(held.ahead, held.ahead, radius=radius)

    def _share(self, truth: Truth | None, own: Prediction | None) -> Any:
        share = self._fusion.share(self._tick, truth, own)
        self._called_at = self._tick.step
        self._note_state()
        return share

    def _note_state(self) -> None:
        """What the tracker reads of a fusion. None of it changes while the rule rests."""
        fusion = self._fusion
        self.local, self.is_sharing = fusion.local or self.local, fusion.is_sharing
        self.staleness, self.max_age = fusion.staleness, fusion.max_age
        self._sight_age = fusion.sight_age
