"""Intersection and union, against Stone Soup, SciPy's optimiser and NumPy's linear algebra."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from stonesoup.mixturereducer.gaussianmixture import CovarianceIntersection
from stonesoup.types.state import GaussianState

from baselines.harness import dense, estimate, rotated_covariance
from dome_agents.fusion.estimates import (
    intersect_pair,
    intersection,
    intersection_weights,
    is_sound,
    kalman,
    repaired,
    union,
)
from dome_agents.fusion.symmetric import Symmetric

SIZES = [(2, 2), (2, 4), (3, 2), (3, 3), (3, 5), (3, 12)]


def cases(dimensions, count, decades=1.0, apart=2.0, repeats=8):
    rng = np.random.default_rng([dimensions, count])
    for _ in range(repeats):
        means = rng.normal(size=(count, dimensions)) * apart
        covariances = [rotated_covariance(rng, dimensions, decades) for _ in means]
        yield means, covariances, list(map(estimate, means, covariances, strict=True))


def stone_soup(means, covariances, weights=None):
    states = map(GaussianState, means, covariances, strict=True)
    merged = CovarianceIntersection.merge_components(*states, weights=weights)
    return np.ravel(merged.state_vector), np.asarray(merged.covar)


def least_trace(covariances):
    informations, count = np.linalg.inv(covariances), len(covariances)
    return minimize(
        lambda weights: np.log(np.trace(np.linalg.inv(np.tensordot(weights, informations, 1)))),
        np.full(count, 1 / count),
        bounds=[(1e-12, 1)] * count,
        constraints={"type": "eq", "fun": lambda weights: weights.sum() - 1},
        options={"ftol": 1e-12},
    ).fun


@pytest.mark.parametrize(("dimensions", "count"), SIZES)
@pytest.mark.parametrize("decades", [0.5, 2.5])
def test_intersection_has_the_least_trace_and_agrees_with_stone_soup(dimensions, count, decades):
    for means, covariances, estimates in cases(dimensions, count, decades, repeats=5):
        weights = intersection_weights(estimates, [True] * count)
        fused, influences = intersection(estimates, [True] * count)
        assert min(weights) >= 0
        assert [sum(weights), sum(influences)] == pytest.approx([1, 1])
        assert np.log(fused.covariance.trace()) <= least_trace(covariances) + 1e-6
        mean, covariance = stone_soup(means, covariances, weights)
        assert_allclose(fused.mean, mean, atol=1e-8)
        assert_allclose(dense(fused.covariance), covariance, rtol=1e-7, atol=1e-10)
        if count == 2:
            assert_allclose(intersect_pair(*estimates)[0].mean, mean, atol=1e-5)


@pytest.mark.parametrize(("dimensions", "count"), SIZES)
def test_kalman_consensus_is_intersection_with_equal_weights(dimensions, count):
    for means, covariances, estimates in cases(dimensions, count, repeats=2):
        fused, _ = kalman(estimates, [True] * count)
        mean, covariance = stone_soup(means, covariances)
        assert_allclose(fused.mean, mean, atol=1e-10)
        assert_allclose(dense(fused.covariance), covariance, atol=1e-10)


def test_ties_share_their_weight_equally():
    turn = np.linalg.qr(np.random.default_rng(1).normal(size=(3, 3)))[0]
    wide, tall = (turn @ np.diag(sizes) @ turn.T for sizes in ([9.0, 1, 2], [1, 9.0, 2]))

    def weights(*covariances):
        estimates = [estimate([index, 0, 0], one) for index, one in enumerate(covariances)]
        return intersection_weights(estimates, [True] * len(estimates))

    assert weights(wide, wide, wide) == pytest.approx([1 / 3] * 3)
    assert weights(wide, wide * 4, wide * (1 + 1e-13)) == pytest.approx([0.5, 0, 0.5])
    assert weights(wide, tall, wide) == pytest.approx([0.25, 0.5, 0.25], abs=1e-6)
    first, _, second = weights(wide, tall * 0.8, wide)
    assert 0 < first == second
    pair, _ = intersect_pair(estimate([0, 0, 0], wide), estimate([2, 4, 6], wide))
    assert_allclose(pair.mean, [1, 2, 3])


@pytest.mark.parametrize(("dimensions", "count"), SIZES)
@pytest.mark.parametrize(("decades", "apart"), [(0, 0), (0, 3), (1, 0.1), (1, 3), (3, 1000)])
def test_the_union_covers_every_input(dimensions, count, decades, apart):
    for means, covariances, estimates in cases(dimensions, count, decades, apart):
        fused, _ = union(estimates, [True] * count)
        for mean, covariance in zip(means, covariances, strict=True):
            needed = covariance + np.outer(mean - fused.mean, mean - fused.mean)
            assert np.linalg.eigvalsh(dense(fused.covariance) - needed).min() >= 0


def test_the_union_is_near_the_smallest():
    upper, excess = np.triu_indices(3), []
    for means, covariances, estimates in cases(3, 3, repeats=4):

        def room(numbers, means=means, covariances=covariances):
            cover = np.zeros((3, 3))
            cover[upper] = numbers[3:]
            apart = means - numbers[:3]
            needed = covariances + apart[:, :, None] * apart[:, None]
            return np.linalg.eigvalsh(cover - needed, "U").ravel()

        fused, _ = union(estimates, [True] * 3)
        best = minimize(
            lambda numbers: numbers[[3, 6, 8]].sum(),
            [*fused.mean, *dense(fused.covariance)[upper]],
            constraints={"type": "ineq", "fun": room},
        )
        excess.append(fused.covariance.trace() / best.fun)
    assert max(excess) < 1.25


def test_unions_with_known_answers():
    left, right = estimate([-3, 0, 0], np.eye(3)), estimate([3, 0, 0], np.eye(3))
    fused, _ = union([left, estimate([1, 0, 0], np.eye(3)), right], [True] * 3)
    assert_allclose(fused.mean, [0, 0, 0], atol=1e-12)
    assert_allclose(dense(fused.covariance), np.diag([10, 1, 1]), atol=1e-5)
    fused, _ = union([left, estimate([0, 1, 0], 50 * np.eye(3))], [True] * 2)
    assert_allclose([*fused.mean, fused.covariance.trace()], [0, 1, 0, 150], atol=1e-4)


@pytest.mark.parametrize("fuse", [kalman, intersection, union])
@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_lane_depends_on_no_other_lane_and_on_no_absent_input(fuse, dimensions):
    means, covariances, alone = zip(*cases(dimensions, 5, repeats=30), strict=True)
    present = np.random.default_rng(0).random((5, 30)) < 0.7
    present[0] = True
    lanes = map(estimate, np.moveaxis(means, 0, -1), np.moveaxis(covariances, 0, -1), strict=True)
    together, _ = fuse(list(lanes), [True, *present[1:]])
    for lane, estimates in enumerate(alone):
        kept = [one for one, heard in zip(estimates, present[:, lane], strict=True) if heard]
        single, _ = fuse(kept, [True] * len(kept))
        assert np.array_equal(np.vstack(together)[:, lane], np.hstack(single))


@pytest.mark.parametrize("dimensions", [2, 3])
def test_the_positive_part_agrees_with_numpy_even_where_eigenvalues_meet(dimensions):
    rng = np.random.default_rng(2)
    for _ in range(300):
        turn = np.linalg.qr(rng.normal(size=(dimensions, dimensions)))[0]
        values = rng.choice([-2, -1, -1e-9, 0, 1e-9, 1, 1, 2], dimensions)
        part = Symmetric.of((turn * values @ turn.T).tolist()).positive_part()
        assert_allclose(dense(part), turn * values.clip(0) @ turn.T, atol=1e-7)


@pytest.mark.parametrize(
    "entries",
    [(1, 1, 1), (1, 1, 5), (1e29, 1e-29, 0), (1e-29, 1e-29, 0), (1, 1, 1, 0.9, 0.9, -0.9)],
)
def test_a_predictors_unusable_matrix_is_repaired(entries):
    broken = Symmetric(map(float, entries))
    assert not is_sound(broken)
    assert is_sound(repaired(broken))
    assert np.linalg.eigvalsh(dense(repaired(broken))).min() > 0
