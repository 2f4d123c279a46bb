"""Predictions with covariances, and three ways to fuse them: Kalman's, intersection and union.

Each takes the estimates, and for each whether it is present. The first always is. Each returns the
fused estimate, and the part that every input has in its mean.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from dome_agents.fusion.simplex import (
    TIE,
    Weights,
    climb,
    equal_weights,
    ties_for_best,
    weighted_sum,
)
from dome_agents.fusion.symmetric import Symmetric
from dome_agents.lanes import any_lane, maximum, minimum, negated, sqrt, where
from dome_bus.vectors import Number, Vec

LEAST_VARIANCE, MOST_VARIANCE = 1e-17, 1e22
"""Square metres. Within these, nothing overflows and every share fits the wire's limit."""
_FLATTEST = 1e-8
"""The least eigenvalue of a covariance, over its trace, that leaves its inverse enough digits."""
_MARGIN = 1e-7
_FARTHEST = 1e15
_CENTRING_MOVES = 4
_HALVINGS = [0.5**power for power in range(1, 33)]


class Gaussian(NamedTuple):
    mean: Vec
    covariance: Symmetric
    information: Symmetric

    @classmethod
    def of(cls, mean: Vec, covariance: Symmetric) -> "Gaussian":
        return cls(mean, covariance, covariance.inverse())


def is_sound(covariance: Symmetric, slack: float = 1.0) -> Any:
    """Whether it can be computed with. ``slack`` widens every limit."""
    trace = covariance.trace()
    floor = maximum(trace * (_FLATTEST / slack), LEAST_VARIANCE / slack)
    return covariance.exceeds(floor) & (trace < MOST_VARIANCE * slack)


def repaired(covariance: Symmetric) -> Symmetric:
    """A sound covariance as it is. Others are brought within the limits, or else made round."""
    sound = is_sound(covariance)
    if not any_lane(negated(sound)):
        return covariance
    bounded = covariance * minimum(MOST_VARIANCE / 2 / (covariance.trace() + LEAST_VARIANCE), 1.0)
    padded = bounded.shifted(bounded.trace() * _MARGIN + 2 * LEAST_VARIANCE)
    rounded = Symmetric.round(padded.trace() / padded.dimensions, padded.dimensions)
    usable: Symmetric = where(sound, covariance, where(is_sound(padded), padded, rounded))
    return usable


def kalman(estimates: Sequence[Gaussian], present: Sequence[Any]) -> tuple[Gaussian, Weights]:
    """Eqs. 34 to 37. They average the information, so that going round loops cannot pile it up."""
    return _mixed(estimates, equal_weights(present))


def intersection(estimates: Sequence[Gaussian], present: Sequence[Any]) -> tuple[Gaussian, Weights]:
    """Covariance intersection: the mixture of informations whose covariance has the least trace."""
    return _mixed(estimates, intersection_weights(estimates, present))


def intersect_pair(a: Gaussian, b: Gaussian) -> tuple[Gaussian, Weights]:
    """The intersection of two, which takes one search along a line."""
    apart = a.covariance - b.covariance
    tie = apart.inner(apart) <= a.covariance.inner(a.covariance) * TIE**2
    weight = where(tie, 0.5, _least_trace(a.information, b.information))
    return _mixed((a, b), (1.0 - weight, weight))


def intersection_weights(estimates: Sequence[Gaussian], present: Sequence[Any]) -> Weights:
    informations = [estimate.information for estimate in estimates]

    def merits(weights: Weights) -> list[Number]:
        squared = weighted_sum(informations, weights).inverse().squared()
        return [abs(squared.inner(information)) + 1e-99 for information in informations]

    def best_fraction(weights: Weights, goal: Weights, _: Sequence[Number]) -> Number:
        return _least_trace(weighted_sum(informations, weights), weighted_sum(informations, goal))

    tightest = ties_for_best([1.0 / one.covariance.trace() for one in estimates], present)
    return climb(equal_weights(tightest), present, merits, best_fraction, 1e-7, 300)


def _least_trace(a: Symmetric, b: Symmetric) -> Number:
    """The w in 0..1 for which the inverse of (1 - w) a + w b has the least trace.

    In the odds w / (1 - w), that trace is a ratio of polynomials with positive coefficients. It is
    convex in w, so the least is at an end, or where its slope changes sign.
    """
    a_trace, b_trace = a.trace(), b.trace()
    if a.dimensions == 2:
        (a_xx, a_yy, a_xy), (b_xx, b_yy, b_xy) = a, b
        above = [a_trace, a_trace + b_trace, b_trace]
        mixed = a_xx * b_yy + a_yy * b_xx - 2.0 * a_xy * b_xy
        below = [a_xx * a_yy - a_xy * a_xy, mixed, b_xx * b_yy - b_xy * b_xy]
    else:
        (a_inverse, a_size), (b_inverse, b_size) = (m.inverse_and_determinant() for m in (a, b))
        first, last = a_size * a_inverse.trace(), b_size * b_inverse.trace()
        mixed = a_trace * b_trace - a.inner(b)
        above = [first, first + mixed, mixed + last, last]
        below = [a_size, a_size * a_inverse.inner(b), b_size * b_inverse.inner(a), b_size]
    slope: list[Number] = [0.0] * (2 * len(above) - 3)
    for i in range(len(above)):
        for j in range(i):
            slope[i + j - 1] += (i - j) * (above[i] * below[j] - above[j] * below[i])
    falls_first, falls_last = slope[0] < 0, slope[-1] <= 0
    at_an_end, turns = 1.0 * (falls_first & falls_last), falls_first > falls_last
    return where(turns, _turning_point(slope), at_an_end) if any_lane(turns) else at_an_end


def _turning_point(slope: Sequence[Number]) -> Number:
    """The w at whose odds a polynomial, lowest power first, goes from negative to positive."""
    if len(slope) == 3:
        low, middle, high = abs(slope[0]), slope[1], abs(slope[2])
        # Of the two forms of a quadratic's root, the one in which nothing cancels.
        reach = (abs(middle) + sqrt(middle * middle + 4.0 * low * high)) * 0.5 + 1e-300
        return where(middle > 0, low / (low + reach), reach / (reach + high))
    leading, *others = reversed(slope)
    found = 0.0
    for half in _HALVINGS:
        trial = found + half
        odds, value = trial / (1.0 - trial), leading
        for coefficient in others:
            value = value * odds + coefficient
        found = found + half * (value < 0)
    return found


def _mixed(estimates: Sequence[Gaussian], weights: Weights) -> tuple[Gaussian, Weights]:
    """Means are taken from the first one, so that large coordinates lose no digits."""
    origin, information = estimates[0].mean, estimates[0].information * weights[0]
    parts, pull = [information], Vec([0.0] * len(origin))
    for index in range(1, len(estimates)):
        part = estimates[index].information * weights[index]
        parts.append(part)
        information, pull = information + part, pull + part @ (estimates[index].mean - origin)
    covariance = information.inverse()
    # Thin ellipses that nearly line up meet far beyond their means.
    shift = [minimum(maximum(along, -_FARTHEST), _FARTHEST) for along in covariance @ pull]
    influences = [covariance.inner(part) / len(origin) for part in parts]
    return Gaussian(origin + shift, covariance, information), influences


def union(estimates: Sequence[Gaussian], present: Sequence[Any]) -> tuple[Gaussian, Weights]:
    """Covariance union: it is consistent if any one input is, as U >= C + (u - x)(u - x)' for all.

    The mean u is the centre of the smallest ball about the inputs, each counted with its mean
    variance. U then grows by the least trace that takes in each input in turn.
    """
    origin = estimates[0].mean
    offsets = [estimate.mean - origin for estimate in estimates]
    weights = _enclosing_weights(
        offsets, [estimate.covariance.trace() / len(origin) for estimate in estimates], present
    )
    centre = weighted_sum(offsets, weights)
    cover, *others = (
        estimate.covariance + Symmetric.outer(offset - centre)
        for estimate, offset in zip(estimates, offsets, strict=True)
    )
    for needed, counts in zip(others, present[1:], strict=True):
        cover = cover + (needed - cover).positive_part() * counts
    return Gaussian.of(origin + centre, repaired(cover.shifted(cover.trace() * _MARGIN))), weights


def _enclosing_weights(
    points: Sequence[Vec], variances: Sequence[Number], present: Sequence[Any]
) -> Weights:
    """Any centre gives a valid union, so a few moves towards the best one are enough."""

    def merits(weights: Weights) -> list[Number]:
        centre = weighted_sum(points, weights)
        apart = [point - centre for point in points]
        return [one.dot(one) + variance for one, variance in zip(apart, variances, strict=True)]

    def best_fraction(weights: Weights, goal: Weights, merit: Sequence[Number]) -> Number:
        change = [new - old for old, new in zip(weights, goal, strict=True)]
        move, rise = weighted_sum(points, change), weighted_sum(merit, change)
        return minimum(maximum(rise, 0.0) / (2.0 * move.dot(move) + 1e-99), 1.0)

    return climb(
        [1.0] + [0.0] * (len(points) - 1), present, merits, best_fraction, 1e-2, _CENTRING_MOVES
    )
