"""Where is the target going? The prediction at the horizon, judged by the trail."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from dome_agents.fusion.base import History
from dome_agents.fusion.plus.extrapolation import MOTION_FEATURES, arc, motion_sample
from dome_agents.fusion.plus.records import FarRecord
from dome_agents.fusion.plus.regression import Regression, Sample
from dome_agents.fusion.plus.roster import Acquaintance, Offer
from dome_agents.fusion.plus.trail import Coast, Trail
from dome_agents.fusion.plus.tuning import Tuning
from dome_agents.fusion.plus.weighing import ABSENT, Estimate, RunningMean, excess, fuse, squared
from dome_agents.lanes import add_scaled, maximum, minimum, where
from dome_agents.predictors.base import Prediction
from dome_bus.vectors import Number, Vec

_WARM_UP = 3
"""Steps before the trail and the velocity are good enough to learn from."""
_RESOLUTION = 1e-3
"""Squared errors below this part of the onboard jitter count as equal, as they may be rounding."""


class _Predicted(NamedTuple):
    social: Vec
    samples: list[tuple[Regression, Sample]]
    candidates: list[tuple[FarRecord, Vec, Number]]
    """With the variance that was added to each for a known cause, which excuses that much error."""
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
        self._records = [FarRecord(tuning) for _ in range(4)]
        self._social_error = RunningMean(tuning.typical_error_rate)
        self._predicted = History[_Predicted]()
        self._least_error: Number = 0.0

    def start(self, step: int, first: Vec, velocity: Vec) -> None:
        self._coast = Coast(first, velocity, self._tuning.far_velocity_gain)
        self._started_at = step
        self._predicted = History[_Predicted]()

    def skip(self) -> None:
        self._coast.skip(self._tuning.far_coast_handicap)

    def learn(self, step: int) -> None:
        """Score what was predicted for this step."""
        predicted = self._predicted.take(step)
        if predicted is None:
            return
        now, made_at = self._trail.back(0), step - self._horizon
        self._social_error.add(squared(now, predicted.social) + self._least_error)
        for record, position, excuse in predicted.candidates:
            error = squared(now, position) + self._least_error
            record.learn(error, self._social_error.value + excuse)
        for sender, position, claim, heard in predicted.offers:
            sender.far.learn(squared(now, position), claim, heard & (sender.since <= made_at))
        for regression, sample in predicted.samples:
            regression.learn(sample, now, self._least_error)

    def fuse_locally(
        self, step: int, onboard: Prediction, near: Estimate, onboard_noise: Number
    ) -> Estimate:
        """Of the five candidates of eq. 9, as each has enough steps behind it."""
        tuning, age = self._tuning, step - self._started_at
        onboard_record, calibrated_record, extrapolated_record, arc_record = self._records
        self._least_error = onboard_noise * _RESOLUTION
        self._typical = self._social_error.value
        if not self._social_error.count:
            self._typical = near.variance * tuning.first_error
        self._candidates: list[tuple[FarRecord, Vec, Number]] = []
        positions: list[Vec] = []
        variances: list[Number] = []

        def enter(record: FarRecord, position: Vec, handicap: float, excuse: Number) -> None:
            self._candidates.append((record, position, excuse))
            positions.append(position)
            variances.append(record.ratio * self._typical * handicap + excuse)

        offset = onboard.next - near.position
        allowed = (near.variance + onboard_noise) * tuning.offset_threshold
        astray = excess(offset.dot(offset), allowed) * tuning.offset_penalty
        enter(onboard_record, onboard.ahead, 1.0, astray)

        motion = motion_sample(self._trail, near.position, self._horizon)
        extrapolated, shifted = self._extrapolation.predict(motion), onboard.ahead - offset
        mixture = Sample(shifted, (offset, extrapolated - shifted))  # eq. 8
        calibrated, novelty = self._calibration.predict(mixture), self._calibration.novelty(mixture)
        enter(calibrated_record, calibrated, tuning.calibration_handicap, novelty)

        self._samples: list[tuple[Regression, Sample]] = []
        if age >= _WARM_UP:
            self._samples += (self._extrapolation, motion), (self._calibration, mixture)
            positions.append(self._coast.moved_on())
            variances.append(self._coast.variance * tuning.far_coast_handicap)
        if age >= _WARM_UP + self._horizon:
            # An arc is exact until a manoeuvre, which only the onboard predictors may see coming.
            others, turned = fuse(positions, variances)[0], arc(self._trail, self._horizon)
            apart = excess(squared(turned, others.position), others.variance * tuning.arc_threshold)
            enter(arc_record, turned, tuning.arc_handicap, apart * tuning.arc_penalty)
        if age >= 2 * _WARM_UP:
            enter(extrapolated_record, extrapolated, tuning.extrapolation_handicap, 0.0)

        self._local, weights = fuse(positions, variances)
        self.onboard_weight = weights[0] + weights[1]
        self._travel = squared(self._local.position, near.position)
        return self._local

    def fuse_socially(
        self, step: int, offers: Sequence[Offer], dissents: Sequence[Number]
    ) -> tuple[Estimate, list[Number]]:
        """``dissents`` has the squared distance of each offer from the fused next step (eq. 10)."""
        tuning, coast = self._tuning, self._coast
        local, coasted = self._local.position, coast.moved_on()
        allowed = (self._typical + self._travel * tuning.manoeuvre) * tuning.outlier_threshold
        least = self._typical * tuning.least_doubt
        positions, variances, kept = [], [], []
        for (sender, _, shared, _, doubt, age, heard), dissent in zip(
            offers, dissents, strict=True
        ):
            position = add_scaled(shared, coast.velocity, age)
            claim = (doubt * doubt + least) * (1.0 + age * tuning.far_age_handicap)
            apart = minimum(squared(position, local), squared(position, coasted))
            suspicion = excess(apart, allowed) + dissent * tuning.near_dissent_penalty
            variance = maximum(sender.far.ratio, 1.0) * claim + suspicion
            positions.append(position)
            variances.append(where(heard, variance, ABSENT))
            kept.append((sender, position, claim, heard))
        social, weights = fuse(positions, variances)

        predicted = _Predicted(social.position, self._samples, self._candidates, kept)
        self._predicted.keep(step + self._horizon, predicted)
        coast.follow(social)
        return social, weights
