"""Where is the target going? The prediction at the horizon, judged by the trail."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from dome_agents.fusion.base import History
from dome_agents.fusion.plus.acquaintances import Acquaintance, Offer
from dome_agents.fusion.plus.extrapolation import MOTION_FEATURES, arc, motion_sample
from dome_agents.fusion.plus.panel import Candidate, Foresight, Panel
from dome_agents.fusion.plus.regression import Regression, Sample
from dome_agents.fusion.plus.trail import Coast, Trail
from dome_agents.fusion.plus.tuning import Tuning
from dome_agents.fusion.plus.weighing import (
    ABSENT,
    TINY,
    Estimate,
    RunningMean,
    excess,
    fuse,
    squared,
)
from dome_agents.lanes import maximum, minimum, where
from dome_agents.predictors.base import Prediction
from dome_bus.vectors import Number, Vec

_WARM_UP = 3
"""Steps before the trail and the velocity are good enough to learn from."""
_RESOLUTION = 1e-3
"""Squared errors below this part of the onboard jitter count as equal, as they may be rounding."""
_LEAST_CLAIM = 0.1
"""In typical errors. Claims made before any error had been seen may be zero."""
_WILDEST = 1e6


class _Lesson(NamedTuple):
    """What the regressions and the foresight will learn from, once the horizon has come."""

    motion: Sample
    mixture: Sample
    arc: Vec
    others: Vec


class _Predicted(NamedTuple):
    social: Vec
    panel: Panel
    lesson: _Lesson | None
    offers: list[tuple[Acquaintance, Vec, Number, Any]]


class Far:
    def __init__(self, tuning: Tuning, trail: Trail, horizon: int) -> None:
        self._tuning, self._trail, self._horizon = tuning, trail, horizon
        # Features are velocities, so the coefficients to expect grow with the horizon.
        ridge = tuning.extrapolation_ridge * (10 / horizon) ** 2
        self._extrapolation = Regression(
            MOTION_FEATURES, tuning.extrapolation_rate / trail.stride, ridge
        )
        self._calibration = Regression(
            2, tuning.calibration_rate / trail.stride, tuning.calibration_ridge
        )
        self._onboard = Candidate(tuning, 1.0)
        self._calibrated = Candidate(tuning, tuning.calibration_handicap)
        self._coasted = Candidate(tuning, tuning.far_coast_handicap)
        self._arc = Candidate(tuning, tuning.arc_handicap)
        self._extrapolated = Candidate(tuning, tuning.extrapolation_handicap)
        self._foresight = Foresight(tuning)
        self._social_error = RunningMean(tuning.typical_error_rate, haste=3)
        self._predicted = History[_Predicted]()
        self._least_error: Number = 0.0
        self._lesson: _Lesson | None = None

    def start(self, step: int, first: Vec, velocity: Vec) -> None:
        self._coast = Coast(first, velocity, self._tuning.far_velocity_gain)
        self._started_at = step
        self._predicted = History[_Predicted]()

    def skip(self) -> None:
        self._coast.skip(self._tuning.far_coast_handicap)

    def forget(self, lanes: Any) -> None:
        """In these lanes, learn afresh."""
        candidates = self._onboard, self._calibrated, self._coasted, self._arc, self._extrapolated
        regressions = self._extrapolation, self._calibration
        for part in (*candidates, *regressions, self._foresight, self._social_error):
            part.forget(lanes)

    def learn(self, step: int) -> None:
        """Score what was predicted for this step."""
        predicted = self._predicted.take(step)
        if predicted is None:
            return
        now, made_at, least = self._trail.back(0), step - self._horizon, self._least_error
        error, usual = squared(now, predicted.social), self._social_error
        if usual.count > _WARM_UP:
            error = minimum(error, usual.value * self._tuning.typical_error_growth)
        usual.add(error + least)
        typical = usual.value
        predicted.panel.learn(now, typical, least)
        for sender, position, claim, heard in predicted.offers:
            counts = heard & (sender.since <= made_at)
            sender.far.learn(squared(now, position), maximum(claim, typical * _LEAST_CLAIM), counts)
        if lesson := predicted.lesson:
            self._extrapolation.learn(lesson.motion, now, least)
            self._calibration.learn(lesson.mixture, now, least)
            self._foresight.learn(lesson.arc, lesson.others, now, typical)

    def fuse_locally(
        self, step: int, onboard: Prediction, near: Estimate, onboard_noise: Number
    ) -> Estimate:
        """Of five candidates (eq. 9): two from the onboard prediction, and three from the past."""
        tuning, age = self._tuning, step - self._started_at
        self._least_error = onboard_noise * _RESOLUTION
        self._typical = self._social_error.value
        if not self._social_error.count:
            self._typical = near.variance * tuning.first_error * self._trail.stride**3
        self._panel = panel = Panel(tuning, self._typical)

        offset = onboard.next - near.position
        allowed = (near.variance + onboard_noise) * tuning.offset_threshold
        astray = excess(offset.dot(offset), allowed) * tuning.offset_penalty
        panel.enter(self._onboard, onboard.ahead, astray)

        motion = motion_sample(self._trail, near.position, self._horizon)
        extrapolated, shifted = self._extrapolation.predict(motion), onboard.ahead - offset
        mixture = Sample(shifted, (offset, extrapolated - shifted))  # eq. 8
        calibrated = self._calibration.predict(mixture)
        panel.enter(self._calibrated, calibrated, self._calibration.novelty(mixture))

        coasted, self._lesson = self._coast.moved_on(), None
        manoeuvre = squared(coasted, near.position) * tuning.manoeuvre
        self._plausible = (self._typical + manoeuvre) * tuning.outlier_threshold
        if age >= _WARM_UP:
            panel.enter_known(self._coasted, coasted, self._coast.variance)
            turned, others = arc(self._trail, self._horizon), panel.so_far()
            warning = self._foresight.warning(turned, others)
            panel.enter(self._arc, turned, warning + self._leap(turned, coasted))
            self._lesson = _Lesson(motion, mixture, turned, others.position)
        if age >= 2 * _WARM_UP:
            panel.enter(self._extrapolated, extrapolated, self._leap(extrapolated, coasted))

        self._local = panel.decide()
        self._reach = squared(self._local.position, near.position) + self._social_error.value + TINY
        self.onboard_weight = panel.weights[0] + panel.weights[1]
        return self._local

    def _leap(self, position: Vec, start: Vec) -> Number:
        """The part of the squared distance that no usual error or manoeuvre explains."""
        return excess(squared(position, start), self._plausible)

    def fuse_socially(
        self, step: int, offers: Sequence[Offer], dissents: Sequence[Number]
    ) -> tuple[Estimate, list[Number]]:
        """``dissents`` has the squared distance of each offer from the fused next step (eq. 12)."""
        tuning, coast = self._tuning, self._coast
        local, coasted = self._local.position, coast.moved_on()
        least = self._typical * tuning.least_doubt
        positions, variances, kept = [], [], []
        for (sender, _, position, _, doubt, age, heard), dissent in zip(
            offers, dissents, strict=True
        ):
            claim = (doubt * doubt + least) * (1.0 + age * tuning.far_age_handicap)
            apart = minimum(squared(position, local), squared(position, coasted))
            suspicion = excess(apart, self._plausible) + dissent * tuning.near_dissent_penalty
            variance = maximum(sender.far.ratio, tuning.least_ratio) * claim + suspicion
            # At the start little has been seen, and only the target's own travel gives a scale.
            wildness = minimum(apart / self._reach, _WILDEST)
            variance = variance * (1.0 + wildness * wildness * tuning.wild_handicap)
            positions.append(position)
            variances.append(where(heard, variance, ABSENT))
            kept.append((sender, position, claim, heard))
        social, weights = fuse(positions, variances)

        predicted = _Predicted(social.position, self._panel, self._lesson, kept)
        self._predicted.keep(step + self._horizon, predicted)
        coast.follow(social)
        return social, weights
