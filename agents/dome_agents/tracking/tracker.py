"""The tracking mission on one robot: predict, learn, fuse, share, fuse again, and steer."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

from dome_agents.fusion import RULES
from dome_agents.fusion.base import Fused, Rule
from dome_agents.lanes import any_lane, where
from dome_agents.mission import Lie, Neighbour, Row, Tick
from dome_agents.motion.bodies import BODIES, Body, Command, Pose
from dome_agents.motion.control import ControlLaw
from dome_agents.plugins import GuardedBody, GuardedPredictor, GuardedRule, Plugins, build
from dome_agents.predictors import PREDICTORS
from dome_agents.predictors.base import Prediction
from dome_agents.sensing.onboard import Onboard
from dome_agents.tracking.relay import Relay
from dome_bus.errors import RunFailed
from dome_bus.settings.briefing import Briefing
from dome_bus.vectors import Number, Vec
from dome_bus.wire.messages import MAX_MAGNITUDE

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
        onboard: Onboard,
        plugins: Plugins,
        stacked: bool = False,
        has_body: bool = True,
    ) -> None:
        fusion, control = briefing.fusion, briefing.control
        self._method, self._stacked = fusion.method, stacked
        make = partial(build, briefing=briefing, plugins=plugins, stacked=stacked)
        self._make_rule = partial(make, fusion.method, fusion.options, RULES, GuardedRule)
        self._rule: Rule[Any] = self._make_rule()
        body: Body | None = None
        if has_body:
            body = make(control.body, control.options, BODIES, GuardedBody)
        self.Share, self.max_age = self._rule.Share, self._rule.max_age
        self.columns = tracker_columns(briefing.dimensions)
        self.onboard = onboard
        self.fused: Fused | None = None
        self._relay = Relay(briefing, is_last_resort=not self._rule.cooperates)
        self._body = body
        # A plug-in body with real motors stops on a stale prediction, so it may ask for the age.
        self._tell_age = getattr(getattr(body, "inner", None), "note_prediction_age", None)
        self._control = ControlLaw(briefing)
        self._next_pose = Pose(Vec(briefing.pose[:-1]), briefing.pose[-1])
        self._still = self._command = Command(Vec([0.0] * briefing.dimensions), 0.0)
        self._blank = Prediction(*[Vec([math.nan] * briefing.dimensions)] * 2)
        self._share: Any = None
        self._newest_truth = -1

    @property
    def pose(self) -> Sequence[Number]:
        return (*self._next_pose.position, self._next_pose.heading)

    @property
    def command(self) -> Command:
        return self._command

    @property
    def staleness(self) -> Any:
        return self._relay.staleness

    def place(self, pose: Pose) -> None:
        """A real robot is told its pose before each step."""
        self._next_pose = pose

    def sense(self, tick: Tick) -> Any:
        self._tick, self._pose = tick, self._next_pose
        if self._body:
            self._next_pose = self._body.move(self._pose, self._command)
        if self._share is not None and self._relay.has_expired(tick.step):
            self._forget_the_target()
        if tick.truth and tick.truth.step > self._newest_truth:
            self._newest_truth = tick.truth.step
            self._rule.learn(tick.truth)
            if self._rule.follows_truth:
                self._relay.note(tick.truth)
        self._own = self.onboard.at(tick.step, tick.reading)
        basis = self._relay.choose(tick.step, self._own, self.onboard.age)
        if basis is None:
            return None
        self._share = self._rule.fuse_locally(tick.step, basis)
        return self._falsified(tick.lie) if tick.lie else self._share

    def act(self, neighbours: Sequence[Neighbour[Any]]) -> Row:
        earlier, pose = self.fused, self._pose
        self.fused = None if self._share is None else self._fuse_socially(neighbours)
        trust = self.fused.weights[1:] if self.fused and self.fused.weights else None
        if heard := self._relay.listen(self._tick.step, neighbours, trust):
            self.fused = Fused(heard.next, heard.ahead)
        if self.fused and not self._stacked:
            self._require_finite(self.fused)
        if self._body:
            self._steer(earlier)

        own, local = self._own or self._blank, self._share or self._blank
        fused = self.fused or Fused(*self._blank[:2])
        values = (
            *pose.position, pose.heading,
            *own.next, *own.ahead,
            *local.next, *local.ahead,
            *fused.next, *fused.ahead,
            fused.radius, fused.onboard_weight,
            fused.weights[0] if fused.weights else math.nan,
            math.nan if self._own is None else self.onboard.age,
        )  # fmt: skip
        return Row(values, (trust or [math.nan] * len(neighbours),))

    def _forget_the_target(self) -> None:
        """Most rules blend in their last prediction, however old it is."""
        self._share = self.fused = None
        if not self._rule.survives_gaps:
            self._rule = self._make_rule()

    def _fuse_socially(self, neighbours: Sequence[Neighbour[Any]]) -> Fused:
        """The rule is not given shares that are staler than its own. They weigh nothing."""
        if not any(any_lane(one.staleness) for one in neighbours):
            return self._rule.fuse_socially(neighbours)
        marked = [one._replace(heard=self._relay.wanted(one)) for one in neighbours]
        fused = self._rule.fuse_socially([one for one in marked if one.heard is not False])
        if fused.weights is None:
            return fused
        given = iter(fused.weights)
        weights = [next(given), *(0.0 if one.heard is False else next(given) for one in marked)]
        return fused._replace(weights=weights)

    def _require_finite(self, fused: Fused) -> None:
        if not math.hypot(*fused.next, *fused.ahead) < MAX_MAGNITUDE:
            raise RunFailed(f"the fusion rule {self._method}, or a predictor, gave NaN or infinity")

    def _steer(self, earlier: Fused | None) -> None:
        fused, tick = self.fused, self._tick
        self._command = self._still
        if fused:
            fresh = tick.truth if tick.truth and tick.truth.step == tick.step else None
            target = fresh.position if fresh else (earlier or fused).next
            self._command = self._control.steer(self._pose, target, fused, tick.nearest)
        if self._tell_age:
            self._tell_age(self.onboard.age)

    def _falsified(self, lie: Lie) -> Any:
        share = where(lie.boast, self._rule.boast(self._share), self._share)
        return share._replace(next=share.next + lie.next, ahead=share.ahead + lie.ahead)


def build_tracker(briefing: Briefing, plugins: Plugins) -> Tracker:
    name = briefing.predictor
    predictor = build(
        name, briefing.predictor_options, PREDICTORS, GuardedPredictor, briefing, plugins
    )
    onboard = Onboard
    if briefing.clock == "realtime" and name not in PREDICTORS:
        from dome_agents.sensing.background import BackgroundOnboard as onboard
    return Tracker(briefing, onboard(briefing, predictor), plugins)
