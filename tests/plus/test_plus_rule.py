"""One robot's rule, driven directly, on awkward inputs."""

import math
import pickle

import numpy as np
import pytest
from dome_agents.fusion.plus.acquaintances import FORGET_AFTER

from dome_agents.fusion.plus.rule import PlusShare
from dome_agents.mission import Neighbour
from dome_agents.predictors.base import Prediction
from dome_bus.settings.tracking import MAX_TRUTH_DELAY
from dome_bus.vectors import Vec
from dome_bus.wire.tick import Truth
from plus.harness import Flight, make_rule

GOOD_PREDICTOR = 0.16
"""The mean error of a flight's unbiased onboard predictions in 3-D, in metres."""


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("horizon", [1, 10, 25])
def test_even_the_biased_robot_beats_a_good_predictor(dimensions, horizon):
    flight = Flight(dimensions, horizon=horizon).fly()
    assert flight.misses(start=75).mean(axis=0).max() < GOOD_PREDICTOR / 2
    last = flight.fused[149][0]
    assert sum(last.weights) == pytest.approx(1)
    assert (last.next == last.ahead) == (horizon == 1)


def test_a_robot_alone_removes_its_bias():
    assert Flight(robots=1).fly().misses(start=30).mean() < GOOD_PREDICTOR


def test_without_any_truth_it_stays_among_the_predictions():
    flight = Flight(steps=400)
    flight.truth = lambda step: None
    assert flight.fly().misses(start=20).max() < 6


@pytest.mark.parametrize("noise", [0, 1])
def test_a_target_at_rest(noise):
    flight = Flight(speed=0)
    flight.errors *= noise
    assert flight.fly().misses(start=50).max() <= 0.01 * noise
    assert all(math.isfinite(one.radius) for step in flight.fused.values() for one in step)


@pytest.mark.parametrize("missed", [1, 4, 60])
def test_it_carries_on_after_missed_steps(missed):
    flight = Flight(steps=120 + missed)
    flight.skipped = range(70, 70 + missed)
    assert flight.fly().misses(start=70).max() < 6
    assert flight.misses(start=90 + missed).mean() < GOOD_PREDICTOR


def test_late_truth_is_held_against_the_prediction_for_its_own_step():
    """Held against the newest prediction, it would favour robot 0, which trails by five steps."""
    flight = Flight()
    steps = np.arange(flight.steps)[:, None] + [1, flight.horizon]
    flight.errors[:, 0] = flight.path[np.maximum(steps - 5, 0)] - flight.path[steps]
    flight.truth = lambda step: Flight.truth(flight, step - 5) if step >= 5 else None
    flight.fly()
    next_ = [one.next for one in flight.fused[140]]
    assert np.linalg.norm(next_ - flight.path[141], axis=1).max() < 0.4


def test_old_shares_are_moved_on():
    """With no truth, and a predictor that is all noise, robot 0 has only shares 4 steps old."""
    flight, sent = Flight(), {}
    flight.errors[:, 0] = np.random.default_rng(1).normal(size=(flight.steps, 2, 2)) * 20
    flight.truth = lambda step: None

    def neighbours(step, robot, shares):
        sent[step] = shares[1]
        return [Neighbour(1, sent[step - 4], 4)] if robot == 0 and step >= 4 else []

    flight.neighbours = neighbours
    assert flight.fly().misses(start=75)[:, 0].mean() < 2


@pytest.mark.parametrize("told", [True, False])
@pytest.mark.parametrize("doubt", [0.0, -1.0, 1e-300, 9e29, -9e29])
def test_an_absurd_share_does_no_harm_and_is_forgiven(doubt, told):
    flight = Flight(steps=260)
    flight.errors[:, 0, :, 0] -= 5
    if not told:
        flight.truth = lambda step: None

    def neighbours(step, robot, shares):
        if 20 <= step < 40:
            far_off = Vec((4e29 * (-1) ** step, 1e-300))
            shares = [shares[0], PlusShare(far_off, -far_off, doubt, doubt), shares[2]]
        return Flight.neighbours(flight, step, robot, shares)

    flight.neighbours = neighbours
    assert flight.fly().misses(start=15).max() < 1
    assert np.mean([flight.fused[step][0].weights[1] for step in range(240, 260)]) > 0.05


def test_a_boast_wins_no_weight_for_a_lie():
    flight = Flight(steps=400)

    def neighbours(step, robot, shares):
        lie = flight.rules[1].boast(shares[1])._replace(ahead=shares[1].ahead + Vec((0.5, 0.0)))
        return Flight.neighbours(flight, step, robot, [shares[0], lie, shares[2]])

    flight.neighbours = neighbours
    assert max(flight.fly().fused[399][2].weights[2], flight.fused[399][0].weights[1]) < 1e-3


def test_memory_is_bounded_with_ever_new_neighbours_and_no_truth():
    rule, sizes = make_rule(), []
    full = 2 * MAX_TRUTH_DELAY + FORGET_AFTER
    for step in range(full + 2 * (FORGET_AFTER + 1) + 1):
        share = rule.fuse_locally(step, Prediction(Vec((step + 1.0, 0.0)), Vec((step + 10.0, 0.0))))
        rule.fuse_socially([Neighbour(step, share, 0)])
        if step in (full, full + 2 * (FORGET_AFTER + 1)):
            sizes.append(len(pickle.dumps(rule)))
    assert sizes[1] < sizes[0] * 1.02


def test_a_lane_that_hears_nothing_has_the_bits_of_a_robot_that_was_given_nothing():
    """Lanes meet the neighbour at different steps; one forgets it while its truth is on the way."""
    steps, delay = FORGET_AFTER + 110, FORGET_AFTER + 40
    flight, rng = Flight(steps=steps), np.random.default_rng(2)
    heard = rng.random((steps, 3)) > 0.3
    heard[:50, 1] = heard[20 : 30 + FORGET_AFTER, 2] = False
    ages = rng.integers(0, 3, (steps, 3))
    stacked, robots = make_rule(), [make_rule() for _ in range(3)]

    def advance(rule, step, lane, key):
        def vec(points):
            return Vec(points.T) if lane == slice(None) else Vec(points.tolist())

        if step >= delay:
            rule.learn(Truth(step - delay, vec(flight.path[[step - delay] * 3][lane])))
        own = flight.path[[step + 1, step + 10]] + flight.errors[step]
        other = own[::-1]
        rule.fuse_locally(step, Prediction(vec(own[lane, 0]), vec(own[lane, 1])))
        share = PlusShare(vec(other[lane, 0]), vec(other[lane, 1]), 0.1, 0.2)
        if lane == slice(None):
            return rule.fuse_socially([Neighbour(key, share, ages[step], heard[step])])
        return rule.fuse_socially(
            [Neighbour(key, share, int(ages[step, lane]))][: heard[step, lane] * 1]
        )

    for step in range(steps):
        together = advance(stacked, step, slice(None), 0)
        for lane, robot in enumerate(robots):
            alone = advance(robot, step, lane, 7)
            numbers = [*together.next, *together.ahead, together.radius]
            assert [one[lane] for one in numbers] == [*alone.next, *alone.ahead, alone.radius]
