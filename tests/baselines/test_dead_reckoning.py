import numpy as np
import pytest
from numpy.testing import assert_allclose

from baselines.harness import HORIZON, make_rule, vec
from dome_agents.predictors.base import Prediction
from dome_bus.wire.tick import Truth

STEPS = 300
TIME = np.arange(STEPS + HORIZON)[:, None]
HELIX = np.hstack([30 * np.cos(TIME / 30), 30 * np.sin(TIME / 30), 0.1 * TIME])
"""At 1 m a step."""


def forecasts(told, every=1, delay=0, until=STEPS):
    rule, nothing, found = make_rule("dead-reckoning", 3), vec([0, 0, 0]), []
    for step in range(STEPS):
        described = step - delay
        if 0 <= described < until and described % every == 0:
            rule.learn(Truth(described, vec(told[described])))
        found.append(rule.fuse_locally(step, Prediction(nothing, nothing)).ahead)
    return np.array(found)


def settled_error(found):
    return np.linalg.norm(found - HELIX[HORIZON:], axis=1)[STEPS // 2 :].mean()


@pytest.mark.parametrize(("every", "delay"), [(1, 0), (10, 0), (3, 20)])
def test_it_follows_a_clean_turn_almost_exactly(every, delay):
    assert settled_error(forecasts(HELIX, every, delay)) < 0.02


@pytest.mark.parametrize("noise", [0.1, 1.0, 5.0])
def test_it_filters_noise_that_it_is_not_told_of(noise):
    told = HELIX + np.random.default_rng(0).normal(0, noise, HELIX.shape)
    assert settled_error(forecasts(told)) < 1.2 * noise * np.sqrt(3)


def test_it_has_no_scale():
    told = HELIX + np.random.default_rng(0).normal(0, 0.5, HELIX.shape)
    for scale in (1e-4, 1e4):
        assert_allclose(forecasts(told * scale) / scale, forecasts(told), atol=1e-6)


def test_in_a_long_silence_it_gives_the_onboard_prediction():
    found = forecasts(HELIX, until=100)
    assert_allclose(found[140], HELIX[140 + HORIZON], atol=0.1)
    assert not found[160:].any()


def test_a_parked_target_stays_where_it_is():
    assert np.array_equal(forecasts(np.full_like(HELIX, 7.0)), np.full((STEPS, 3), 7.0))
