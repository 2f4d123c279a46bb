"""The tracking mission on one robot: predict, learn, fuse, share, fuse again, and steer.

On a stack, whether there is a prediction may differ from lane to lane. The flags ``is_sharing``
and ``is_predicting`` are then masks, and the numbers in the other lanes have no meaning.
"""

import math
from collections.abc import Sequence
from functools import partial
from operator import attrgetter
from typing import Any

from dome_agents.fusion import RULES
from dome_agents.fusion.base import Fused
from dome_agents.lanes import any_lane, negated, where
from dome_agents.mission import Neighbour
from dome_agents.motion.bodies import BODIES, Body
from dome_agents.motion.drive import Drive
from dome_agents.plugins import GuardedBody, GuardedPredictor, GuardedRule, Plugins, build
from dome_agents.predictors import PREDICTORS
from dome_agents.predictors.base import NoPredictor, Prediction
from dome_agents.sensing.background import BackgroundOnboard
from dome_agents.sensing.onboard import Answer, Onboard
from dome_agents.telemetry import Row
from dome_agents.tracking.relay import Relay
from dome_agents.tracking.rule_groups import RuleGroups
from dome_bus.errors import RunFailed
from dome_bus.settings.briefing import Briefing
from dome_bus.settings.tracking import DRIFT
from dome_bus.vectors import Pose, Vec
from dome_bus.wire.messages import MAX_MAGNITUDE
from dome_bus.wire.tick import POSITION, PREDICTION, Lie, Tick, TickReader

OLDEST_NEWS = 10
"""Steps: the age of the oldest share that a blind robot takes news from."""

_STALENESS = attrgetter("staleness")
_PREDICTIONS = [
    f"{source}_{reach}" for source in ("onboard", "local", "social") for reach in ("next", "ahead")
]


def tracker_columns(dimensions: int) -> Sequence[str]:
    axes = "xyz"[:dimensions]
    predictions = [f"{name}_{axis}" for name in _PREDICTIONS for axis in axes]
    return (*axes, "heading", *predictions, "radius", "onboard_weight", "own_weight", "onboard_age")


class Tracker:
    """Without a body it only predicts, which is enough where nothing depends on the poses."""

    list_columns: Sequence[str] = ("weights",)

    def __init__(
        self,
        briefing: Briefing,
        plugins: Plugins,
        onboard: Onboard,
        body: Body | None,
        stacked: bool = False,
    ) -> None:
        fusion = briefing.fusion
        self._method, self._stacked = fusion.method, stacked
        self._rule = RuleGroups(
            partial(
                build, fusion.method, fusion.options, RULES, GuardedRule, briefing, plugins, stacked
            )
        )
        self.Share = self._rule.first.Share
        self.columns = tracker_columns(briefing.dimensions)
        kind = PREDICTION if briefing.predictor == DRIFT else POSITION
        self.reader = TickReader(briefing, kind, briefing.sensor_noise**2)
        self.onboard = onboard
        self.relay = Relay(briefing, is_last_resort=not self._rule.first.cooperates)
        self.drive = Drive(briefing, body) if body else None
        self.fused: Fused | None = None
        self.is_sharing: Any = False
        self.is_predicting: Any = False
        self._start = Pose.of(briefing.pose)
        self._blank = Prediction(*[Vec([math.nan] * briefing.dimensions)] * 2)
        self._newest_truth = -1

    @property
    def pose(self) -> Pose:
        return self.drive.next_pose if self.drive else self._start

    @property
    def staleness(self) -> Any:
        return self.relay.staleness

    @property
    def max_age(self) -> Any:
        """A robot that does not see makes use of late shares, even if its rule cannot."""
        wanted = self._rule.first.max_age
        if self.relay.sees:
            return wanted
        return where(self.relay.staleness > 0, max(wanted, OLDEST_NEWS), wanted)

    @property
    def timed_answer(self) -> Answer | None:
        return self.onboard.timed_answer

    def sense(self, tick: Tick) -> Any:
        self._tick = tick
        if self.drive:
            self.drive.open_step(tick.pose)
        truth = tick.truth if tick.truth and tick.truth.step > self._newest_truth else None
        if truth and self._rule.first.follows_truth:
            self.relay.note(truth)
        was_sharing, has_expired = self.is_sharing, self.relay.has_expired(tick.step)
        self._own = self.onboard.at(tick.step, tick.sightings)
        basis, self.is_sharing = self.relay.choose(tick.step, self._own, self.onboard)
        if has_expired is not False or not self.relay.sees:
            self._forget_the_target(was_sharing & (has_expired | negated(self.is_sharing)))
        if truth:
            self._newest_truth = truth.step
            self._rule.learn(truth)
        if basis is None:
            self._share = None
            return None
        self._share = self._rule.fuse_locally(tick.step, basis, self.is_sharing)
        return self._falsified(tick.lie) if tick.lie else self._share

    def act(self, neighbours: Sequence[Neighbour[Any]]) -> Row:
        earlier, had_predicted = self.fused, self.is_predicting
        self.fused = None if self._share is None else self._fuse_socially(neighbours)
        self.is_predicting = self.is_sharing
        if not self.relay.sees:
            self._listen(neighbours)
        if self.fused and not self._stacked:
            self._require_finite(self.fused)
        if self.drive:
            self._steer(self.drive, earlier, had_predicted)
        return self._row(len(neighbours))

    def _forget_the_target(self, lanes: Any) -> None:
        """Most rules blend in their last prediction, however old it is."""
        self.is_predicting = self.is_predicting & negated(lanes)
        if any_lane(lanes) and not self._rule.first.survives_gaps:
            self._rule.start_afresh(lanes)

    def _falsified(self, lie: Lie) -> Any:
        share = where(lie.boast, self._rule.first.boast(self._share), self._share)
        return share._replace(next=share.next + lie.next, ahead=share.ahead + lie.ahead)

    def _fuse_socially(self, neighbours: Sequence[Neighbour[Any]]) -> Fused:
        """The rule is not given shares that are too old for it, or staler than its own."""
        if self.relay.sees and not any_lane(sum(map(_STALENESS, neighbours))):
            return self._rule.fuse_socially(neighbours)
        own_staleness, max_age = self.relay.staleness, self._rule.first.max_age
        marked = [
            one._replace(heard=one.heard & (one.age <= max_age) & (one.staleness <= own_staleness))
            for one in neighbours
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
        heard, is_news = self.relay.listen(self._tick.step, neighbours, trust)
        if any_lane(negated(self.is_sharing)) and (fused or any_lane(is_news)):
            blanks = fused and fused.weights and [math.nan] * len(fused.weights)
            second_hand = Fused(heard.next, heard.ahead, blanks or None)
            self.fused = where(self.is_sharing, fused or second_hand, second_hand)
            self.is_predicting = self.is_sharing | is_news

    def _require_finite(self, fused: Fused) -> None:
        if not math.hypot(*fused.next, *fused.ahead) < MAX_MAGNITUDE:
            raise RunFailed(f"the fusion rule {self._method}, or a predictor, gave NaN or infinity")

    def _steer(self, drive: Drive, earlier: Fused | None, had_predicted: Any) -> None:
        fused, truth = self.fused, self._tick.truth
        if fused is None:
            drive.stand_still()
        else:
            # Where the target is now: as the robot was just told, or as it last predicted.
            if truth and truth.step == self._tick.step:
                target = truth.position
            else:
                target = where(had_predicted, (earlier or fused).next, fused.next)
            drive.steer(target, fused, self._tick.nearest, self.is_predicting)
        drive.close_step(self.onboard.age)

    def _row(self, neighbours: int) -> Row:
        """The step's telemetry, with NaN for what the robot does not have."""
        blank, onboard = self._blank, self.onboard
        own, local = self._own or blank, self._share or blank
        fused = self.fused or Fused(blank.next, blank.ahead)
        pose = self.drive.pose if self.drive else self._start
        weights = fused.weights or [math.nan] * (neighbours + 1)
        learned = fused.radius, fused.onboard_weight, weights[0]
        if self.relay.sees:
            predictions = (
                *own.next,
                *own.ahead,
                *local.next,
                *local.ahead,
                *fused.next,
                *fused.ahead,
            )
            values = *pose.position, pose.heading, *predictions, *learned, onboard.age
            return Row(values, (weights[1:],))
        values = (
            *pose.numbers,
            *_blanked((*own.next, *own.ahead), onboard.is_valid),
            *_blanked((*local.next, *local.ahead), self.is_sharing),
            *_blanked((*fused.next, *fused.ahead), self.is_predicting),
            *_blanked(learned, self.is_sharing),
            *_blanked([onboard.age], onboard.is_valid),
        )
        return Row(values, (_blanked(weights[1:], self.is_sharing),))


def _blanked(numbers: Sequence[Any], kept: Any) -> Sequence[Any]:
    return [where(kept, number, math.nan) for number in numbers]


def build_body(briefing: Briefing, plugins: Plugins, stacked: bool = False) -> Body:
    name, options = briefing.control.body, briefing.control.options
    body: Body = build(name, options, BODIES, GuardedBody, briefing, plugins, stacked)
    return body


def build_tracker(
    briefing: Briefing, plugins: Plugins, body: Body | None = None, predicts: bool = True
) -> Tracker:
    """With this body, or the briefing's. Unless it ``predicts``, it must be given predictions."""
    name, options = briefing.predictor, briefing.predictor_options
    onboard = Onboard(briefing, NoPredictor(briefing))
    if predicts:
        predictor = build(name, options, PREDICTORS, GuardedPredictor, briefing, plugins)
        may_be_slow = briefing.clock == "realtime" and name not in PREDICTORS
        onboard = (BackgroundOnboard if may_be_slow else Onboard)(briefing, predictor)
    return Tracker(briefing, plugins, onboard, body or build_body(briefing, plugins))
