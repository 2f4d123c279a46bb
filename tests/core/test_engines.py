"""Both engines give the same bits."""

import asyncio
import json
import os
import subprocess
import sys

import numpy as np
import pytest

from dome_orchestrator.engines.batch import run_seeds
from dome_orchestrator.missions import load_job
from support import DOME, PATIENCE, assert_same_telemetry, run, telemetry, wait_until, write_helix

CASES = {
    "paper": {"scenario": "paper"},
    "radio, where poses feed back": {"swarm__topology": "radio", "swarm__radio_range": 12.0},
    "wheels, own late truth": {
        "control__body": "unicycle",
        "truth": {"noise": 1.0, "every": 3, "delay": 2, "source": "own"},
    },
    "one robot": {"swarm__robots": 1, "horizon": 1},
    "stacked": {"swarm": {"robots": 17, "topology": "random"}},
    "drift beside filters": {"predictors__model": ["drift", "constant-turn"]},
}


@pytest.mark.parametrize("options", CASES.values(), ids=CASES)
def test_the_engines_agree(tmp_path, options):
    batch, real = (run(tmp_path, engine=e, steps=150, **options) for e in ("batch", "processes"))
    assert real["status"] == "finished"
    assert_same_telemetry(batch, real)
    assert batch["messages"] == real["messages"]


def test_the_engines_agree_on_a_track_in_3d_with_a_gap(tmp_path):
    track = write_helix(tmp_path / "helix.csv", skip=(5, 12))
    runs = [run(tmp_path / "run", engine=e, track=track) for e in ("batch", "processes")]
    assert_same_telemetry(*runs)
    assert "social_ahead_z" in telemetry(runs[0])


@pytest.mark.parametrize("scenario", ["paper", "default"])
def test_many_runs_at_once_score_as_each_alone(tmp_path, scenario):
    [outcomes] = run_seeds([load_job(scenario, None, {"steps": 100})], [4, 9, 2])
    alone = run(tmp_path, scenario, steps=100, seed=9)
    for name, value in outcomes[1].figures.items():
        assert value == pytest.approx(alone[name]), name
    np.testing.assert_allclose(outcomes[1].curves["loss"], alone.outcome.curves["loss"])
    assert outcomes[0].figures["loss"] != outcomes[1].figures["loss"]


@pytest.mark.parametrize(("order", "hash_seed"), [("r2 r0 o r1 b", "1"), ("b r1 r2 r0 o", "2")])
def test_start_order_and_hash_seed_change_nothing(tmp_path, order, hash_seed):
    scenario = tmp_path / "small.toml"
    scenario.write_text("steps = 60\n[swarm]\nrobots = 3\ntopology = 'radio'\n")
    address = f"ipc://@dome-test-{os.getpid()}"
    commands = {
        "b": [*DOME, "broker", scenario, "--address", address],
        "o": [*DOME, "orchestrator", scenario, "--broker", address, "--out", "run", "--json"],
        **{
            f"r{i}": [sys.executable, "-m", "dome_agents", address, f"--robot={i}"]
            for i in range(3)
        },
    }
    started = {}
    try:
        for name in order.split():
            with (tmp_path / f"{name}.out").open("w") as out, (tmp_path / name).open("w") as log:
                environment = os.environ | {"PYTHONHASHSEED": hash_seed}
                started[name] = subprocess.Popen(
                    commands[name], stdout=out, stderr=log, cwd=tmp_path, env=environment
                )
            wait_until((tmp_path / name).read_text)
        assert [process.wait(PATIENCE) for process in started.values()] == [0] * 5
    finally:
        for process in started.values():
            process.kill()
            process.wait()
    folder = json.loads((tmp_path / "o.out").read_text())["run"]
    assert_same_telemetry(folder, run(tmp_path / "batch", scenario))


async def test_it_runs_under_a_running_loop_as_in_a_notebook(tmp_path):
    assert asyncio.get_running_loop()
    assert run(tmp_path, engine="processes", steps=20)["steps"] == 20


def test_a_script_needs_no_main_guard_and_may_define_its_own_class(tmp_path):
    (tmp_path / "script.py").write_text(
        "import dome\n"
        "class Hold:\n"
        "    def __init__(self, briefing): pass\n"
        "    def predict(self, step, reading): return reading, reading\n"
        "for engine in 'processes', 'batch':\n"
        "    print(dome.run(set={'steps': 30, 'predictors.model': Hold}, engine=engine)['loss'])\n"
    )
    printed = subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path, timeout=PATIENCE)
    real, batch = map(float, printed.split())
    assert real == batch > 0
