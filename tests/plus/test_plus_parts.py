"""The parts of ``dome-plus``, against answers found in other ways."""

import numpy as np
import pytest
from dome_agents.fusion.plus.extrapolation import arc
from dome_agents.fusion.plus.trail import Trail
from dome_agents.fusion.plus.truth_noise import TruthNoise
from dome_agents.fusion.plus.weighing import ABSENT, Estimate, fuse

from dome_agents.fusion.plus.radius import Radius
from dome_agents.fusion.plus.regression import Regression, Sample
from dome_agents.fusion.plus.tuning import Tuning
from dome_bus.vectors import Vec
from dome_bus.wire.tick import Truth


def vec(array):
    return Vec(np.asarray(array, float).tolist())


def helix(step):
    return vec([40 * np.cos(0.03 * step), 40 * np.sin(0.03 * step), 0.2 * step])


def test_weights_go_as_the_inverse_square_of_the_variance():
    positions = [vec([0, 0]), vec([5, 10]), vec([1e29, 1e29])]
    (position, variance), weights = fuse(positions, [1.0, 2.0, ABSENT])
    assert [*position, variance, *weights] == pytest.approx([1, 2, 1.2, 0.8, 0.2, 0])


def test_the_regression_agrees_with_least_squares():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(600, 4, 3))
    features[:, 1] += 3 * features[:, 0]
    outcomes = np.einsum("sfa,f->sa", features, [2, -1, 0.5, 0]) + rng.normal(size=(600, 3)) * 0.1
    regression = Regression(4, rate=0.0, ridge=1e-6)
    samples = [Sample(vec([7, 7, 7]), [vec(one) for one in row]) for row in features]
    for sample, outcome in zip(samples, outcomes, strict=True):
        regression.learn(sample, vec(outcome + 7), 0.0)
    best = np.linalg.lstsq(features.transpose(0, 2, 1).reshape(-1, 4), outcomes.ravel())[0]
    assert regression.predict(samples[0]) == pytest.approx(7 + best @ features[0], abs=0.02)


@pytest.mark.parametrize(("every", "delay"), [(1, 0), (1, 5), (10, 0), (7, 3)])
def test_the_arc_is_exact_on_a_steady_turn_however_the_truth_comes(every, delay):
    trail = Trail(10)
    trail.start(0, helix(0))
    for step in range(1, 60):
        trail.extend(vec([0, 0, 0]))
        if step > delay and (step - delay) % every == 0:
            trail.correct(step - delay, helix(step - delay))
        if step > 40:
            # A chord is a little shorter than its arc.
            assert arc(trail, 10) == pytest.approx(helix(step + 10), abs=0.001 * every**2)


@pytest.mark.parametrize("size", [0.0, 0.3, 30.0])
def test_the_truths_noise_is_found_at_uneven_steps(size):
    rng, noise, found = np.random.default_rng(0), TruthNoise(Tuning(), 10.0), []
    for step in np.cumsum(rng.integers(1, 4, 400)).tolist():
        error, own_error = rng.normal(size=(2, 3)) / 3**0.5 * [[size], [1.0]]
        found.append(
            noise.measure(Truth(step, helix(step) + vec(error)), vec(error - own_error), True)
        )
    assert np.mean(found[50:]) ** 0.5 == pytest.approx(size, rel=0.15, abs=0.01)


@pytest.mark.parametrize("stated_variance", [0.01, 1.0, 100.0])
def test_the_radius_settles_at_the_ninth_decile_of_heavy_tailed_errors(stated_variance):
    errors = np.random.default_rng(0).standard_t(2, size=(3000, 2))
    radius, radii = Radius(horizon=10), []
    for step, error in enumerate(errors):
        radius.learn(Truth(step, vec(error)), True)
        radii.append(radius.around(step, Estimate(vec([0, 0]), stated_variance)))
    decile = np.quantile(np.linalg.norm(errors, axis=1), 0.9)
    assert np.median(radii[1000:]) == pytest.approx(decile, rel=0.15)
