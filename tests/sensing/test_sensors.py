"""What sensors report, read back from the run folder and held against plain geometry."""

import math

import numpy as np
import pandas as pd
import pytest

import dome
from dome_agents.fuser import Fuser
from dome_bus.errors import BadInput
from dome_orchestrator.missions import load_job
from support import ROOT, assert_same_telemetry, command, run, telemetry, world, write_helix

SOUND = {"steps": 400, "sensors.biased": 0, "fusion.method": "onboard", "swarm.robots": 4}
CAMERA = SOUND | {"sensors.kind": "range-bearing"}


def wrapped(angle):
    return (angle + np.pi) % (2 * np.pi) - np.pi


def seen_in(finished):
    """Every robot's step with the real range and bearing, and the sightings among them."""
    rows = telemetry(finished).merge(world(finished), on="step", suffixes=("", "_target"))
    x, y = rows.x_target - rows.x, rows.y_target - rows.y
    z = rows.z_target - rows.z if "z" in rows else 0.0
    real = rows[["step", "robot", "x_target", "y_target", "heading"]].assign(
        own_x=rows.x,
        real_range=np.sqrt(x**2 + y**2 + z**2),
        real_bearing=wrapped(np.arctan2(y, x) - rows.heading),
        real_elevation=np.arctan2(z, np.hypot(x, y)),
    )
    sightings = pd.read_parquet(finished.folder / "sightings").query("is_truth == 0")
    return real, sightings.merge(real, on=["step", "robot"])


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("kind", ["range-bearing", "bearing", "range"])
def test_each_kind_measures_its_own_with_the_stated_noise(kind, dimensions, tmp_path):
    track = write_helix(tmp_path / "helix.csv", 10, seconds=41, dimensions=dimensions)
    keys = SOUND | {"fusion.method": "dead-reckoning", "sensors.kind": kind}
    keys |= {"sensors.noise": 0.1, "sensors.noise_growth": 0.02, "sensors.angle_noise": 0.03}
    _, seen = seen_in(run(tmp_path, keys, track=track))
    assert len(seen) == 1600
    assert seen.x.isna().all()
    errors = {
        "range": (seen.range - seen.real_range) / (0.1 + 0.02 * seen.real_range),
        "bearing": wrapped(seen.bearing - seen.real_bearing) / 0.03,
    }
    if dimensions == 3:
        errors["elevation"] = (seen.elevation - seen.real_elevation) / 0.03
    for name, error in errors.items():
        if name.replace("elevation", "bearing") in kind:
            assert (error.mean(), error.std()) == pytest.approx((0, 1), abs=0.08), name
        else:
            assert error.isna().all(), name
    if "range" in kind:
        assert seen.variance.to_numpy() == pytest.approx((0.1 + 0.02 * seen.range) ** 2)


def test_the_range_the_view_and_misses(tmp_path):
    keys = {"sensors.range": "1.3 S", "sensors.field_of_view": 0.6, "sensors.detection": 0.8}
    finished = run(tmp_path, CAMERA | keys | {"fusion.method": "dead-reckoning"})
    real, seen = seen_in(finished)
    in_view = (real.real_range <= 13) & (real.real_bearing.abs() <= 0.3)
    assert 0.2 < in_view.mean() < 0.95
    assert seen.real_range.max() <= 13
    assert seen.real_bearing.abs().max() <= 0.3
    assert len(seen) / in_view.sum() == pytest.approx(0.8, abs=0.04)
    assert finished["seen"] == seen.step.nunique() / 400


@pytest.mark.parametrize(("rate", "gaps"), [(2.0, {5}), (3.0, {3, 4}), (50.0, {1})])
def test_the_rate(rate, gaps, tmp_path):
    _, seen = seen_in(run(tmp_path, SOUND | {"sensors.rate": rate, "steps": 100}))
    assert set(seen.sort_values("step").groupby("robot").step.diff().dropna()) == gaps
    assert len(seen) == 4 * min(rate, 10) * 10


def test_outliers_and_false_sightings(tmp_path):
    exact = CAMERA | {
        "sensors.noise": 0.0,
        "sensors.range": 60.0,
        "fusion.method": "dead-reckoning",
    }
    _, seen = seen_in(run(tmp_path, exact | {"sensors.outliers": 0.2}))
    assert (~np.isclose(seen.range, seen.real_range)).mean() == pytest.approx(0.2, abs=0.03)

    _, seen = seen_in(run(tmp_path, exact | {"sensors.false_sightings": 2.0}))
    seen["is_real"] = np.isclose(seen.range, seen.real_range, rtol=1e-9)
    scans = seen.groupby(["step", "robot"]).is_real
    assert (scans.sum() == 1).all()
    assert ((scans.size() - 1).mean(), scans.size().var()) == pytest.approx((2, 2), abs=0.2)
    assert seen.range[~seen.is_real].mean() == pytest.approx(30, abs=1.5)
    assert scans.first().mean() == pytest.approx(0.43, abs=0.04), "the order gives nothing away"


def test_a_compass_bias_turns_the_believed_pose_and_comes_and_goes(tmp_path):
    keys = {"sensors.biased": 0.5, "sensors.bias": 0.0, "sensors.compass_bias": 0.2}
    _, seen = seen_in(run(tmp_path, CAMERA | keys | {"sensors.bias_on": 3.0}))
    off = (seen.pose_heading - seen.heading).round(9)
    assert set(off) == {-0.2, 0, 0.2}
    assert sorted(off.groupby(seen.robot).nunique()) == [1, 1, 3, 3]
    assert wrapped(seen.bearing - seen.real_bearing).std() < 0.02


def test_a_pose_that_wanders_takes_a_position_sighting_with_it(tmp_path):
    keys = {"sensors.noise": 0.0, "sensors.pose_drift": 0.5}
    _, seen = seen_in(run(tmp_path, SOUND | keys))
    off = seen.pose_x - seen.own_x
    assert (seen.x - seen.x_target).to_numpy() == pytest.approx(off, abs=1e-9)
    assert off.groupby(seen.robot).diff().std() == pytest.approx(0.5 * 0.1**0.5, rel=0.08)


def test_the_faults_sensor_outage_and_pose_drift(tmp_path):
    span = {"at": 2.0, "until": 6.0}
    faults = [
        {"kind": "sensor-outage", "robots": [0], **span},
        {"kind": "pose-drift", "robots": [1], "speed": 0.0, "turn_rate": 0.1, **span},
    ]
    _, seen = seen_in(run(tmp_path, CAMERA | {"steps": 80, "faults": faults}))
    assert set(range(80)) - set(seen.step[seen.robot == 0]) == set(range(20, 60))
    off = (seen.pose_heading - seen.heading).abs().groupby([seen.robot, seen.step]).sum()
    assert off[1][[19, 20, 59, 60]].tolist() == pytest.approx([0, 0.01, 0.4, 0])
    assert off[2].max() == 0


def test_single_robots_may_have_other_sensors(tmp_path):
    overrides = [
        {"robots": [1, 2], "kind": "Bearing"},
        {"robots": [2], "rate": 1},
        {"robots": [3], "biased": 1, "bias": "3 S", "bias_on": 1e9},
    ]
    _, seen = seen_in(run(tmp_path, SOUND | {"steps": 50, "sensors.overrides": overrides}))
    assert seen.groupby("robot").size().tolist() == [50, 50, 5, 50]
    assert seen.groupby("robot").bearing.count().tolist() == [0, 50, 5, 0]
    off = np.hypot(seen.x - seen.x_target, seen.y - seen.y_target).groupby(seen.robot).mean()
    assert off[[0, 3]].tolist() == pytest.approx([0.6, 30], abs=0.3)


class Radio:
    """Ranges from a signal's strength."""

    def __init__(self, briefing, fails_at=None):
        self._rng = np.random.default_rng([briefing.seed, briefing.robot])
        self._fails_at = fails_at

    def sense(self, step, pose, target):
        if step == self._fails_at:
            return {"range": -1.0}
        distance = math.dist(pose.position, target) * 10 ** (self._rng.normal(0, 0.2) / 20)
        return {"range": distance, "noise": 0.023 * distance} if step % 2 else None


@pytest.mark.parametrize("engine", ["batch", "processes"])
def test_a_users_sensor_class(engine, tmp_path):
    keys = {"steps": 120, "sensors.kind": Radio, "sensors.outliers": 0, "sensors.biased": 0}
    finished = run(tmp_path, "pursuit", engine, **keys)
    _, seen = seen_in(finished)
    assert (seen.step % 2 == 1).all()
    assert (seen.range / seen.real_range).std() == pytest.approx(0.023, abs=0.005)
    assert finished["passed"]
    assert finished["mean_error"] < 4

    broken = run(tmp_path, "pursuit", engine, **keys, sensors__options={"fails_at": 5})
    assert broken["status"] == "failed"
    assert "Radio of robot " in broken["failures"][0]
    assert "range must be a number from 0" in broken["failures"][0]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"sensors.kind": "lidar"}, "not built in"),
        ({"sensors.field_of_view": 90}, "field_of_view"),
        ({"sensors.range": "4 S^2"}, "its unit is S"),
        ({"sensors.options.gain": 1}, "class of your own"),
        ({"sensors.overrides": [{"robots": [9], "rate": 1}]}, "names robot 9"),
        ({"sensors.overrides": [{"robots": [0], "rat": 1}]}, r"did you mean .*rate"),
        ({"sensors.overrides": [{"rate": 1}]}, "robots is missing"),
        ({"sensors.kind": "bearing", "fusion.method": "kcf"}, "a bearing alone does not place"),
        ({"predictors.model": "drift"}, "reads no sensor"),
        ({"fusion.method": "central", "swarm.robots": 300}, "at most 200"),
        ({"obstacles.pillars": [[0, 0, 0]]}, "above 0"),
        ({"steps": 10**7}, "1,000,000 pillars"),
    ],
)
def test_bad_keys_are_named(keys, words):
    with pytest.raises(BadInput, match=words):
        load_job("pursuit", None, keys)


def test_lengths_in_s_follow_a_track(tmp_path):
    plan = load_job("pursuit", write_helix(tmp_path / "helix.csv", 3)).plan
    assert plan.scenario.steps == 200, "the track is shorter than the file's steps"
    assert plan.scenario.sensors.range == 4 * plan.scale == pytest.approx(12, rel=0.01)
    assert plan.scenario.control.avoid_gain == plan.scale**2


def test_a_summary_has_what_alone_and_central_make_of_the_same_sightings(tmp_path):
    """No sighting depends on a pose here, so open loop is what a run of those methods gives."""
    keys = {"steps": 150, "truth.every": 20, "truth.source": "own", "truth.noise": 1.0}
    finished = run(tmp_path, keys | {"fusion.method": "kcf"})
    for method in ("alone", "central"):
        itself = run(tmp_path, keys | {"fusion.method": method})
        assert finished[f"{method}_error"] == pytest.approx(itself["mean_error"], rel=1e-9)
    (finished.folder / "summary.json").unlink()
    assert dome.open_run(finished.folder)["alone_error"] == finished["alone_error"]


def test_the_commands_show_what_cooperation_gained(tmp_path):
    short = "pursuit", "--set", "steps=60"
    done = command("run", *short, "--out", tmp_path)
    assert done.returncode == 0
    assert "\nAlone " in done.stdout
    assert "\nCentral " in done.stdout
    done = command("compare", *short, "--set", "sensors.kind=bearing", "--runs", 2)
    assert "Over alone" in done.stdout
    assert "left out dome, acf, kcf" in done.stderr


def test_a_lost_part_of_the_sightings_is_noticed(tmp_path):
    finished = run(tmp_path, {"steps": 20})
    min((finished.folder / "sightings").iterdir()).unlink()
    with pytest.raises(BadInput, match="sightings"):
        dome.open_run(finished.folder)


def test_a_real_time_run_is_replayed(tmp_path):
    keys = {"steps": 40, "clock": "realtime", "dt": 0.05, "swarm.robots": 3}
    finished = run(tmp_path, "pursuit", "processes", **keys)
    assert dome.replay(finished.folder)["same"]
    assert finished["central_error"] < finished["alone_error"]


def test_a_users_rule_on_raw_sightings_runs_under_a_liar_on_both_engines(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    keys = {"steps": 60, "fusion.method": "examples.my_filter:MedianFix", "control.law": "chase"}
    keys["faults"] = [{"kind": "liar", "robots": [1]}]
    runs = [run(tmp_path, "pursuit", engine, **keys) for engine in ("processes", "batch")]
    assert_same_telemetry(*runs)
    assert runs[0]["mean_error"] < 8


class Prophet:
    """It knows the route of ``write_helix``."""

    def __init__(self, briefing, wrong_by=0.0):
        self._wrong_by = wrong_by

    def predict(self, step, reading):
        angles = 0.04 * (step + np.array([0, 1, 10]))
        now, *later = 20 * np.column_stack([np.cos(angles), np.sin(angles)])
        return later[0], later[1] + self._wrong_by * now / 20


@pytest.mark.parametrize(("wrong_by", "ratios"), [(0.0, (0, 0.4)), (5.0, (0.9, 1.1))])
def test_one_robots_black_box_helps_the_whole_line_or_does_no_harm(wrong_by, ratios, tmp_path):
    track = write_helix(tmp_path / "circle.csv", 10, dimensions=2)
    keys = {"truth.source": "none", "sensors.biased": 0, "swarm.robots": 4, "sensors.noise": 1.0}
    own = [{"robots": [0], "model": Prophet, "options": {"wrong_by": wrong_by}}]
    without, found = (
        run(tmp_path, keys | {"predictors.overrides": some}, track=track).outcome
        for some in ([], own)
    )
    ratio = found.curves["error"][40:190].mean() / without.curves["error"][40:190].mean()
    assert ratios[0] < ratio < ratios[1]


def test_clutter_does_not_throw_the_predictor_of_a_sharp_sensor():
    sheet = {"range": 4, "field_of_view": 1.57, "noise": 0.002, "angle_noise": 3e-4}
    fuser = Fuser(0, 1, speed=1, method="freshest", sensor=sheet | {"false_sightings": 1})
    dice, errors = np.random.default_rng(0), []
    for step in range(600):
        false = dice.uniform([0, -0.78], [4, 0.78], (dice.poisson(1), 2))
        scan = [{"range": r, "bearing": b} for r, b in (*false, *[(2, 0)] * (dice.random() < 0.9))]
        fuser.share(step, sightings=scan, pose=(step / 10, 0, 0))
        if (fused := fuser.fuse([])) and step > 20:
            errors.append(np.hypot(fused.ahead[0] - step / 10 - 3, fused.ahead[1]))
    assert np.mean(errors) < 0.1
