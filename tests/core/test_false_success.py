"""A run that shows nothing must not pass, and one that shows little must say so."""

import os
import signal
from typing import NamedTuple

import numpy as np
import pytest

import dome
from dome_bus.errors import RunFailed
from dome_bus.vectors import Vec
from support import command, process_of, run, write_helix


class Mute:
    def __init__(self, briefing):
        pass

    def predict(self, step, reading):
        return None


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"steps": 10}, "its 10 steps end before horizon = 10"),
        ({"predictors.model": Mute}, "no robot's own predictor gave a prediction"),
        ({"predictors.model": Mute, "fusion.method": "dome"}, "no robot had a prediction"),
        ({"faults": [{"kind": "corrupt", "probability": 1.0}]}, "reached a robot were rejected"),
    ],
)
def test_a_hollow_run_fails_and_says_why(tmp_path, keys, cause):
    with pytest.raises(RunFailed, match=cause):
        dome.run({"steps": 30} | keys, engine="batch", out=tmp_path, report=False)
    stored = dome.open_run(tmp_path)
    assert (stored["status"], stored["passed"]) == ("failed", False)


def bursts(path, whole_steps):
    """A track of 300 steps, in bursts of half a second after the first."""
    steps = np.array([step for step in range(300) if step < whole_steps or step % 20 >= 15])
    np.savetxt(path, np.c_[steps / 10, steps, 0 * steps], delimiter=",", header="t,x,y")
    return path


@pytest.mark.parametrize("words", [["run", "--engine=batch"], ["compare", "--methods=dome"]])
def test_a_track_of_gaps_fails_and_a_small_scored_share_is_shown(tmp_path, words):
    done = command(*words, "--track", bursts(tmp_path / "none.csv", 5), cwd=tmp_path)
    assert done.returncode == 1
    assert "nothing was scored: the truth was never known for 11 steps in a row" in done.stderr
    done = command(*words, "--track", bursts(tmp_path / "few.csv", 13), cwd=tmp_path)
    assert done.returncode == 0
    assert "10 of 300 steps (3.3" in done.stdout + done.stderr


def test_the_step_rate_is_the_clocks_after_a_broker_is_killed(run_swarm):
    swarm = run_swarm.start(set={"clock": "realtime", "steps": 40, "swarm.robots": 2})
    swarm.wait_for_step(20)
    process_of(swarm.folder, "broker").send_signal(signal.SIGKILL)
    assert 0 < swarm.wait()["steps_per_second"] <= 10.5


class Least:
    """It has only what the docs require, and gives plain tuples and arrays."""

    stackable = True

    class Share(NamedTuple):
        next: Vec
        ahead: Vec

    def __init__(self, briefing):
        pass

    def fuse_locally(self, step, onboard):
        self.share = self.Share(np.asarray(onboard.next), list(onboard.ahead))
        return self.share

    def fuse_socially(self, neighbours):
        return self.share.next, self.share.ahead


class Branching(Least):
    stackable = True

    def fuse_socially(self, neighbours):
        return super().fuse_socially(neighbours) if self.share.next[0] > -1e9 else None


class Holding:
    stackable = True

    def __init__(self, briefing):
        pass

    def predict(self, step, reading):
        return np.asarray(reading), list(reading), 1 + 0 * reading[0], np.eye(len(reading))


class Parked:
    stackable = True

    def __init__(self, briefing):
        pass

    def move(self, pose, command):
        return list(pose.position), pose.heading


@pytest.mark.parametrize(
    "keys",
    [
        {"fusion.method": Least, "faults": [{"kind": "liar", "robots": [1]}]},
        {"fusion.method": "kcf", "predictors.model": Holding},
        {"control.body": Parked, "swarm.topology": "radio"},
    ],
)
def test_a_stackable_plugin_may_give_what_a_plain_one_may(tmp_path, keys):
    keys = keys | {"target.track": str(write_helix(tmp_path / "helix.csv", seconds=4))}
    stacked = dome.compare(keys, vary={"network.drop": [0.1]}, runs=2).values("mean_error")
    assert next(iter(stacked.values()))[0] == pytest.approx(run(tmp_path, keys)["mean_error"])


def test_a_stackable_plugin_that_fails_is_named():
    with pytest.raises(RunFailed, match=r"fusion rule \S+Branching failed: ValueError"):
        dome.compare(methods=[Branching], set={"steps": 20}, runs=2)


class Garbled(Mute):
    def predict(self, step, reading):
        raise ValueError(os.fsdecode(b"caf\xe9.csv"))


def test_an_error_that_is_not_utf8_is_not_taken_for_a_hang(tmp_path):
    failures = run(tmp_path, engine="processes", steps=20, predictors__model=Garbled)["failures"]
    assert "Garbled failed: ValueError: caf" in failures[0]


def test_a_comparison_whose_shares_are_all_rejected_fails():
    keys = {"steps": 30, "faults": [{"kind": "corrupt", "probability": 1.0}]}
    with pytest.raises(RunFailed, match="were rejected"):
        dome.compare(keys, methods="dome", runs=2)
