"""Robots that lose sight of the target, or never had it, under every rule."""

import math
import random

import numpy as np
import pytest

from dome_agents.fuser import Fuser
from dome_agents.fusion import RULES
from dome_orchestrator.engines.stacked.stack import score_stacked
from dome_orchestrator.missions import load_job
from support import assert_same_telemetry, run, telemetry, write_helix

LIFETIME = 50
every_rule = pytest.mark.parametrize(
    "method", [name for name in RULES if name not in ("alone", "central")]
)


def target(step):
    """At 1 m/s, on a circle of 10 m."""
    return 10 * math.cos(step / 100), 10 * math.sin(step / 100)


def errors(method, robots, steps, sees, linked=lambda a, b: True, truth=lambda step: False):
    """With the axes (step, robot), and NaN where there is no prediction."""
    dice = random.Random(1)
    team = [Fuser(robot, robots, speed=1.0, noise=0.02, method=method) for robot in range(robots)]
    found = np.full((steps, robots), np.nan)
    for step in range(steps):
        air = []
        for robot, fuser in enumerate(team):
            reading = [axis + dice.gauss(0, 0.02) for axis in target(step)]
            told = target(step) if truth(step) else None
            air.append(fuser.share(step, reading if sees(step, robot) else None, told))
        for robot, fuser in enumerate(team):
            if fused := fuser.fuse(data for n, data in enumerate(air) if linked(n, robot)):
                found[step, robot] = math.dist(fused.ahead, target(step + 10))
    return found


def line(a, b):
    return abs(a - b) == 1


@every_rule
@pytest.mark.parametrize("blind_for", [30, 200])
def test_a_blind_robot_does_not_drag_one_that_sees(method, blind_for):
    def sees(step, robot):
        return step < 50 or (robot == 0 and step >= 50 + blind_for)

    found = errors(method, 2, 150 + blind_for, sees)
    assert found[70 + blind_for :].mean(axis=0).max() < 0.5
    if blind_for > LIFETIME:
        # Nothing of the old prediction, 15 m away, is left even in the first step.
        assert found[50 + blind_for :].max() < 1.5


@every_rule
def test_news_is_passed_along_a_line_and_dies_with_its_source(method):
    found = errors(method, 6, 250, lambda step, robot: robot == 0 and step < 100, line)
    assert np.isfinite(found[4:100]).all()
    assert found[40:100].mean(axis=0).max() < 0.7
    assert np.isnan(found[100 + LIFETIME :]).all()


@every_rule
def test_a_ring_of_blind_robots_keeps_nothing_alive(method):
    found = errors(method, 4, 160, lambda step, robot: step < 30 + 5 * robot)
    assert np.isfinite(found[: 45 + LIFETIME - 1]).all()
    assert np.isnan(found[45 + LIFETIME :]).all()


def test_a_slow_sensor_is_not_a_blind_one():
    team = [Fuser(robot, 2, speed=1.0, method="acf") for robot in (0, 1)]
    for step in range(40):
        air = [team[0].share(step, target(step))]
        air.append(team[1].share(step, None if step % 10 else target(step)))
        assert [fuser.fuse(air).weights for fuser in team] == [[0.5, 0.5]] * 2


@pytest.mark.parametrize("method", ["dome", "kcf"])
def test_a_prediction_does_not_outlive_a_pause(method):
    fuser = Fuser(0, 1, speed=1.0, method=method)
    for step in (*range(20), 600):
        fuser.share(step, (0.1 * step, 0.0))
        fused = fuser.fuse([])
    assert fused.next == pytest.approx((60, 0), abs=0.2)


@pytest.mark.parametrize("method", ["dome-plus", "dead-reckoning"])
def test_a_rule_that_follows_the_truth_needs_no_sight(method):
    found = errors(method, 2, 260, lambda step, robot: step < 20, truth=lambda step: step < 200)
    assert found[20:200].mean() < 0.1
    assert np.isnan(found[200 + LIFETIME :]).all()


def test_numpys_numbers_give_what_pythons_do():
    def shares(whole, real):
        options = {"speed": real(1), "dt": real(0.125), "local_rate": real(2), "horizon": whole(8)}
        fuser = Fuser(whole(1), whole(3), method="dome", **options)
        for step in range(20):
            place = np.array([5e6 + step, 0.0])
            yield fuser.share(whole(step), place, place, whole(step))
            yield fuser.fuse([])[:2]

    assert list(shares(np.int64, np.float32)) == list(shares(int, float))


@pytest.mark.parametrize("method", ["dome", "dome-plus"])
def test_all_engines_agree_across_gaps_in_a_track(tmp_path, method):
    track = write_helix(tmp_path / "gap.csv", seconds=16, skip=(3, 10))
    restart = {"kind": "crash", "robots": [2], "at": 1.0, "until": 4.5}
    keys = {"fusion.method": method, "swarm.robots": 4, "faults": [restart, {"kind": "delay"}]}
    batch, processes = (run(tmp_path, keys, e, track) for e in ("batch", "processes"))
    assert_same_telemetry(batch, processes)
    rows = telemetry(batch).set_index(["step", "robot"])
    assert rows.loc[90, "social_ahead_x"].isna().all()
    assert math.isnan(rows.loc[(55, 2), "onboard_ahead_x"])
    assert math.isfinite(rows.loc[(55, 2), "social_ahead_x"]), "from late shares"

    keys["faults"] = [{"kind": "delay"}]
    [[stacked]] = score_stacked([load_job(keys, track)], [1])
    alone = run(tmp_path, keys, "batch", track)
    for name in ("loss", "availability"):
        assert stacked.figures[name] == pytest.approx(alone[name], rel=1e-12)


def test_a_sensor_that_is_always_slow_keeps_its_say():
    team = [Fuser(robot, 2, speed=1.0, method="acf") for robot in (0, 1)]
    for step in range(100):
        air = [team[0].share(step, target(step))]
        air.append(team[1].share(step, None if step % 20 else target(step)))
        weights = [fuser.fuse(air).weights for fuser in team]
        assert step < 40 or weights == [[0.5, 0.5]] * 2


@pytest.mark.parametrize("period", [3, 10])
def test_the_default_rule_does_not_freeze_on_its_first_reading(period):
    found = errors("dome-plus", 1, 100, lambda step, robot: step % period == 0)
    assert found[50:].max() < 1
