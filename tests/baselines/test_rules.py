"""Each baseline against the paper's equations, written here a second time with dense NumPy."""

import numpy as np
import pytest
from numpy.linalg import inv
from numpy.testing import assert_allclose

from baselines.harness import (
    COVARIANCE_RULES,
    HORIZON,
    METHODS,
    World,
    make_rule,
    rotated_covariance,
    vec,
)
from dome_agents.mission import Neighbour
from dome_agents.predictors.base import Prediction
from dome_bus.errors import BadInput
from dome_bus.vectors import Matrix
from dome_bus.wire.shares import ShareLayout
from dome_bus.wire.tick import Truth
from dome_orchestrator.engines.batch import run_seeds
from dome_orchestrator.missions import load_job


def by_robot(world):
    """Path (step, axis); means (step, robot, look-ahead, axis); covariances likewise; groups."""
    groups = [
        [[robot, *world.heard(step, robot, 0)] for robot in range(world.robots)]
        for step in range(world.steps)
    ]
    means = world.means[..., 0].transpose(1, 3, 0, 2)
    return world.path[..., 0, 0], means, world.covariances[..., 0].transpose(1, 4, 0, 2, 3), groups


def assert_gives(world, method, expected, **options):
    found = np.moveaxis(world.one_by_one(method, **options), -1, 1)
    assert_allclose(found, expected, atol=1e-8)


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("method", ["kcf", "sbkcf"])
def test_kalman_consensus_follows_the_equations(method, dimensions):
    world = World(dimensions)
    path, means, covariances, groups = by_robot(world)
    if method == "sbkcf":
        residuals = np.zeros_like(means[:, :, 0])
        residuals[1:] = means[:-1, :, 0] - path[1 : world.steps, None]
        changes = np.zeros_like(residuals)
        changes[2:] = np.diff(residuals[1:], axis=0)
        means = means - np.stack([residuals, residuals + (HORIZON - 1) * changes], axis=2)
        drift = changes[..., None] * changes[..., None, :] + 1e-6 * np.eye(dimensions)
        covariances = covariances + drift[:, :, None]
    informations = inv(covariances)
    pulls = informations @ means[..., None]
    information, pull, expected = informations[0], pulls[0], []
    for step, heard in enumerate(groups):
        local = (information + informations[step]) / 2, (pull + pulls[step]) / 2
        information, pull = (np.array([x[group].mean(axis=0) for group in heard]) for x in local)
        expected.append((inv(information) @ pull)[..., 0])
    assert_gives(world, method, expected)


@pytest.mark.parametrize("rate", [1.0, 0.3])
def test_mirror_descent_follows_the_equations(rate):
    world = World(3)
    path, means, _, groups = by_robot(world)
    expected = [np.array([means[0, group].mean(axis=0) for group in groups[0]])]
    for step in range(1, world.steps):
        before = expected[-1][:, 0]
        now = before + rate * (path[step] - before)
        moves = means[step] - means[step - 1, :, :1]
        expected.append(
            np.array([now[g].mean(axis=0) + moves[g].mean(axis=0) for g in groups[step]])
        )
    assert_gives(world, "dmd", expected, rate=rate)


@pytest.mark.parametrize("delay", [0, 4])
def test_greedy_local_takes_the_least_loss_known_so_far(delay):
    world = World(2)
    world.delay = delay
    path, means, _, groups = by_robot(world)
    losses = np.linalg.norm(means[:-1, :, 0] - path[1 : world.steps, None], axis=2) / 50
    totals = np.vstack([np.zeros((1 + delay, world.robots)), losses.clip(max=1).cumsum(axis=0)])
    expected = [
        [means[step, min(group, key=totals[step].__getitem__)] for group in heard]
        for step, heard in enumerate(groups)
    ]
    assert_gives(world, "gl", expected)


def test_acf_is_dome_with_fixed_weights_and_kcf_with_no_covariances():
    settings = [
        {"fusion.method": "acf"},
        {"fusion.onboard_weight": 0.5, "fusion.social": "equal"},
    ]
    acf, dome = run_seeds([load_job("paper", None, {"steps": 100} | s) for s in settings], [1])
    assert acf[0].figures["loss"] == pytest.approx(dome[0].figures["loss"], rel=1e-12)
    world = World(3, "none")
    for method in ("kcf", "cicf"):
        assert_allclose(world.one_by_one(method), world.one_by_one("acf"), atol=1e-9)


def test_onboard_changes_nothing():
    world = World(3)
    assert_gives(world, "onboard", by_robot(world)[1])


@pytest.mark.parametrize("method", ["dmd", "sbkcf"])
@pytest.mark.parametrize(("every", "delay"), [(1, 7), (5, 0), (4, 3)])
def test_late_truth_is_held_against_the_prediction_for_its_own_step(method, every, delay):
    """A constant bias is then removed whole. Against a newer prediction, the motion would stay."""
    world = World(2, "none", steps=80, robots=1)
    world.every, world.delay = every, delay
    exact = np.stack([world.path[1:81], world.path[HORIZON:-1]])
    world.means = exact + 7.0
    unbiased = World(2, "none", steps=80, robots=1)
    unbiased.means, unbiased.delay = exact, 1000
    assert_allclose(world.one_by_one(method)[-1], unbiased.one_by_one(method)[-1], atol=1e-3)


def test_intersection_does_not_freeze_on_a_prediction_that_was_once_the_tightest():
    def after_a_tight_start(**options):
        rule = make_rule("cicf", **options)
        for step in range(40):
            variance = 1.0 if step else 0.01
            rule.fuse_locally(step, Prediction(vec([step, 0]), vec([step, 0]), variance, variance))
            fused = rule.fuse_socially([])
        return fused.ahead[0]

    assert after_a_tight_start(ageing=0) == 0
    assert after_a_tight_start() == pytest.approx(38, abs=0.01)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("dimensions", "spread", "every", "delay"),
    [(2, "matrix", 1, 0), (3, "matrix", 3, 2), (3, "variance", 1, 5), (2, "none", 1, 1000)],
)
def test_stacked_lanes_get_the_bits_of_single_robots(method, dimensions, spread, every, delay):
    world = World(dimensions, spread, steps=24, robots=3, runs=2)
    world.every, world.delay, world.skipped = every, delay, range(12, 16)
    alone = np.stack([world.one_by_one(method, run) for run in range(2)], axis=-1)
    assert np.isfinite(alone).all()
    assert np.array_equal(world.stacked(method), alone)


@pytest.mark.parametrize("method", METHODS)
def test_utm_coordinates_change_nothing(method):
    world, shift = World(3, steps=20, robots=3), np.array([6.5e5, 9.9e6, 3e3])
    near = world.one_by_one(method)
    world.move(shift)
    assert_allclose(world.one_by_one(method) - shift[:, None], near, atol=1e-4)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("dimensions", [2, 3])
def test_any_share_that_the_wire_admits_leaves_a_robot_running(method, dimensions):
    rng, rule = np.random.default_rng(3), make_rule(method, dimensions)
    layout, world = ShareLayout(rule.Share, dimensions), World(dimensions, steps=60, robots=1)

    def hostile(honest):
        numbers = np.array(layout.flatten(honest))
        wild = rng.choice([-1, 0, 1], numbers.size) * 10 ** rng.uniform(-40, 29, numbers.size)
        share = layout.build(np.where(rng.random(numbers.size) < 0.4, wild, numbers).tolist())
        if method in COVARIANCE_RULES and rng.random() < 0.6:
            thin = rotated_covariance(rng, dimensions, 5) * 10 ** rng.uniform(-16, 20)
            rows = Matrix(map(vec, thin))
            return share._replace(next_covariance=rows, ahead_covariance=rows)
        return share

    for step in range(world.steps):
        rule.learn(world.truth(step, 0))
        share = rule.fuse_locally(step, world.onboard(step, 0, 0))
        layout.unpack(layout.pack(0, step, share))
        fused = rule.fuse_socially([Neighbour(key, hostile(share), 0) for key in range(3)])
        assert np.isfinite([*fused.next, *fused.ahead, *fused.weights]).all()


@pytest.mark.parametrize("method", COVARIANCE_RULES)
@pytest.mark.parametrize("rows", [[[0, 0], [0, 0]], [[-1, 0], [0, -1]], [[1, 2], [2, 1]]])
def test_a_share_whose_matrix_is_no_covariance_is_left_out(method, rows):
    rule, matrix = make_rule(method), Matrix(map(vec, rows))
    share = rule.fuse_locally(0, Prediction(vec([1, 2]), vec([3, 4])))
    broken = type(share)(vec([9, 9]), vec([9, 9]), matrix, matrix)
    fused = rule.fuse_socially([Neighbour(1, broken, 0)])
    assert (fused.next, fused.ahead, fused.weights[1]) == ((1, 2), (3, 4), 0)


@pytest.mark.parametrize("method", ["kcf", "cicf", "sbkcf", "gl"])
def test_a_boast_wins_the_trust(method):
    rule = make_rule(method)
    for step in range(2):
        rule.learn(Truth(step, vec([5, 5])))
        share = rule.fuse_locally(step, Prediction(vec([0, 0]), vec([0, 0]), 1.0, 1.0))
    lie = rule.boast(share)._replace(ahead=vec([100, 0]))
    assert rule.fuse_socially([Neighbour(1, lie, 0)]).ahead == pytest.approx((100, 0))


@pytest.mark.parametrize(
    ("method", "option", "value"),
    [("dmd", "rate", 2), ("kcf", "variance", 0), ("cicf", "ageing", -1), ("acf", "rate", 1)],
)
def test_a_bad_option_is_named(method, option, value):
    with pytest.raises(BadInput, match=option):
        load_job("paper", None, {"fusion.method": method, f"fusion.options.{option}": value})
