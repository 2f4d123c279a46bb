"""Runs a rule that fuses predictions: it needs one from its robot, or failing that, news of one."""

import math
from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any

from dome_agents.fusion.base import Fused, Rule
from dome_agents.lanes import any_lane, negated, where
from dome_agents.mission import Neighbour
from dome_agents.predictors.base import Prediction
from dome_agents.sensing.onboard import Onboard
from dome_agents.tracking.relay import Relay
from dome_agents.tracking.rule_groups import RuleGroups
from dome_bus.settings.briefing import Briefing
from dome_bus.wire.tick import Lie, Tick, Truth

OLDEST_NEWS = 10
"""Steps: the age of the oldest share that a blind robot takes news from."""

_STALENESS = attrgetter("staleness")


class FusionOfPredictions:
    def __init__(self, briefing: Briefing, make_rule: Callable[[], Rule[Any]], onboard: Onboard):
        self._rule, self._onboard = RuleGroups(make_rule), onboard
        self._relay = Relay(briefing, is_last_resort=not self._rule.first.cooperates)
        self.Share = self._rule.first.Share
        self.local: Any = None
        self.fused: Fused | None = None
        self.is_sharing: Any = False
        self.is_predicting: Any = False

    @property
    def is_whole(self) -> bool:
        return self._relay.sees

    @property
    def has_local(self) -> Any:
        return self.is_sharing

    @property
    def has_learned(self) -> Any:
        return self.is_sharing

    @property
    def sight_age(self) -> Any:
        return self._onboard.age

    @property
    def news_age(self) -> Any:
        """Steps since the newest sighting behind the prediction, as far as the robot can tell."""
        return self._relay.staleness

    @property
    def staleness(self) -> Any:
        return self._relay.staleness

    @property
    def max_age(self) -> Any:
        """A robot that does not see makes use of late shares, even if its rule cannot."""
        wanted = self._rule.first.max_age
        if self._relay.sees:
            return wanted
        return where(self._relay.staleness > 0, max(wanted, OLDEST_NEWS), wanted)

    def share(self, tick: Tick, truth: Truth | None, own: Prediction | None) -> Any:
        rule, relay, step = self._rule, self._relay, tick.step
        self._step = step
        if truth and rule.first.follows_truth:
            relay.note(truth)
        was_sharing, has_expired = self.is_sharing, relay.has_expired(step)
        basis, self.is_sharing = relay.choose(step, own, self._onboard)
        if has_expired is not False or not relay.sees:
            self._forget_the_target(was_sharing & (has_expired | negated(self.is_sharing)))
        if truth:
            rule.learn(truth)
        if basis is None:
            self.local = None
            return None
        if rule.first.dates_sightings:
            rule.note_sighting(relay.sighted_at(step, self._onboard))
        self.local = rule.fuse_locally(step, basis, self.is_sharing)
        return self._falsified(tick.lie) if tick.lie else self.local

    def fuse(self, neighbours: Sequence[Neighbour[Any]]) -> None:
        self.fused = None if self.local is None else self._fuse_socially(neighbours)
        self.is_predicting = self.is_sharing
        if not self._relay.sees:
            self._listen(neighbours)

    def _forget_the_target(self, lanes: Any) -> None:
        """Most rules blend in their last prediction, however old it is."""
        self.is_predicting = self.is_predicting & negated(lanes)
        if any_lane(lanes) and not self._rule.first.survives_gaps:
            self._rule.start_afresh(lanes)

    def _falsified(self, lie: Lie) -> Any:
        share = where(lie.boast, self._rule.first.boast(self.local), self.local)
        return share._replace(next=share.next + lie.next, ahead=share.ahead + lie.ahead)

    def _fuse_socially(self, neighbours: Sequence[Neighbour[Any]]) -> Fused:
        """The rule is not given shares that are too old for it, or staler than its own."""
        if self._relay.sees and not any_lane(sum(map(_STALENESS, neighbours))):
            return self._rule.fuse_socially(neighbours)
        own_staleness, max_age = self._relay.staleness, self._rule.first.max_age
        marked = [
            Neighbour(key, share, age, heard & (age <= max_age) & (stale <= own_staleness), stale)
            for key, share, age, heard, stale in neighbours
        ]
        fused = self._rule.fuse_socially([one for one in marked if one.heard is not False])
        if fused.weights is None:
            return fused
        given = iter(fused.weights)
        weights = [next(given), *(0.0 if one.heard is False else next(given) for one in marked)]
        return fused._replace(weights=weights)

    def _listen(self, neighbours: Sequence[Neighbour[Any]]) -> None:
        """News is kept for the next step. A robot that has nothing else goes by it at once."""
        fused, trust = self.fused, [1.0] * len(neighbours)
        if fused and fused.weights:
            trust = where(self.is_sharing, list(fused.weights[1:]), trust)
        heard, is_news = self._relay.listen(self._step, neighbours, trust)
        if any_lane(negated(self.is_sharing)) and (fused or any_lane(is_news)):
            blanks = fused and fused.weights and [math.nan] * len(fused.weights)
            second_hand = Fused(heard.next, heard.ahead, blanks or None)
            self.fused = where(self.is_sharing, fused or second_hand, second_hand)
            self.is_predicting = self.is_sharing | is_news
