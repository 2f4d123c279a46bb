"""A recording is a world like any other."""

import shutil

import numpy as np
import pandas as pd
import pytest

import dome
from dome_agents.fusion import RULES
from recordings.made import START, run, session, target, write_tables
from support import ROOT, assert_same_telemetry, command, telemetry

FAULTS = [
    {"kind": "liar", "robots": [0], "at": 3.0, "until": 6.0},
    {"kind": "delay", "at": 2.0, "until": 9.0, "delay": 0.3},
    {"kind": "crash", "robots": [1], "at": 4.0, "until": 5.0},
    {"kind": "broker-crash", "at": 7.0, "until": 7.5},
    {"kind": "sensor-stuck", "robots": [2], "at": 6.0, "until": 9.0},
    {"kind": "sensor-drift", "robots": [1], "at": 10.0, "until": 12.0},
    {"kind": "pose-drift", "robots": [0], "at": 11.0, "until": 13.0},
    {"kind": "sensor-outage", "at": 14.0, "until": 15.0},
]


@pytest.fixture
def made(tmp_path):
    return write_tables(tmp_path / "made", session(scale=1.05))


def predictions(finished):
    return telemetry(finished).filter(regex="^social_|radius")


def sightings(finished):
    return pd.read_parquet(finished.folder / "sightings")


@pytest.mark.parametrize("method", ["dome-plus", "central", "dome"])
def test_both_engines_agree_under_faults_and_a_replay_needs_no_source(method, made):
    keys = {"faults": FAULTS, "fusion__method": method, "network__drop": 0.2}
    on_processes = run(made, "processes", **keys)
    assert_same_telemetry(on_processes, run(made, **keys))
    shutil.rmtree(made)
    assert dome.replay(on_processes.folder)["same"]


def test_a_run_in_real_time_replays(made):
    finished = run(made, "processes", clock="realtime", steps=25)
    assert finished["availability"] > 0.5
    assert dome.replay(finished.folder)["same"]


def test_the_errors_are_those_against_the_true_path(made):
    finished = run(made)
    rows = telemetry(finished).query("step <= 190").dropna(subset="social_ahead_x")
    misses = rows[["social_ahead_x", "social_ahead_y"]] - target(rows.step.to_numpy() / 10 + 1)
    assert finished["mean_error"] == pytest.approx(np.linalg.norm(misses, axis=1).mean(), 1e-4)
    assert finished["messages"]["dropped"] == 0
    assert telemetry(finished).heard.map(len).median() == 2


def test_the_truth_only_scores_unless_it_is_broadcast(made, tmp_path):
    unscored = run(write_tables(tmp_path / "other", session(scale=1.05) | {"truth": None}))
    assert unscored["passed"]
    assert unscored["mean_error"] is None
    scored = run(made)
    pd.testing.assert_frame_equal(predictions(unscored), predictions(scored), check_exact=True)
    assert run(made, truth__source="broadcast")["one_step_error"] < scored["one_step_error"] / 5


def test_no_prediction_rests_on_a_later_sighting(made, tmp_path):
    tables = session(scale=1.05)
    tables["sightings"].loc[tables["sightings"].time > START + 10, "bearing"] += 0.05
    told = {"sensors__noise": 0.02, "sensors__noise_growth": 0.01, "sensors__angle_noise": 0.005}
    told |= {"recording__speed": 0.5, "sensors__range": 9.0, "sensors__field_of_view": 1.4}
    one, other = (predictions(run(f, **told)) for f in (made, write_tables(tmp_path / "b", tables)))
    differs = (one.fillna(0) != other.fillna(0)).any(axis=1)
    assert differs.idxmax() // 3 in (101, 102)


def test_every_method_holds_a_lost_target_and_finds_it_again(tmp_path):
    folder = write_tables(tmp_path / "made", session(30.0, blind=(6, 20)))
    found = dome.compare(recording=folder, workers=1)
    assert (found["runs"], set(found["methods"])) == (1, set(RULES))
    for name, figures in found["methods"].items():
        assert figures["availability"] > 0.95, name
        assert name == "alone" or figures["contact_error"] < 0.35, name
    finished = run(folder)
    held = telemetry(finished).query("robot == 0 and 120 <= step < 200")
    assert held.social_ahead_x.nunique() == 1
    assert (held.radius.diff().dropna() > 0).all()
    assert run(folder, fusion__hold=False)["availability"] == pytest.approx(0.7, abs=0.03)
    for name in ("alone", "central"):
        assert finished[f"{name}_error"] == pytest.approx(
            found["methods"][name]["mean_error"], 0.02
        )


@pytest.mark.parametrize("method", ["dome-plus", "central", "kcf"])
def test_a_comparison_gives_a_runs_very_figures(method, made):
    [figures] = dome.compare(recording=made, methods=method)["methods"].values()
    assert figures["contact_error"] == run(made, fusion__method=method)["contact_error"]


def test_landmarks_take_off_a_systematic_error(tmp_path):
    folder = write_tables(tmp_path / "made", session(60.0, scale=1.08, turn=0.04))
    sound = run(write_tables(tmp_path / "sound", session(60.0)))["contact_error"]
    assert run(folder, recording__landmarks=False)["contact_error"] > 2 * sound
    assert run(folder)["contact_error"] < 1.4 * sound


def test_sensor_faults_do_what_they_say(made):
    keys = {"recording__landmarks": False}
    calm, struck = sightings(run(made, **keys)), sightings(run(made, faults=FAULTS[4:], **keys))
    assert struck.query("140 <= step < 150").empty
    assert struck.query("robot == 2 and 60 <= step < 90").range.nunique() == 1
    both = calm.merge(struck, on=["robot", "made_at", "step"])
    moved = np.hypot(both.pose_x_x - both.pose_x_y, both.pose_y_x - both.pose_y_y) > 0
    drifts = both.eval("(robot == 1 and 100 <= step < 120) or (robot == 0 and 110 <= step < 130)")
    assert set(both.robot[moved]) == {0, 1}
    assert moved[drifts].mean() > 0.9
    assert not moved[~drifts].any()


@pytest.mark.parametrize("kept", ["range", "bearing"])
def test_ranges_or_bearings_alone(kept, tmp_path):
    tables = session()
    tables["sightings"] = tables["sightings"][["time", "robot", "subject", kept]]
    folder = write_tables(tmp_path / "made", tables)
    assert telemetry(finished := run(folder)).social_ahead_x.notna().mean() > 0.9
    assert finished.plan.scale == pytest.approx(0.5, rel=0.3)
    assert np.nanmedian(finished.outcome.curves["error"]) < 0.25
    with pytest.raises(dome.BadInput, match="does not place the target"):
        run(folder, fusion__method="dome")


def test_unnamed_detections_among_clutter(tmp_path):
    tables, dice = session(), np.random.default_rng(2)
    seen = tables["sightings"].query("subject == 4").drop(columns="subject")
    false = seen.assign(
        range=dice.uniform(1, 9, len(seen)), bearing=dice.uniform(-0.7, 0.7, len(seen))
    )
    finished = run(
        write_tables(tmp_path / "made", tables | {"sightings": pd.concat([seen, false])})
    )
    assert finished.plan.scale == pytest.approx(0.5, rel=0.3)
    assert finished["contact_error"] < 0.2


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("swarm.robots", 6),
        ("sensors.detection", 0.5),
        ("control.stand_off", 3.0),
        ("obstacles.cover", 0.1),
        ("predictors.model", "drift"),
        ("recording.pose_topic", "/odom"),
    ],
)
def test_a_key_that_cannot_apply_is_refused(key, value, made):
    with pytest.raises(dome.BadInput, match=value if value == "drift" else key):
        run(made, **{key: value})


def test_sweeps_chaos_and_reports(made, tmp_path):
    (tmp_path / "study.toml").write_text(
        '[set]\n"recording.path" = "made"\n[grid]\n"network.drop" = [0.0, 1.0]\n'
    )
    linked, apart = dome.sweep(tmp_path / "study.toml", out=tmp_path / "sweep").results[
        "mean_error"
    ]
    assert linked.as_py() == run(made)["mean_error"] < apart.as_py()

    keys = {"network.drop": 0.1, "expect.max_mean_error": 1.2 * linked.as_py()}
    found = dome.chaos(
        recording=made, set=keys, tries=8, kinds=["sensor-drift"], out=tmp_path / "c"
    )
    assert found["confirmed"]
    again = dome.run(found["scenario"], engine="batch", out=tmp_path / "again")
    assert_same_telemetry(again, found["run"])
    assert "dome-plus on made" in (again.folder / "report.html").read_text()

    shown = command(
        "compare", "--recording", made, "--methods", "dome,alone", "--out", tmp_path / "d"
    )
    assert "Error in contact" in shown.stdout, shown.stderr


def test_a_field_run_is_a_recording():
    folder = ROOT / "tests/stored/format-1/field"
    live, again = dome.open_run(folder), dome.compare(recording=folder, methods="onboard")
    rerun = dome.compare(folder, methods="onboard")["methods"]["onboard"]
    assert again["methods"]["onboard"]["mean_error"] == pytest.approx(rerun["mean_error"], rel=0.5)
    assert len(dome.recording(folder)["robots"]) == live["robots"]


def test_wild_ranges_change_neither_the_scales_nor_the_result(made, tmp_path):
    tables = session(scale=1.05)
    tables["sightings"].loc[::9, "range"] = 65.535
    sound, wild = run(made), run(write_tables(tmp_path / "wild", tables))
    assert wild.plan.scale == pytest.approx(sound.plan.scale, rel=0.2)
    assert wild.scenario.fusion.loss_scale == pytest.approx(sound.scenario.fusion.loss_scale, 0.1)
    assert wild["contact_error"] < 1.3 * sound["contact_error"]
    assert wild["onboard_error"] < 2 * sound["onboard_error"]


@pytest.mark.parametrize(("misread", "is_believed"), [(1, False), (2, True)])
def test_one_misread_tag_does_not_move_a_lost_target_where_it_cannot_be(
    misread, is_believed, tmp_path
):
    tables = session(blind=(5, 99))
    rows = [[START + 11 + 0.25 * n, 2, 4, 18.0, 0.5] for n in range(misread)]
    seen = tables["sightings"]
    tables["sightings"] = pd.concat([seen, pd.DataFrame(rows, columns=seen.columns)])
    error = run(write_tables(tmp_path / "made", tables)).outcome.curves["error"][130]
    assert (error > 8) == is_believed
