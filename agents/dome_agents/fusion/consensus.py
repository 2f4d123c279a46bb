"""The DOME paper's baselines that weigh predictions by their covariances (A.3.2)."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from dome_agents.fusion.base import Fused, History, Rule
from dome_agents.fusion.estimates import (
    LEAST_VARIANCE,
    MOST_VARIANCE,
    Gaussian,
    intersect_pair,
    intersection,
    is_sound,
    kalman,
    repaired,
    union,
)
from dome_agents.fusion.simplex import Weights
from dome_agents.fusion.symmetric import Symmetric
from dome_agents.lanes import any_lane, maximum, minimum, negated, where
from dome_agents.mission import Neighbour
from dome_agents.predictors.base import Prediction
from dome_bus.errors import BadInput
from dome_bus.settings.briefing import Briefing
from dome_bus.vectors import Matrix, Number, Vec
from dome_bus.wire.tick import Truth

_SLACK = 100.0
"""Neighbours are held to looser limits than the robot keeps, so rounding excludes nobody."""


class CovarianceShare(NamedTuple):
    next: Vec
    ahead: Vec
    next_covariance: Matrix
    ahead_covariance: Matrix


class Kcf(Rule[CovarianceShare]):
    """Kalman consensus fusion (eqs. 34 to 37), for each of the two look-aheads.

    ``variance``, in square metres, stands in where a predictor gives no covariance.
    """

    Share = CovarianceShare
    stackable = True
    social_fusion = staticmethod(kalman)

    def __init__(self, briefing: Briefing, variance: float | None = None) -> None:
        if variance is not None and not LEAST_VARIANCE < variance < MOST_VARIANCE:
            raise BadInput(f"variance must be between {LEAST_VARIANCE:g} and {MOST_VARIANCE:g}")
        super().__init__(briefing)
        self._unknown = float(variance or (0.1 * briefing.scale) ** 2)
        self._social: Sequence[Gaussian] = ()

    def fuse_locally(self, step: int, onboard: Prediction) -> CovarianceShare:
        fresh = self._onboard_estimates(step, onboard)
        (next_, _), (ahead, weights) = (
            self._with_previous(*pair) for pair in zip(fresh, self._social or fresh, strict=True)
        )
        self._local, self._onboard_weight = (next_, ahead), weights[0]
        return CovarianceShare(
            next_.mean, ahead.mean, next_.covariance.rows(), ahead.covariance.rows()
        )

    def fuse_socially(self, neighbours: Sequence[Neighbour[CovarianceShare]]) -> Fused:
        next_, _ = self._with_neighbours(
            self._local[0], [(n.share.next, n.share.next_covariance, n.heard) for n in neighbours]
        )
        ahead, weights = self._with_neighbours(
            self._local[1], [(n.share.ahead, n.share.ahead_covariance, n.heard) for n in neighbours]
        )
        self._social = next_, ahead
        return Fused(next_.mean, ahead.mean, weights, self._onboard_weight)

    def boast(self, share: CovarianceShare) -> CovarianceShare:
        certain = Symmetric.round(LEAST_VARIANCE, len(share.next)).rows()
        return share._replace(next_covariance=certain, ahead_covariance=certain)

    def _onboard_estimates(self, step: int, onboard: Prediction) -> list[Gaussian]:
        return [
            Gaussian.of(mean, repaired(self._matrix(given)))
            for mean, given in zip(onboard[:2], onboard[2:], strict=True)
        ]

    def _matrix(self, given: Matrix | Number | None) -> Symmetric:
        if isinstance(given, tuple):
            return Symmetric.of(given)
        # On a stack, NaN marks the lanes whose variance is not known.
        variance = self._unknown if given is None else where(given != given, self._unknown, given)
        return Symmetric.round(variance, self.briefing.dimensions)

    def _with_previous(self, onboard: Gaussian, previous: Gaussian) -> tuple[Gaussian, Weights]:
        return kalman((onboard, previous), (True, True))

    def _with_neighbours(
        self, own: Gaussian, claims: Sequence[tuple[Vec, Matrix, Any]]
    ) -> tuple[Gaussian, Weights]:
        """A neighbour whose matrix is no covariance is left out."""
        estimates, present = [own], [True]
        for mean, rows, heard in claims:
            covariance = Symmetric.of(rows)
            sound = is_sound(covariance, _SLACK)
            if any_lane(negated(sound)):
                covariance = where(sound, covariance, own.covariance)
            estimates.append(Gaussian.of(mean, covariance))
            present.append(heard & sound)
        return self.social_fusion(estimates, present)


class Cicf(Kcf):
    """Covariance intersection in both phases.

    Intersection keeps the tighter estimate whole. As the paper has it, a previous prediction that
    is once tighter than all fresh ones is therefore kept for ever, while the target moves away. So
    its covariance is multiplied by ``1 + ageing`` each step, up to the size of the onboard one.
    """

    stackable = True
    social_fusion = staticmethod(intersection)

    def __init__(self, briefing: Briefing, variance: float | None = None, ageing: float = 1.0):
        if not 0 <= ageing < 1e6:
            raise BadInput("ageing must be at least 0 and below 1e6")
        super().__init__(briefing, variance)
        self._growth = 1.0 + ageing

    def _with_previous(self, onboard: Gaussian, previous: Gaussian) -> tuple[Gaussian, Weights]:
        mean, covariance, information = previous
        growth = minimum(
            maximum(onboard.covariance.trace() / covariance.trace(), 1.0), self._growth
        )
        aged = Gaussian(mean, covariance * growth, information * (1.0 / growth))
        return intersect_pair(onboard, aged)


class Cicucf(Cicf):
    """Covariance intersection in the local phase, and covariance union in the social one."""

    stackable = True
    social_fusion = staticmethod(union)


class Sbkcf(Kcf):
    """Separate-bias KCF (eqs. 41 to 47): the onboard prediction's last residual is taken off it."""

    stackable = True

    def __init__(self, briefing: Briefing, variance: float | None = None) -> None:
        super().__init__(briefing, variance)
        self._predicted = History[Vec]()
        self._residual = self._far_drift = Vec([0.0] * briefing.dimensions)
        self._residual_step: int | None = None
        self._jitter = 1e-8 * briefing.scale**2
        """gamma: 1e-6 square metres for the paper's target."""
        self._drift_covariance = Symmetric.round(self._jitter, briefing.dimensions)

    def learn(self, truth: Truth) -> None:
        predicted = self._predicted.take(truth.step)
        if predicted is None:
            return
        residual = self._far_drift = predicted - truth.position
        if self._residual_step is not None:
            change, steps = residual - self._residual, truth.step - self._residual_step
            self._far_drift += change * ((self.briefing.horizon - 1) / steps)
            self._drift_covariance = Symmetric.outer(change).shifted(self._jitter)
        self._residual, self._residual_step = residual, truth.step

    def _onboard_estimates(self, step: int, onboard: Prediction) -> list[Gaussian]:
        self._predicted.keep(step + 1, onboard.next)
        means = onboard.next - self._residual, onboard.ahead - self._far_drift  # 42
        return [
            Gaussian.of(mean, repaired(self._matrix(given) + self._drift_covariance))  # 43
            for mean, given in zip(means, onboard[2:], strict=True)
        ]
