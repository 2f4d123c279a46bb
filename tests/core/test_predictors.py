import numpy as np
import pytest

from dome_agents.predictors.polynomial import ConstantAcceleration, ConstantVelocity
from dome_agents.predictors.turn import ConstantTurn
from support import briefing, run, telemetry, write_helix

PATHS = {
    ConstantVelocity: lambda t: (3 + 8 * t, -6 * t),
    ConstantAcceleration: lambda t: (8 * t + 0.5 * t * t, -t * t),
    ConstantTurn: lambda t: (25 * np.cos(0.4 * t), 25 * np.sin(0.4 * t)),
}


def final_error(kind, path, steps):
    predictor = kind(briefing("default"))
    for step in steps:
        prediction = predictor.predict(step, path(step * 0.1))
    return np.linalg.norm(np.subtract(prediction.ahead, path((step + 10) * 0.1)))


@pytest.mark.parametrize("kind", PATHS)
@pytest.mark.parametrize("motion", PATHS)
@pytest.mark.parametrize("steps", [range(300), range(0, 600, 3)], ids=["every step", "with jumps"])
def test_a_filter_is_exact_only_on_its_own_motion_and_on_a_straight_line(kind, motion, steps):
    error = final_error(kind, PATHS[motion], steps)
    assert error < 1e-3 if motion in (kind, ConstantVelocity) else error > 0.1


@pytest.mark.parametrize("dt", [1.0, 10.0])
def test_the_turn_filter_stays_stable_with_long_steps(tmp_path, dt):
    turn, straight = (
        run(
            tmp_path, dt=dt, horizon=2, steps=200, predictors__model=model, fusion__method="onboard"
        )
        for model in ("constant-turn", "constant-velocity")
    )
    assert turn["mean_error"] < 1.2 * straight["mean_error"]


def test_constant_velocity_equals_a_textbook_kalman_filter():
    readings = np.random.default_rng(1).normal(size=(200, 2)).cumsum(axis=0)
    predictor = ConstantVelocity(briefing("default"))
    dt, density, variance = 0.1, 3.0**2, 0.5**2
    move = np.array([[1, dt], [0, 1]])
    noise = density * np.array([[dt**3 / 3, dt**2 / 2], [dt**2 / 2, dt]])
    state, covariance = np.array([readings[0], [0, 0]]), np.diag([variance, 100.0])
    predictor.predict(0, readings[0])
    for step, reading in enumerate(readings[1:], 1):
        state, covariance = move @ state, move @ covariance @ move.T + noise
        gain = covariance[:, :1] / (covariance[0, 0] + variance)
        state, covariance = state + gain * (reading - state[0]), covariance - gain * covariance[0]
        prediction = predictor.predict(step, reading)
        assert prediction.ahead == pytest.approx(state[0] + state[1])
    assert prediction.next_covariance == pytest.approx((move @ covariance @ move.T + noise)[0, 0])


def test_real_predictors_never_see_the_future(tmp_path):
    one = write_helix(tmp_path / "one.csv")
    rows = np.loadtxt(one, delimiter=",", skiprows=1)
    rows[rows[:, 0] > 18.01, 1:] = rows[rows[:, 0] > 18.01, 1:][::-1]
    other = tmp_path / "other.csv"
    np.savetxt(other, rows, delimiter=",", header="time,x,y,z", comments="")
    fixed = {"sensors": {"noise": 0.05, "bias": 2.0}, "fusion__loss_scale": 5.0}
    a, b = (telemetry(run(tmp_path / "run", track=t, **fixed)) for t in (one, other))
    names, before = ["onboard_ahead_x", "social_ahead_x"], a["step"] <= 180
    np.testing.assert_allclose(a[before][names], b[before][names], atol=1e-6)
    assert (a[~before][names] - b[~before][names]).abs().max().min() > 0.1
