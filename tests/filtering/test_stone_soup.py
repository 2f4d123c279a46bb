"""The filters against Stone Soup's, on the same sightings."""

from datetime import datetime, timedelta

import numpy as np
import pytest
from scipy.stats import multivariate_normal
from stonesoup.functions import gm_reduce_single
from stonesoup.models.measurement.linear import LinearGaussian
from stonesoup.models.measurement.nonlinear import (
    CartesianToBearingRange,
    CartesianToElevationBearingRange,
)
from stonesoup.models.transition import linear
from stonesoup.predictor.kalman import KalmanPredictor
from stonesoup.types.angle import Bearing, Elevation
from stonesoup.types.array import StateVectors
from stonesoup.types.detection import Detection
from stonesoup.types.hypothesis import SingleHypothesis
from stonesoup.types.state import GaussianState
from stonesoup.updater.kalman import ExtendedKalmanUpdater, KalmanUpdater

from dome_agents.filtering.arrays import Lanes
from dome_agents.filtering.imm import Belief, Imm, Mode
from dome_agents.filtering.kalman import condition, triangle
from dome_agents.filtering.misfit import compare
from dome_agents.fuser import Fuser
from dome_agents.fusion import icf
from dome_agents.predictors import PREDICTORS
from dome_agents.sensing.reports import Reporter
from dome_bus.vectors import Pose
from dome_bus.wire.sighting import sighting_from
from support import briefing

START = datetime(2030, 1, 1)


def at(step):
    return START + timedelta(seconds=0.1 * step)


def updated(state, values, model, updater=KalmanUpdater):
    detection = Detection(values, timestamp=state.timestamp, measurement_model=model)
    return updater(model).update(SingleHypothesis(state, detection))


def random_covariance(rng, size, spread):
    root = rng.normal(size=(size, size)) * spread
    return root @ root.T / size


@pytest.mark.parametrize("width", [2, 3])
def test_the_imm_is_the_textbooks_on_stone_soups_kalman_filters(width):
    """S is so large that the target counts as slow, which leaves the modes linear."""
    rng, scale, size = np.random.default_rng(width), 1e9, 3 * width
    modes = [
        Mode(5.0, 1.0, 0.1 / scale),
        Mode(1.0, 0.5, 3 / scale),
        Mode(9.0, 0.1, 30 / scale, 0.6),
    ]
    imm, (rows, columns, places) = Imm(width, 0.1, scale, modes), triangle(size)
    leaves = 1 - np.exp(-0.1 / np.array([mode.lasts for mode in modes]))
    odds = np.array([mode.odds for mode in modes])
    switches = np.diag(1 - leaves) + np.outer(leaves, odds / odds.sum())
    predictors = []
    for mode in modes:
        kept = np.exp(-0.1 / mode.fades_in)
        model = linear.LinearGaussianTimeInvariantTransitionModel(
            transition_matrix=np.kron([[1, 1, kept], [0, 1, kept], [0, 0, kept]], np.eye(width)),
            covariance_matrix=np.kron(np.ones((3, 3)), np.eye(width))
            * (mode.wander * scale) ** 2
            * 1e-5,
        )
        predictors.append(KalmanPredictor(model))

    first, chances = random_covariance(rng, size, 0.3), np.full(3, 1 / 3)
    states = [GaussianState(np.zeros(size), first, at(0))] * 3
    belief = Belief(
        np.zeros((3, size, 1)), np.tile(first[rows, columns, None], (3, 1, 1)), chances[:, None]
    )
    for step in range(1, 40):
        noise = random_covariance(rng, width, 0.3) + 0.01 * np.eye(width)
        seen = rng.multivariate_normal(np.full(width, 0.3 * abs(step - 20) - 6), noise)
        model = LinearGaussian(size, range(width), noise)
        means = StateVectors([state.state_vector for state in states])
        covariances = np.stack([state.covar for state in states], axis=2)
        flows, states = chances[:, None] * switches, []
        chances = flows.sum(axis=0)
        for index, predictor in enumerate(predictors):
            mixed = gm_reduce_single(means, covariances, flows[:, index] / flows[:, index].sum())
            prior = predictor.predict(GaussianState(*mixed, at(step - 1)), timestamp=at(step))
            expected = KalmanUpdater(model).predict_measurement(prior)
            chances[index] *= multivariate_normal.pdf(seen, np.ravel(expected.mean), expected.covar)
            states.append(updated(prior, seen, model))
        chances /= chances.sum()

        information = np.linalg.inv(noise)
        evidence = np.column_stack([information, information @ seen])[..., None]
        belief = imm.update(imm.predict(belief), evidence)
        assert belief.chances[:, 0] == pytest.approx(chances, abs=1e-7)
        for index, state in enumerate(states):
            assert belief.mean[index, :, 0] == pytest.approx(np.ravel(state.mean), abs=1e-7)
            assert belief.covariance[index, places, 0] == pytest.approx(state.covar, abs=1e-7)
    assert chances.max() < 0.999, "every mode had a say"


@pytest.mark.parametrize("width", [2, 3])
@pytest.mark.parametrize("kind", ["range-bearing", "bearing", "range"])
def test_a_polar_sighting_updates_as_the_extended_kalman_filter_does(kind, width):
    """The two differ in the second order, which is 1% of the correction at this distance."""
    rng, size = np.random.default_rng(5), 3 * width
    own = briefing(None)
    own = type(own)(**vars(own) | {"dimensions": width})
    pose, target = Pose.of([*[3.0, -4.0, 1.0][:width], 0.7]), np.array([-50.0, 60.0, 5.0][:width])
    x, y, *up = target + rng.normal(size=width) * 0.2 - pose.position
    keys = {"range": np.linalg.norm([x, y, *up]), "bearing": np.arctan2(y, x) - pose.heading}
    keys |= {"elevation": np.arctan2(up[0], np.hypot(x, y))} if up else {}
    angles = [Elevation(keys["elevation"])] * len(up) if up else []
    values = [*angles, Bearing(keys["bearing"]), keys["range"]]
    variances = [1e9 if kind == "range" else 0.003**2] * (width - 1)
    variances.append(1e9 if kind == "bearing" else 0.2**2)
    model = (CartesianToElevationBearingRange if up else CartesianToBearingRange)(
        ndim_state=size,
        mapping=range(width),
        noise_covar=np.diag(variances),
        translation_offset=np.array(pose.position)[:, None],
        rotation_offset=np.array([[0], [0], [pose.heading]]),
    )
    prior = GaussianState([*target, *[0] * 2 * width], random_covariance(rng, size, 0.3), START)
    theirs = updated(prior, values, model, ExtendedKalmanUpdater)

    given = {name: value for name, value in keys.items() if (name == "range") <= ("range" in kind)}
    given = {"range": keys["range"]} if kind == "range" else given
    sighting = sighting_from(
        given | {"noise": 0.2, "angle_noise": 0.003}, 0, pose, own.sensor, width
    )
    assert sighting.kind == kind
    report = Reporter(own, Lanes(0.0)).report([sighting], 0)
    position, covariance = target[None, :, None], np.array(prior.covar)[None, ..., None]
    misfit = compare(report[None], position, covariance[:, :width, :width], own.scale)
    rows, columns, places = triangle(size)
    mean, upper = np.array(prior.mean, float)[None], covariance[:, rows, columns]
    condition(mean, upper, misfit.evidence(position, np.ones((1, 1)))[0])

    correction = np.array(theirs.mean - prior.mean, float)
    assert np.abs(correction).max() > 0.01
    assert np.abs(mean[0] - np.array(theirs.mean, float)).max() < 0.02 * np.abs(correction).max()
    assert upper[0, places, 0] == pytest.approx(np.array(theirs.covar), abs=1e-3)


def test_icf_on_a_complete_graph_is_the_central_kalman_filter():
    rng, noises = np.random.default_rng(1), [0.2, 0.5, 1.0]
    team = [
        Fuser(robot, 3, speed=10.0, noise=noise, method="icf", options={"gate": 1e9})
        for robot, noise in enumerate(noises)
    ]
    along_an_axis = linear.ConstantVelocity((10 * icf.PROCESS_NOISE) ** 2)
    predictor = KalmanPredictor(linear.CombinedLinearGaussianTransitionModel([along_an_axis] * 2))
    state = GaussianState([0, 0, 0, 0], np.eye(4) * 100, at(-1))
    for step in range(60):
        seen = [np.array([step, 0.01 * step**2]) + rng.normal(size=2) * noise for noise in noises]
        air = [robot.share(step, reading) for robot, reading in zip(team, seen, strict=True)]
        fused = [robot.fuse(air) for robot in team]
        state = predictor.predict(state, timestamp=at(step))
        for reading, noise in zip(seen, noises, strict=True):
            posterior = updated(state, reading, LinearGaussian(4, (0, 2), np.eye(2) * noise**2))
            state = GaussianState(posterior.mean, posterior.covar, at(step))
    ahead = np.ravel(predictor.predict(state, timestamp=at(69)).mean)[[0, 2]]
    for one in fused:
        assert one.ahead == pytest.approx(ahead, abs=2e-3)  # A shared noise has 11 bits.


@pytest.mark.parametrize(
    ("name", "model", "spreads"),
    [
        ("constant-velocity", linear.ConstantVelocity(9.0), [100.0]),
        ("constant-acceleration", linear.ConstantAcceleration(4.0), [100.0, 25.0]),
    ],
)
def test_a_predictor_weighs_each_reading_by_its_own_noise(name, model, spreads):
    rng, ours, predictor = (
        np.random.default_rng(2),
        PREDICTORS[name](briefing()),
        KalmanPredictor(model),
    )
    state = GaussianState([1.0, *[0] * len(spreads)], np.diag([0.3, *spreads]), at(0))
    ours.weigh(0, [1.0, 0.0], 0.3, True)
    for step in np.cumsum(rng.integers(1, 6, 25)).tolist():
        variance, reading = rng.uniform(0.01, 4), np.sin(step / 20) * 20 + rng.normal()
        prior = predictor.predict(state, timestamp=at(step))
        state = updated(prior, [reading], LinearGaussian(state.ndim, [0], np.array([[variance]])))
        theirs = predictor.predict(state, timestamp=at(step + 10))
        found = ours.weigh(step, [reading, 0.0], variance, True)
        assert found.ahead[0] == pytest.approx(theirs.mean[0, 0])
        assert found.ahead_covariance == pytest.approx(theirs.covar[0, 0])
