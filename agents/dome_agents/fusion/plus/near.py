"""Where is the target? The prediction of the next step, judged by the truth."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from dome_agents.fusion.base import History
from dome_agents.fusion.plus.acquaintances import Acquaintance, Offer
from dome_agents.fusion.plus.records import NearRecord
from dome_agents.fusion.plus.trail import Coast, Trail
from dome_agents.fusion.plus.truth_gate import TruthGate
from dome_agents.fusion.plus.truth_noise import TruthNoise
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
from dome_agents.lanes import add_scaled, maximum, where
from dome_bus.settings.briefing import Briefing
from dome_bus.vectors import Number, Vec
from dome_bus.wire.tick import Truth

_WARM_UP = 3
"""Steps before the velocity is good enough to coast on."""


class _Predicted(NamedTuple):
    onboard: Vec
    social: Vec
    offers: list[tuple[Acquaintance, Vec, Any]]


class Near:
    def __init__(self, tuning: Tuning, trail: Trail, gate: TruthGate, briefing: Briefing) -> None:
        self._tuning, self._trail, self._gate = tuning, trail, gate
        self._truth_noise = TruthNoise(tuning, briefing.scale)
        self._predicted = History[_Predicted]()
        self._truths = self._truth_at = 0
        self._least_noise = (tuning.least_onboard_noise * briefing.scale * briefing.dt) ** 2
        self._onboard_record = NearRecord(tuning, briefing.dimensions)

    def start(self, step: int, first: Vec, velocity: Vec) -> None:
        self._coast = Coast(first, velocity, self._tuning.near_velocity_gain)
        self._trail.start(step, self._coast.position)
        self._started_at = self._coast_at = step
        if not self._truths:
            self._truth_at = step
        self._onboard, self._onboard_at, self._onboard_velocity = first, step - 1, first * 0.0
        self._roughness = RunningMean(self._tuning.onboard_noise_rate)

    def skip(self) -> None:
        self._coast.skip(self._tuning.coast_handicap)
        self._coast_at += 1
        self._trail.extend(self._coast.position)

    @property
    def onboard_noise(self) -> Number:
        """The variance of the onboard prediction's jitter. It takes no truth to see that."""
        roughness = self._roughness
        return maximum(roughness.value, self._least_noise) if roughness.count > 1 else 0.0

    @property
    def trail_variance(self) -> Number:
        """Of the trail's newest position."""
        return self._coast.variance

    def learn(self, told: Truth) -> tuple[Truth, Any] | None:
        """Returns the truth as the gate let it through, and whether it was sound."""
        predicted = self._predicted.take(told.step)
        if predicted is None:
            return None
        fix, sound = self._gate.admit(told, predicted.social, predicted.onboard)
        truth = Truth(told.step, fix)
        gap, self._truth_at = truth.step - self._truth_at, truth.step
        self._truths += 1
        miss = fix - predicted.social
        noise = self._truth_noise.measure(truth, miss, sound)
        self._onboard_record.learn(fix - predicted.onboard, noise, sound)
        for sender, position, heard in predicted.offers:
            sender.near.learn(fix - position, noise, sound & heard & (sender.since < truth.step))

        tuning, coast = self._tuning, self._coast
        proven = miss.dot(miss) - noise * tuning.significance
        variance = maximum(coast.variance, proven) * tuning.anchor
        gain = variance / (variance + noise + TINY) * sound  # eq. 3
        anchored = add_scaled(predicted.social, miss, gain)
        self._trail.correct(truth.step, anchored)
        if truth.step == self._coast_at:
            coast.position, coast.variance = anchored, coast.variance * (1.0 - gain)
            # The miss built up over all the steps since the last truth.
            velocity_gain = gain * tuning.anchor_velocity_gain / gap
            coast.velocity = add_scaled(coast.velocity, miss, velocity_gain)
        return truth, sound

    def fuse_locally(self, step: int, onboard: Vec) -> Estimate:
        """Of the onboard prediction, the same less its offset, and the coast (eq. 5)."""
        tuning, coast, record = self._tuning, self._coast, self._onboard_record
        self._watch_onboard(step, onboard)
        positions = [onboard]
        variances = [maximum(self.onboard_noise * tuning.onboard_handicap, record.bias)]
        if self._truths:
            positions.append(onboard + record.offset)
            unsure = record.offset_noise * tuning.significance
            variances.append(self.onboard_noise * tuning.corrected_handicap + unsure)
        if step - self._started_at >= _WARM_UP:
            coasted, kick = coast.moved_on(), coast.kick.dot(coast.kick)
            variance = coast.variance * tuning.coast_handicap + kick * tuning.kick_handicap
            allowed = variance * tuning.jump_threshold
            for index, position in enumerate(positions):
                jump = excess(squared(position, coasted), allowed)
                variances[index] = variances[index] + jump * tuning.jump_penalty
            positions.append(coasted)
            variances.append(variance)
        self._local, _ = fuse(positions, variances)
        return self._local

    def _watch_onboard(self, step: int, onboard: Vec) -> None:
        velocity = (onboard - self._onboard) / max(step - self._onboard_at, 1)
        # White noise's second differences have six times its variance.
        self._roughness.add(squared(velocity, self._onboard_velocity) / 6)
        self._onboard, self._onboard_at, self._onboard_velocity = onboard, step, velocity
        self._onboard_record.see(onboard, step, self._coast.velocity, 0.0, True)

    def fuse_socially(self, step: int, offers: Sequence[Offer]) -> tuple[Vec, list[Number]]:
        """The prediction, and each offer's squared distance from it. The robot's own comes first.

        A doubt can only add to the variance that the robot has seen for itself (eq. 6).
        """
        tuning, local, velocity = self._tuning, self._local, self._coast.velocity
        positions, variances, kept = [], [], []
        for sender, position, _, doubt, _, age, heard in offers:
            record = sender.near
            record.see(position, step, velocity, local.variance, heard)
            noise = maximum(doubt * doubt, record.jitter) * (1.0 + age * tuning.near_age_handicap)
            dissent = squared(position, local.position) * tuning.dissent_penalty
            positions.append(position)
            variances.append(where(heard, maximum(noise, record.bias) + dissent, ABSENT))
            kept.append((sender, position, heard))
        variances[0] = variances[0] * tuning.own_handicap
        social, _ = fuse(positions, variances)

        self._predicted.keep(step + 1, _Predicted(self._onboard, social.position, kept))
        self._coast.follow(social)
        self._coast_at = step + 1
        self._trail.extend(social.position)
        return social.position, [squared(position, social.position) for position in positions]
