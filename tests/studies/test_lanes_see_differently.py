"""A stack whose robots and runs see the target in different steps scores as single robots do."""

import numpy as np
import pytest

from dome_agents.fusion import RULES
from dome_agents.tracking import rule_groups
from dome_orchestrator.engines.batch import run_seeds
from dome_orchestrator.engines.stacked.stack import score_stacked
from dome_orchestrator.missions import load_job
from support import run, telemetry

SEEDS = [3, 4]


def assert_scores_alike(keys, folder):
    [stacked] = score_stacked([load_job(keys)], SEEDS)
    runs = [run(folder, keys | {"seed": seed}) for seed in SEEDS]
    for outcome, alone in zip(stacked, runs, strict=True):
        for name in ("loss", "robot_errors", "one_step_error", "availability", "radius_coverage"):
            found, expected = (np.array(one[name], float) for one in (outcome.figures, alone))
            np.testing.assert_allclose(found, expected, rtol=1e-12, err_msg=name)
    return runs


@pytest.mark.parametrize("method", RULES)
def test_sight_that_depends_on_the_poses(method, tmp_path):
    keys = {"steps": 70, "dt": 0.5, "horizon": 3, "target.speed": 2, "swarm.robots": 4}
    keys |= {"fusion.method": method, "swarm.spacing": 12, "network.drop": 0.4, "truth.every": 30}
    keys["faults"] = [{"kind": "reorder"}, {"kind": "liar", "robots": [1], "at": 5.0}]
    keys["faults"].append({"kind": "sensor-outage", "at": 20.0, "until": 28.0})
    keys["sensors.range"] = 22.0
    runs = assert_scores_alike(keys, tmp_path)
    sees = [np.isfinite(telemetry(each)["onboard_next_x"]) for each in runs]
    assert 0.1 < sees[0].mean() < 0.9
    assert sees[0].to_numpy().reshape(-1, 4).std(axis=1).any(), "some see while others don't"
    assert sees[0].mean() <= runs[0]["availability"] < 1


class Moody:
    """It has nothing to say for spells that depend on its robot and its run."""

    def __init__(self, briefing):
        self._quiet = range(briefing.seed * briefing.robot, 20 + 25 * briefing.robot)

    def predict(self, step, reading):
        return None if step in self._quiet else (reading, reading)


@pytest.mark.parametrize("method", ["dome", "dome-plus"])
def test_a_predictor_that_answers_in_some_lanes(method, tmp_path):
    keys = {"steps": 110, "swarm.robots": 4, "predictors.model": Moody, "fusion.method": method}
    assert_scores_alike(keys | {"network.drop": 0.5}, tmp_path)


def test_lanes_that_differ_too_much_go_one_by_one(monkeypatch, tmp_path):
    monkeypatch.setattr(rule_groups, "MOST_GROUPS", 1)
    # Not the default rule, whose blind lanes go by the truth and so never part from the others.
    keys = {"steps": 30, "swarm.robots": 4, "predictors.model": Moody, "fusion.method": "dome"}
    assert score_stacked([load_job(keys)], [2, 1]) is None
    [[_, outcome]] = run_seeds([load_job(keys)], [2, 1])
    assert outcome.figures["loss"] == run(tmp_path, keys)["loss"]
