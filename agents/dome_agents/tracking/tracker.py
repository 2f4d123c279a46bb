"""The tracking mission on one robot: predict, learn, fuse, share, fuse again, and steer.

On a stack, whether there is a prediction may differ from lane to lane. Flags such as
``is_predicting`` are then masks, and the numbers in the other lanes have no meaning.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from dome_agents.filtering.arrays import Lanes
from dome_agents.fusion import RULES
from dome_agents.fusion.base import Fused, SightingRule
from dome_agents.lanes import where
from dome_agents.mission import Neighbour
from dome_agents.motion.bodies import BODIES, Body, Carried
from dome_agents.motion.drive import Drive
from dome_agents.plugins import (
    GuardedBody,
    GuardedPredictor,
    GuardedRule,
    GuardedSightingRule,
    Plugins,
    build,
    find_class,
)
from dome_agents.predictors import PREDICTORS
from dome_agents.predictors.base import NoPredictor, Prediction
from dome_agents.sensing.background import BackgroundOnboard
from dome_agents.sensing.calibration import Calibration
from dome_agents.sensing.onboard import Answer, Onboard, RecordedOnboard
from dome_agents.telemetry import Row
from dome_agents.tracking.holding import Holding
from dome_agents.tracking.of_predictions import FusionOfPredictions
from dome_agents.tracking.of_sightings import FusionOfSightings
from dome_bus.errors import RunFailed
from dome_bus.settings.briefing import Briefing
from dome_bus.settings.recording import RECORDED
from dome_bus.settings.sensors import POSITION
from dome_bus.settings.tracking import DRIFT
from dome_bus.vectors import Pose, Vec
from dome_bus.wire.messages import MAX_MAGNITUDE
from dome_bus.wire.reports import layout_of
from dome_bus.wire.sighting import PREDICTION
from dome_bus.wire.sighting_rows import sighting_rows
from dome_bus.wire.tick import Tick, TickReader

_PREDICTIONS = [
    f"{source}_{reach}" for source in ("onboard", "local", "social") for reach in ("next", "ahead")
]


def tracker_columns(dimensions: int) -> Sequence[str]:
    axes = "xyz"[:dimensions]
    predictions = [f"{name}_{axis}" for name in _PREDICTIONS for axis in axes]
    return (*axes, "heading", *predictions, "radius", "onboard_weight", "own_weight", "onboard_age")


class Tracker:
    """Without a body it only predicts, which is enough where nothing depends on the poses.

    On a stack, ``robots`` has each lane's number.
    """

    list_columns: Sequence[str] = ("weights",)

    def __init__(
        self,
        briefing: Briefing,
        plugins: Plugins,
        onboard: Onboard,
        body: Body | None,
        robots: Any = None,
    ) -> None:
        self._method, self._stacked = briefing.fusion.method, robots is not None
        fusion = _build_fusion(briefing, plugins, onboard, robots)
        self._holds = briefing.fusion.hold
        self.fusion = Holding(briefing, fusion) if self._holds else fusion
        self._calibration = Calibration(briefing, Lanes(robots if self._stacked else 0))
        share_type: Any = self.fusion.Share
        self.layout = layout_of(share_type, briefing.dimensions)
        self.columns = tracker_columns(briefing.dimensions)
        self._has_sensor = briefing.predictor != DRIFT
        kind = POSITION if self._has_sensor else PREDICTION
        self.reader = TickReader(briefing, kind, briefing.sensor_noise * briefing.sensor_noise)
        self.onboard = onboard
        self.drive = Drive(briefing, body) if body else None
        self.fused: Fused | None = None
        self.is_predicting: Any = False
        self._start = Pose.of(briefing.pose)
        self._blank = Prediction(*[Vec([math.nan] * briefing.dimensions)] * 2)
        self._own: Prediction | None = None
        self._newest_truth = -1

    @property
    def pose(self) -> Pose:
        return self.drive.next_pose if self.drive else self._start

    @property
    def staleness(self) -> Any:
        return self.fusion.staleness

    @property
    def max_age(self) -> Any:
        return self.fusion.max_age

    @property
    def timed_answer(self) -> Answer | None:
        return self.onboard.timed_answer

    def sense(self, tick: Tick) -> Any:
        if self.drive:
            self.drive.open_step(tick.pose, tick.others, tick.obstacles)
        truth = tick.truth if tick.truth and tick.truth.step > self._newest_truth else None
        if truth:
            self._newest_truth = truth.step
        self._tick = tick = self._calibration.corrected(tick, truth)
        own = self.onboard.at(tick.step, tick.sightings)
        self._own = own or (self._own if self._holds else None)
        return self.fusion.share(tick, truth, own)

    def sightings_to_keep(self) -> Iterable[tuple[Sequence[Any], Any]]:
        """The drift model has no sensor, and its predictions are in the telemetry."""
        tick = self._tick
        has_any = self._has_sensor and (tick.sightings or tick.truth)
        return sighting_rows(tick, len(self._blank.next)) if has_any else ()

    def act(self, neighbours: Sequence[Neighbour[Any]]) -> Row:
        fusion = self.fusion
        earlier, had_predicted = self.fused, fusion.is_predicting
        fusion.fuse(neighbours)
        self.fused, self.is_predicting = fusion.fused, fusion.is_predicting
        if self.fused and not self._stacked:
            self._require_finite(self.fused)
        if self.drive and self.drive.obeys:
            self._steer(self.drive, earlier, had_predicted)
        return self._row(len(neighbours))

    def _require_finite(self, fused: Fused) -> None:
        if not math.hypot(*fused.next, *fused.ahead) < MAX_MAGNITUDE:
            raise RunFailed(f"the fusion rule {self._method}, or a predictor, gave NaN or infinity")

    def _steer(self, drive: Drive, earlier: Fused | None, had_predicted: Any) -> None:
        fused, truth = self.fused, self._tick.truth
        if fused is None:
            drive.steer_blind()
        else:
            # Where the target is now: as the robot was just told, or as it last predicted.
            if truth and truth.step == self._tick.step:
                target = truth.position
            else:
                target = where(had_predicted, (earlier or fused).next, fused.next)
            drive.steer(target, fused, self._tick.nearest, self.is_predicting, self.fusion.news_age)
        drive.close_step(self.fusion.sight_age)

    def _row(self, neighbours: int) -> Row:
        """The step's telemetry, with NaN for what the robot does not have."""
        blank, onboard, fusion = self._blank, self.onboard, self.fusion
        own, local = self._own or blank, fusion.local or blank
        fused = self.fused or Fused(blank.next, blank.ahead)
        pose = self.drive.pose if self.drive else self._start
        weights = fused.weights or [math.nan] * (neighbours + 1)
        learned = fused.radius, fused.onboard_weight, weights[0]
        if fusion.is_whole:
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
            *_blanked((*own.next, *own.ahead), self._holds or onboard.is_valid),
            *_blanked((*local.next, *local.ahead), fusion.has_local),
            *_blanked((*fused.next, *fused.ahead), self.is_predicting),
            *_blanked(learned, fusion.has_learned),
            *_blanked([onboard.age], onboard.is_valid),
        )
        return Row(values, (_blanked(weights[1:], fusion.has_learned),))


def _build_fusion(
    briefing: Briefing, plugins: Plugins, onboard: Onboard, robots: Any
) -> FusionOfPredictions | FusionOfSightings:
    name, options, stacked = briefing.fusion.method, briefing.fusion.options, robots is not None
    if not issubclass(find_class(name, RULES, plugins), SightingRule):
        make = partial(build, name, options, RULES, GuardedRule, briefing, plugins, stacked)
        return FusionOfPredictions(briefing, make, onboard)
    numbered = replace(briefing, robot=robots) if stacked else briefing
    rule = build(name, options, RULES, GuardedSightingRule, numbered, plugins, stacked)
    return FusionOfSightings(briefing, rule, onboard)


def _blanked(numbers: Sequence[Any], kept: Any) -> Sequence[Any]:
    if type(kept) is bool:
        return numbers if kept else [math.nan] * len(numbers)
    return [where(kept, number, math.nan) for number in numbers]


def build_body(briefing: Briefing, plugins: Plugins, stacked: bool = False) -> Body:
    name, options = briefing.control.body, briefing.control.options
    if name == RECORDED:
        return Carried()
    body: Body = build(name, options, BODIES, GuardedBody, briefing, plugins, stacked)
    return body


def build_tracker(
    briefing: Briefing, plugins: Plugins, body: Body | None = None, predicts: bool = True
) -> Tracker:
    """With this body, or the briefing's. Unless it ``predicts``, it must be given predictions."""
    name, options = briefing.predictor, briefing.predictor_options
    onboard: Onboard = RecordedOnboard(briefing, NoPredictor(briefing))
    if predicts:
        predictor = build(name, options, PREDICTORS, GuardedPredictor, briefing, plugins)
        may_be_slow = briefing.clock == "realtime" and name not in PREDICTORS
        onboard = (BackgroundOnboard if may_be_slow else Onboard)(briefing, predictor)
    return Tracker(briefing, plugins, onboard, body or build_body(briefing, plugins))
