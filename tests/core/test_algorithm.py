"""Algorithm 1, against steps worked by hand, a literal transcription, and Theorem 1."""

import math

import numpy as np
import pytest

from dome_agents.fusion.dome import Dome, DomeShare
from dome_agents.mission import Neighbour
from dome_agents.predictors.base import Prediction
from dome_bus.vectors import Vec
from dome_bus.wire.tick import Truth
from support import briefing, run, telemetry, world, write_helix


def at(x):
    return Vec((x, 0.0))


def test_three_steps_worked_by_hand():
    # With these rates, a loss of 0.1 (1 m) halves a weight.
    rate = 10 * math.log(2)
    rule = Dome(briefing(fusion={"loss_scale": 10, "local_rate": rate, "social_rate": rate}))

    assert rule.fuse_locally(0, Prediction(at(2), at(20))) == (at(2), at(20), 0)
    fused = rule.fuse_socially([Neighbour(1, DomeShare(at(4), at(10), 0.0), 0)])
    assert (fused.next, fused.ahead, fused.weights) == (at(3), at(15), [0.5, 0.5])

    # Both experts said 2 and the truth is 1: alpha stays 1/2, and the robot's weight halves.
    rule.learn(Truth(1, at(1)))
    share = rule.fuse_locally(1, Prediction(at(5), at(25)))
    assert np.hstack(share) == pytest.approx([4, 0, 20, 0, math.log(1 / 2)])
    fused = rule.fuse_socially([Neighbour(1, DomeShare(at(1), at(5), 0.0), 0)])
    assert np.hstack(fused[:3]) == pytest.approx([2, 0, 10, 0, 1 / 3, 2 / 3])

    # The truth is 3. Onboard said 5, the previous social one 3: alpha is (1/4) / (1/4 + 1).
    rule.learn(Truth(2, at(3)))
    share = rule.fuse_locally(2, Prediction(at(7), at(30)))
    assert np.hstack(share) == pytest.approx([3, 0, 14, 0, math.log(1 / 4)])
    assert rule.fuse_socially([]).onboard_weight == pytest.approx(1 / 5)


def transcription(onboard, truth, heard, fusion, delay):
    """The paper's lines for the whole swarm, with plain weights. Axes: step, robot, reach, axis."""

    def loss(predicted, step):
        errors = np.linalg.norm(predicted[:, 0] - truth[step], axis=1)
        return np.minimum(errors / fusion.loss_scale, 1)

    steps, robots = onboard.shape[:2]
    local, social, previous = (np.empty_like(onboard) for _ in range(3))
    own, other, weight = np.ones((3, robots))
    for t in range(steps):
        if (seen := t - delay) > 0:
            own = own * np.exp(-fusion.local_rate * loss(onboard[seen - 1], seen))
            other = other * np.exp(-fusion.local_rate * loss(previous[seen - 1], seen))
            weight = weight * np.exp(-fusion.social_rate * loss(local[seen - 1], seen))
        if t % fusion.reset_every == 0:
            own, other, weight = np.ones((3, robots))
        alpha = (own / (own + other))[:, None, None]
        previous[t] = social[t - 1] if t else onboard[0]
        local[t] = alpha * onboard[t] + (1 - alpha) * previous[t]
        for i in range(robots):
            near = [i, *heard[t * robots + i]]
            social[t, i] = np.average(local[t, near], axis=0, weights=weight[near])
    return social


@pytest.mark.parametrize(("axes", "delay"), [("xy", 0), ("xyz", 0), ("xy", 3)])
def test_a_run_follows_the_papers_lines_and_measure(tmp_path, axes, delay):
    track = write_helix(tmp_path / "helix.csv") if axes == "xyz" else None
    finished = run(tmp_path / "run", "paper", track=track, steps=120, truth__delay=delay)
    rows, truth = telemetry(finished), world(finished)[list(axes)].to_numpy()

    def predictions(source):
        names = [f"{source}_{reach}_{axis}" for reach in ("next", "ahead") for axis in axes]
        return rows[names].to_numpy().reshape(120, 6, 2, len(axes))

    fusion = finished.scenario.fusion
    social = transcription(predictions("onboard"), truth, rows["heard"], fusion, delay)
    np.testing.assert_allclose(predictions("social"), social, rtol=0, atol=1e-9)

    errors = np.linalg.norm(social[:-10, :, 1] - truth[10:, None], axis=-1)
    one_step = np.linalg.norm(social[:-1, :, 0] - truth[1:, None], axis=-1)
    assert finished["robot_errors"] == pytest.approx(errors.mean(axis=0))
    for name, found in (("loss", errors), ("one_step_loss", one_step)):
        assert finished[name] == pytest.approx(np.minimum(found / fusion.loss_scale, 1).sum() / 6)


def test_weights_do_not_underflow_without_resets():
    rule = Dome(briefing(fusion__reset_every=0))
    for step in range(2000):
        rule.learn(Truth(step, at(0)))
        share = rule.fuse_locally(step, Prediction(at(1e3), at(1e3)))
        twice_as_trusted = share._replace(log_weight=share.log_weight + math.log(2))
        fused = rule.fuse_socially([Neighbour(1, twice_as_trusted, 0)])
    assert share.log_weight == pytest.approx(-19990)
    assert fused.weights == pytest.approx([1 / 3, 2 / 3])


class OffByIndex:
    """Under a perfect sensor, robot i is wrong by about 10 (i + 1) metres."""

    def __init__(self, briefing):
        self.error = 10.0 * (briefing.robot + 1)

    def predict(self, step, reading):
        return 2 * [(reading[0] + self.error, reading[1])]


def test_theorem_1s_limit_weights(tmp_path):
    p = 0.4
    finished = run(
        tmp_path,
        steps=2500,
        swarm={"robots": 4, "topology": "complete"},
        network__drop=p,
        sensors={"noise": 0, "bias": 0},
        predictors__model=OffByIndex,
        fusion={"method": "dome", "reset_every": 0, "onboard_weight": 1},
    )
    rows = telemetry(finished).query("step >= 100")
    for robot, own in rows.groupby("robot"):
        weights = np.zeros(4)
        for heard, given in zip(own["heard"], own["weights"], strict=True):
            weights[heard] += given / len(own)
        weights[robot] = own["own_weight"].mean()
        limit = [(1 - p) * p**k for k in range(robot)] + [p**robot] + [0] * (3 - robot)
        assert weights == pytest.approx(limit, abs=0.03)
