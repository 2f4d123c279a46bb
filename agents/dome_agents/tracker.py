"""The tracking mission on one robot: predict, learn, fuse, share, fuse again, and steer."""

import math
from collections.abc import Sequence
from typing import Any

from dome_agents.bodies import BODIES, Body, Command, Pose
from dome_agents.control import ControlLaw
from dome_agents.fusion import RULES
from dome_agents.fusion.base import Fused, Rule
from dome_agents.lanes import where
from dome_agents.mission import Lie, Neighbour, Row, Tick
from dome_agents.plugins import GuardedBody, GuardedPredictor, GuardedRule, Plugins, build
from dome_agents.predictors import PREDICTORS
from dome_agents.predictors.onboard import Onboard
from dome_bus.settings.briefing import Briefing
from dome_bus.vectors import Number, Vec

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

    def __init__(self, briefing: Briefing, onboard: Onboard, rule: Rule[Any], body: Body | None):
        self.Share, self.max_age = rule.Share, rule.max_age
        self.columns = tracker_columns(briefing.dimensions)
        self.onboard = onboard
        self.fused: Fused | None = None
        self._rule = rule
        self._body = body
        # A plug-in body with real motors stops on a stale prediction, so it may ask for the age.
        self._tell_age = getattr(getattr(body, "inner", None), "note_prediction_age", None)
        self._control = ControlLaw(briefing)
        self._next_pose = Pose(Vec(briefing.pose[:-1]), briefing.pose[-1])
        self._command = Command(Vec([0.0] * briefing.dimensions), 0.0)
        self._newest_truth = -1

    @property
    def pose(self) -> Sequence[Number]:
        return (*self._next_pose.position, self._next_pose.heading)

    @property
    def command(self) -> Command:
        return self._command

    def place(self, pose: Pose) -> None:
        """A real robot is told its pose before each step."""
        self._next_pose = pose

    def sense(self, tick: Tick) -> Any:
        self._tick, self._pose = tick, self._next_pose
        if self._body:
            self._next_pose = self._body.move(self._pose, self._command)
        if tick.truth and tick.truth.step > self._newest_truth:
            self._newest_truth = tick.truth.step
            self._rule.learn(tick.truth)
        self._prediction = self.onboard.at(tick.step, tick.reading)
        if self._prediction is None:
            return None
        self._share = self._rule.fuse_locally(tick.step, self._prediction)
        return self._falsified(tick.lie) if tick.lie else self._share

    def act(self, neighbours: Sequence[Neighbour[Any]]) -> Row:
        pose, onboard, tick = self._pose, self._prediction, self._tick
        if onboard is None:
            blanks = [math.nan] * (len(self.columns) - len(pose.position) - 1)
            return Row((*pose.position, pose.heading, *blanks), ([math.nan] * len(neighbours),))

        earlier, fused = self.fused, self._rule.fuse_socially(neighbours)
        self.fused = fused
        if self._body:
            fresh = tick.truth if tick.truth and tick.truth.step == tick.step else None
            target = fresh.position if fresh else (earlier or fused).next
            self._command = self._control.steer(pose, target, fused, tick.nearest)
            if self._tell_age:
                self._tell_age(self.onboard.age)

        weights = fused.weights or [math.nan] * (len(neighbours) + 1)
        local = self._share
        values = (
            *pose.position, pose.heading,
            *onboard.next, *onboard.ahead,
            *local.next, *local.ahead,
            *fused.next, *fused.ahead,
            fused.radius, fused.onboard_weight, weights[0], self.onboard.age,
        )  # fmt: skip
        return Row(values, (weights[1:],))

    def _falsified(self, lie: Lie) -> Any:
        share = where(lie.boast, self._rule.boast(self._share), self._share)
        return share._replace(next=share.next + lie.next, ahead=share.ahead + lie.ahead)


def build_tracker(briefing: Briefing, plugins: Plugins) -> Tracker:
    name, fusion, control = briefing.predictor, briefing.fusion, briefing.control
    predictor = build(
        name, briefing.predictor_options, PREDICTORS, GuardedPredictor, briefing, plugins
    )
    onboard = Onboard
    if briefing.clock == "realtime" and name not in PREDICTORS:
        from dome_agents.predictors.background import BackgroundOnboard as onboard
    return Tracker(
        briefing,
        onboard(briefing, predictor),
        build(fusion.method, fusion.options, RULES, GuardedRule, briefing, plugins),
        build(control.body, control.options, BODIES, GuardedBody, briefing, plugins),
    )
