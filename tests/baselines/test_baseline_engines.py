"""Real processes, single robots in one process, and the stacked path give the same predictions."""

import numpy as np
import pytest

import dome
from baselines.harness import METHODS
from dome_orchestrator.engines.stacked.stack import can_stack, score_stacked
from dome_orchestrator.missions import load_job

LIAR = {"kind": "liar", "robots": [1], "at": 1.0, "until": 2.0}
PAUSE = {"kind": "pause", "robots": [0], "at": 2.5, "until": 3.0}
LATE = {"kind": "join-late", "robots": [2], "at": 0.5}
SMALL = {"steps": 50, "swarm.robots": 3, "network.drop": 0.2}


@pytest.fixture(scope="module")
def climb(tmp_path_factory):
    """A 3-D track, far from the origin."""
    path, time = tmp_path_factory.mktemp("track") / "climb.csv", np.arange(80) * 0.1
    rows = np.column_stack([time, 5e5 + 9 * np.cos(time), 5e6 + 9 * np.sin(time), time**1.5])
    np.savetxt(path, rows, delimiter=",", header="time,x,y,z", comments="")
    return path


@pytest.mark.parametrize("method", METHODS)
def test_processes_give_the_bits_of_the_batch_engine(method, climb, tmp_path):
    keys = SMALL | {"fusion.method": method, "truth.delay": 2, "faults": [LIAR, PAUSE]}
    names = [f"social_{reach}_{axis}" for reach in ("next", "ahead") for axis in "xyz"]
    processes, batch = (
        dome.run(
            track=climb, set=keys, engine=engine, out=tmp_path / engine, report=False
        ).telemetry_columns(*names)
        for engine in ("processes", "batch")
    )
    assert len(batch["step"]) == 3 * 50 - 5
    for name in names:
        assert np.isfinite(batch[name]).all()
        assert np.array_equal(processes[name], batch[name])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("scenario", ["paper", "default"])
def test_the_stacked_path_scores_as_single_robots_do(method, scenario, climb, tmp_path):
    keys = SMALL | {"fusion.method": method, "faults": [LIAR, PAUSE, LATE], "truth.noise": 0.3}
    track = climb if scenario == "default" else None
    if track:
        keys |= {"truth.source": "own", "truth.every": 3, "truth.delay": 2}
    job = load_job(scenario, track, keys)
    assert can_stack(job)
    [[_, stacked]] = score_stacked([job], [7, job.scenario.seed])
    alone = dome.run(scenario, track=track, set=keys, engine="batch", out=tmp_path, report=False)
    for name in ("loss", "one_step_error", "robot_errors"):
        assert stacked.figures[name] == pytest.approx(alone[name], rel=1e-12)
