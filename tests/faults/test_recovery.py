"""No fault leaves a lasting mark: seeded random faults, rates of the truth and tracks."""

import random

import numpy as np
import pytest

import dome
from dome_agents.fusion import RULES
from dome_agents.fusion.dead_reckoning import DeadReckoning
from dome_broker.faults import KINDS
from dome_bus.vectors import Vec
from dome_orchestrator.engines.batch import run_seeds
from dome_orchestrator.missions import load_job
from plus.harness import TRACKS, write_track
from support import run

RECOVERY = 100
"""Steps: ten seconds."""
BLIND = [{"kind": kind, "at": 10.0, "until": 20.0} for kind in ("truth-outage", "sensor-stuck")]
ON_EVERYONE = [kind for kind in KINDS if kind.startswith(("truth", "sensor"))]


def random_case(number, folder, end, steps):
    """A scenario's keys, and faults that are over at ``end`` seconds."""
    dice = random.Random(number)
    keys = {"steps": steps, "truth.every": dice.choice([1, 2, 5, 10, 20])}
    if name := dice.choice([None, *TRACKS]):
        keys["target.track"] = str(write_track(folder / "track.csv", TRACKS[name](steps + 20)))
    scale = load_job(keys).plan.scale
    keys |= {"truth.noise": dice.choice([0, 0.1]) * scale, "truth.delay": dice.choice([0, 0, 3])}
    others = [kind for kind in KINDS if kind not in (*ON_EVERYONE, "broker-crash", "join-late")]
    faults = []
    for kind in (*dice.sample(ON_EVERYONE, dice.randint(1, 2)), dice.choice(others)):
        fault = {"kind": kind, "at": round(end * dice.uniform(0.2, 0.95), 1), "until": end}
        if kind in others:
            fault["robots"] = dice.sample(range(6), dice.randint(1, 2))
        if kind in ("truth-noise", "truth-bias", "liar"):
            fault["size"] = scale * dice.choice([0.5, 10, 1e5])
        faults.append(fault)
    return keys, faults


def errors(keys, seeds, methods=("dome-plus",)):
    """With the axes (method, seed, step)."""
    jobs = [load_job(keys | {"fusion.method": method}) for method in methods]
    return np.array([[one.curves["error"] for one in row] for row in run_seeds(jobs, seeds)])


@pytest.mark.parametrize("number", range(12))
def test_the_default_rule_is_back_within_twice_its_error_in_ten_seconds(number, tmp_path):
    keys, faults = random_case(number, tmp_path, end=15.0, steps=360)
    struck, calm = (errors(keys | {"faults": some}, range(6))[0] for some in (faults, []))
    after = slice(150 + RECOVERY, 350)
    assert np.isfinite(struck[:, :350]).all()
    assert struck[:, after].mean() < 2 * calm[:, after].mean(), faults


@pytest.mark.parametrize("number", range(100, 108))
def test_every_method_stays_finite(number, tmp_path):
    keys, faults = random_case(number, tmp_path, end=6.0, steps=120)
    assert np.isfinite(errors(keys | {"faults": faults}, [1, 2], RULES)[..., :110]).all(), faults


@pytest.mark.parametrize(
    ("keys", "faults"),
    [
        ({}, BLIND),
        ({"truth.noise": 1.0}, [{"kind": "truth-bias", "size": 100.0, "at": 20.0, "until": 20.1}]),
    ],
)
def test_a_rare_truth_does_not_diverge(keys, faults):
    keys = keys | {"steps": 400, "truth.every": 10}
    struck, calm = (errors(keys | {"faults": some}, range(60, 100))[0] for some in (faults, []))
    # Ten fixes have come since the fault. Single seeds differ threefold even without one.
    struck, calm = struck[:, 300:390].mean(axis=1), calm[:, 300:390].mean(axis=1)
    assert struck.mean() < 1.5 * calm.mean()
    assert struck.max() < 2 * calm.max()


@pytest.mark.parametrize(
    ("every", "at", "until"), [(1, 5.0, 5.1), (10, 5.0, 5.1), (1, 5.0, 8.0), (10, 0.0, 3.0)]
)
def test_fixes_at_the_origin_of_the_map_are_not_believed(every, at, until):
    keys, span = {"steps": 150, "truth.every": every}, {"at": at, "until": until}
    wild, missing = (
        errors(keys | {"faults": [fault | span]}, range(8))[..., :140].mean()
        for fault in ({"kind": "truth-bias", "size": 5e6}, {"kind": "truth-outage"})
    )
    assert wild < 1.5 * missing


@pytest.mark.parametrize(("every", "size"), [(1, 5.0), (1, 1000.0), (10, 1000.0)])
def test_a_truth_that_has_really_moved_is_followed_there_and_back(every, size):
    moved = {"kind": "truth-bias", "size": size, "at": 10.0, "until": 25.0}
    keys = {"steps": 360, "truth.every": every}
    struck, calm = (errors(keys | {"faults": some}, range(4))[0] for some in ([moved], []))
    assert struck[:, 150:250].mean() == pytest.approx(size, abs=2 * calm[:, 150:250].mean())
    assert struck[:, 280:350].mean() < 2 * calm[:, 280:350].mean()


@pytest.mark.parametrize("engine", ["batch", "processes"])
def test_dead_reckoning_follows_a_target_that_waits_and_then_goes_straight(tmp_path, engine):
    path = np.column_stack([np.maximum(np.arange(130) - 75, 0) * 0.1, np.zeros(130)])
    track = write_track(tmp_path / "track.csv", path)
    finished = run(tmp_path / "run", None, engine, track, fusion__method="dead-reckoning")
    assert finished["status"] == "finished"
    assert finished["mean_error"] < 0.2


class Diverging(DeadReckoning):
    """It never gets over an outage of a truth that comes once a second."""

    stackable = True
    _steps, _drift = (0, 0), 0.0

    def learn(self, truth):
        before, last = self._steps
        self._drift += 30.0 * (last - before == 10 < truth.step - last)
        self._steps = last, truth.step
        super().learn(truth._replace(position=truth.position + Vec((self._drift, 0.0))))


@pytest.mark.parametrize("method", ["dome-plus", Diverging])
def test_chaos_varies_the_truths_rate_and_finds_a_rule_that_diverges(method, tmp_path):
    keys = {"steps": 300, "swarm.robots": 3, "fusion.method": method}
    found = dome.chaos(set=keys, tries=16, kinds=["truth-outage", "sensor-stuck"], out=tmp_path)
    assert [rate["every"] for rate in found["truth_rates"]] == [1, 5, 10, 20]
    has_diverged = found["failed"] and "max_recovery_time" in found["miss"]
    assert bool(has_diverged) == (method is Diverging)
    if has_diverged:
        assert (found["truth_every"], found["confirmed"]) == (10, True)


def test_a_jump_of_the_truth_does_not_outlive_the_truth():
    silence = {"kind": "truth-outage", "at": 14.0}
    jump = {"kind": "truth-bias", "size": 100.0, "at": 10.0, "until": 14.0}
    keys = {"steps": 300, "truth.every": 10, "sensors.biased": 0}
    struck, calm = (errors(keys | {"faults": f}, range(4))[0] for f in ([jump, silence], [silence]))
    assert struck[:, 135].min() > 50
    assert struck[:, 200:290].mean() < 2 * calm[:, 200:290].mean()
