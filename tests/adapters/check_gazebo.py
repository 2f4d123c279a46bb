"""Runs in the real Gazebo, each in a network namespace of its own. `make gazebo-test` runs this."""

import json
import math
import os
import signal
import subprocess

import numpy as np
import psutil
import pytest

import dome
from adapters.isolation import Namespace
from support import DOME, PATIENCE, assert_same_telemetry, telemetry, wait_until, world, write_helix

RADIUS, STAND_OFF = 0.15, 1.5
PATIENT = "--set=timeouts.step=120", "--set=timeouts.join=300"


@pytest.fixture
def namespace():
    with Namespace() as made:
        yield made


def run(namespace, out, *arguments, **options):
    done = namespace.run(*DOME, "gazebo", "--json", "--out", out, *PATIENT, *arguments, **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def places(folder, robot):
    return telemetry(folder).query(f"robot == {robot}").set_index("step")[["x", "y"]]


def test_four_robots_follow_the_target_for_a_minute(namespace, tmp_path):
    # As in the shell of someone who uses Gazebo across a network.
    shell = os.environ | {"GZ_IP": "192.0.2.1", "GZ_RELAY": "192.0.2.2"}
    summary = run(namespace, tmp_path, env=shell)
    stand_off = summary["stand_off"]
    print(
        f"\nfused error {summary['mean_error']:.3f} m, onboard {summary['onboard_error']:.3f} m; "
        f"{summary['collisions']} collisions, robots at least {summary['least_distance']:.2f} m "
        f"apart; stand-off {stand_off}; {summary['steps_per_second']:.0f} steps a second"
    )
    assert (summary["robots"], summary["simulated_seconds"]) == (4, 60)
    assert summary["messages"]["dropped"] > 0.15 * summary["messages"]["sent"]
    own = sorted(summary["robot_onboard_errors"])
    assert own[2] > 5 * own[1], "half the predictors are biased"
    assert summary["mean_error"] < summary["onboard_error"] / 4
    assert summary["collisions"] == 0 and summary["least_distance"] > 2 * RADIUS
    assert stand_off["least"] > 0.9 * STAND_OFF and stand_off["p95"] < 1.8 * STAND_OFF

    target = world(tmp_path)[["x", "y"]].to_numpy()
    strides = np.linalg.norm(np.diff(target, axis=0), axis=1)
    assert strides.sum() > 50 and strides[0] < strides[50] / 2, "a body with mass starts slowly"
    assert (tmp_path / "report.html").exists() and (tmp_path / "world.sdf").exists()
    assert namespace.packets_on_the_lan() == 0
    assert not namespace.processes()


def test_pursuit_among_pillars_with_no_truth(namespace, tmp_path):
    summary = run(namespace, tmp_path, "pursuit", "--no-report")
    assert (summary["collisions"], summary["breaches"]) == (0, 0)
    assert summary["seen"] > 0.95 and world(tmp_path).seeing.mean() < 4, "pillars hide it from some"
    assert summary["mean_error"] < summary["onboard_error"]


def test_faults_strike_and_a_seed_repeats(namespace, tmp_path):
    faults = """faults=[
        {kind="crash", robots=[1], at=3.0, until=6.0},
        {kind="broker-crash", at=7.0, until=7.5},
        {kind="liar", robots=[2], at=2.0},
    ]"""
    first, again = tmp_path / "first", tmp_path / "again"
    summary = run(namespace, first, "--no-report", "--set=steps=160", f"--set={faults}")
    assert summary["collisions"] == 0
    crashed = places(first, 1)
    assert 45 not in crashed.index
    # Its last command expired, so it went on for a part of a second and not for three.
    assert np.linalg.norm(crashed.loc[60] - crashed.loc[29]) < 0.8
    assert np.linalg.norm(crashed.loc[159] - world(first).loc[159, ["x", "y"]]) < 2 * STAND_OFF

    run(namespace, again, first / "scenario.toml", "--no-report")
    assert_same_telemetry(first, again)


def test_the_fence_and_the_speed_cap_hold(namespace, tmp_path):
    track = tmp_path / "east.csv"
    track.write_text("time,x,y\n" + "".join(f"{t / 10},{t / 10},0\n" for t in range(120)))
    safety = "{fence=[[-9,-9],[2,-9],[2,9],[-9,9]], max_speed=0.8, margin=0.3}"
    options = "--track", track, "--set=steps=110", f"--set=control.options.safety={safety}"
    run(namespace, tmp_path / "run", "--no-report", *options)
    for robot in range(4):
        path = places(tmp_path / "run", robot).to_numpy()
        assert 1.0 < path[:, 0].max() < 2 - RADIUS
        assert np.linalg.norm(path[10:] - path[:-10], axis=1).max() == pytest.approx(0.8, abs=0.05)


def test_a_track_in_the_air_is_followed_on_the_ground(namespace, tmp_path):
    track = write_helix(tmp_path / "helix.csv", seconds=12, skip=(5, 6))
    summary = run(namespace, tmp_path / "run", "default", "--track", track, "--no-report")
    target = world(tmp_path / "run")
    assert np.hypot(target.x, target.y).to_numpy() == pytest.approx(2, abs=0.25)
    assert summary["collisions"] == 0 and any("height" in note for note in summary["notes"])


@pytest.mark.parametrize(
    "keys",
    [
        ['predictors.overrides=[{robots=[0], model="fading:Fading"}]', "fusion.method=dome"],
        ['faults=[{kind="sensor-outage", robots=[0], at=2.0}]'],
    ],
)
def test_a_robot_whose_source_falls_silent_stands_still(namespace, tmp_path, keys):
    (tmp_path / "fading.py").write_text(
        "class Fading:\n"
        "    def __init__(self, briefing): pass\n"
        "    def predict(self, step, reading): return (reading, reading) if step < 20 else None\n"
    )
    choices = [f"--set={key}" for key in keys]
    run(namespace, "run", "--no-report", "--set=steps=60", *choices, cwd=tmp_path)
    silent, sound = (places(tmp_path / "run", robot).to_numpy() for robot in (0, 3))
    assert math.dist(silent[20], silent[30]) > 0.5 and math.dist(silent[40], silent[59]) < 1e-3
    assert math.dist(sound[40], sound[59]) > 1


@pytest.mark.parametrize(("expiry", "collides"), [(0.3, False), (4, True)])
def test_a_crashed_robot_rams_the_target_unless_commands_expire(
    namespace, tmp_path, expiry, collides
):
    track = tmp_path / "halt.csv"
    track.write_text("time,x,y\n" + "".join(f"{t / 10},{min(t / 10, 5)},0\n" for t in range(100)))
    settings = [
        "swarm.robots=1",
        "expect={}",
        f"control.options.safety.command_expiry={expiry}",
        'faults=[{kind="crash", robots=[0], at=4.0}]',
    ]
    options = "--no-report", "--track", track, "--set=steps=90", *(f"--set={s}" for s in settings)
    summary = run(namespace, tmp_path / "run", *options)
    assert (summary["collisions"] > 0) is collides
    assert (summary["stand_off"]["least"] < 2.1 * RADIUS) is collides


def start_slowly(namespace, out):
    arguments = "gazebo", "--out", out, "--speed=1", "--no-report", *PATIENT
    command = namespace.start(*DOME, *arguments, stderr=subprocess.PIPE)
    wait_until(lambda: (out / "scenario.toml").exists() and dome.open_run(out).steps > 5)
    return command


def test_dome_stop_halts_the_wheels_and_dome_arm_frees_them(namespace, tmp_path):
    command = start_slowly(namespace, tmp_path)

    def steps_after(*order):
        done = namespace.run(*DOME, *order, "--run", tmp_path)
        assert done.returncode == 0, done.stderr
        # The folder lags the run by up to a second, and braking takes a moment.
        settled = dome.open_run(tmp_path).steps + 20
        wait_until(lambda: dome.open_run(tmp_path).steps > settled + 10)
        return [settled, settled + 10]

    stopped, armed = steps_after("stop"), steps_after("arm")
    command.send_signal(signal.SIGINT)
    command.wait(PATIENCE)
    for robot in range(4):
        path = places(tmp_path, robot)
        assert math.dist(*path.loc[stopped].to_numpy()) < 1e-3
        assert math.dist(*path.loc[armed].to_numpy()) > 0.5


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_nothing_is_left_when_the_command_is_stopped(namespace, tmp_path, number):
    command = start_slowly(namespace, tmp_path)
    command.send_signal(number)
    command.wait(PATIENCE)
    if number == signal.SIGINT:
        assert dome.open_run(tmp_path)["status"] == "interrupted" and not namespace.processes()
    wait_until(lambda: not namespace.processes())


def test_the_run_fails_clearly_if_gazebo_dies(namespace, tmp_path):
    command = start_slowly(namespace, tmp_path)
    children = psutil.Process(command.pid).children()
    next(child for child in children if "simulator.py" in " ".join(child.cmdline())).kill()
    _, said = command.communicate(timeout=PATIENCE)
    assert command.returncode == 1 and "Gazebo has gone" in said
    assert (tmp_path / "logs" / "gazebo.log").exists() and not namespace.processes()
