"""Processes, single robots and stacks give the same bits on every kind of sensor."""

import numpy as np
import pandas as pd
import pytest

from dome_agents.fusion import RULES
from dome_orchestrator.engines.stacked.stack import score_stacked
from dome_orchestrator.missions import load_job
from dome_orchestrator.tracking import quick
from support import assert_same_telemetry, run, write_helix

FAULTS = [
    {"kind": "liar", "robots": [1], "at": 1.0, "until": 3.0},
    {"kind": "liar", "robots": [3], "at": 4.0, "relays": False, "style": "random"},
    {"kind": "sensor-outage", "robots": [0, 2], "at": 2.0, "until": 4.0},
    {"kind": "sensor-stuck", "robots": [4], "at": 1.0, "until": 2.5},
    {"kind": "pose-drift", "robots": [2], "at": 3.0},
    {"kind": "crash", "robots": [3], "at": 1.5, "until": 2.5},
    {"kind": "pause", "robots": [4], "at": 3.0, "until": 3.5},
    {"kind": "reorder", "at": 4.5},
]
MIXED = [
    {"robots": [0], "kind": "position", "noise": 0.2},
    {"robots": [1, 4], "kind": "bearing"},
    {"robots": [2], "kind": "range", "rate": 4},
]
CASES = {
    "faults": {"faults": FAULTS},
    "clutter": {
        "sensors.false_sightings": 1.5,
        "sensors.pose_drift": 0.1,
        "predictors.model": "imm",
    },
    "mixed": {"sensors.overrides": MIXED, "truth": {"source": "own", "every": 7, "delay": 9}},
    "bearings": {"sensors.kind": "bearing", "network.drop": 0.5, "swarm.topology": "line"},
    "ranges": {"sensors.kind": "range", "control.body": "unicycle"},
}
FIGURES = "loss", "robot_errors", "availability", "radius_coverage", "seen", "contact_error"


def assert_stacks_alike(keys, folder, track=None):
    [stacked] = score_stacked([load_job("pursuit", track, keys)], [3, 4])
    for seed, outcome in zip([3, 4], stacked, strict=True):
        single = run(folder, "pursuit", track=track, **keys, seed=seed)
        for name in FIGURES:
            found, expected = (np.array(one[name], float) for one in (outcome.figures, single))
            np.testing.assert_allclose(found, expected, rtol=1e-12, err_msg=name)


@pytest.mark.parametrize("method", ["dome-plus", "central", "icf"])
@pytest.mark.parametrize("case", CASES)
def test_a_stack_scores_as_single_robots_do(case, method, tmp_path):
    is_spatial = case in ("mixed", "clutter")
    track = write_helix(tmp_path / "helix.csv", 10, skip=(2, 3)) if is_spatial else None
    keys = CASES[case] | {"steps": 60, "swarm.robots": 5, "fusion.method": method}
    assert_stacks_alike(keys, tmp_path, track)


@pytest.mark.parametrize("method", RULES)
def test_every_rule_runs_on_cameras(method, tmp_path):
    keys = {"steps": 40, "swarm.robots": 4, "fusion.method": method, "obstacles.cover": 0.2}
    assert_stacks_alike(keys, tmp_path)


@pytest.mark.parametrize(
    ("case", "method"),
    [("faults", "dome-plus"), ("mixed", "central"), ("clutter", "icf"), ("faults", "freshest")],
)
def test_processes_give_the_bits_of_the_batch_engine(case, method, tmp_path):
    keys = CASES[case] | {"steps": 60, "swarm.robots": 5, "fusion.method": method}
    runs = [run(tmp_path, "pursuit", engine, **keys) for engine in ("processes", "batch")]
    assert_same_telemetry(*runs)
    assert_same_sightings(*runs)


def assert_same_sightings(*runs):
    tables = (pd.read_parquet(one.folder / "sightings") for one in runs)
    ordered = (
        one.sort_values(["step", "robot"], kind="stable", ignore_index=True) for one in tables
    )
    pd.testing.assert_frame_equal(*ordered, check_exact=True)


@pytest.mark.parametrize("topology", ["radio", "grid"])
def test_a_team_too_large_to_follow_whole_is_recorded_alike_by_a_stack(
    topology, tmp_path, monkeypatch
):
    keys = {"steps": 25, "swarm.robots": 40, "swarm.topology": topology, "faults": FAULTS[:1]}
    stacked = run(tmp_path, "pursuit", **keys)
    monkeypatch.setattr(quick, "_STACK_FROM", 100)
    single = run(tmp_path, "pursuit", **keys)
    assert_same_telemetry(stacked, single)
    assert_same_sightings(stacked, single)
