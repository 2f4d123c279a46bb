"""DOME's own sweeps and run folders, with real simulations."""

import json
import subprocess
import sys

import numpy as np
import pytest

import dome
from dome_orchestrator.analysis.runs import read_runs

BIASES = [0.0, 1.0, 2.0, 4.0, 8.0]
DROPS = [0.0, 0.3, 0.6]
SHORT = {"steps": 60, "swarm.robots": 4}


@pytest.fixture(scope="module")
def search(tmp_path_factory):
    folder = tmp_path_factory.mktemp("search")
    study = {
        "scenario": "search-paper",
        "seeds": 3,
        "curve_every": 4,
        "set": {"steps": 80, "search.robot_area": 1600.0},
        "grid": {
            "search.method": ["lloyd", "pso"],
            "swarm.robots": [2, 3, 5, 8, 12, 18],
            "search.targets": [4, 8, 12, 18],
        },
    }
    sweep = dome.sweep(study, out=folder / "sweep", workers=1)
    return dome.analyze(sweep, response="ospa", out=folder / "model")


def test_a_search_sweep_gives_a_law_for_each_strategy_with_no_set_up(search):
    assert [law["case"]["search.method"] for law in search["laws"]] == ["lloyd", "pso"]
    assert search["variables"]["robot_density"] == "item/m^2"
    assert search["test_r2"] > 0.7
    assert {"robots", "robot_density"} <= set(search["unidentifiable"])
    assert search["constants"] == ["radius"]
    assert "radius" not in "".join(group["formula"] for group in search["groups"])
    ospa = [
        dome.predict(search["model"], {"robots": robots, "targets": 10, "method": "pso"}, at=35)
        for robots in (3, 16)
    ]
    small, large = (answer["predictions"]["ospa"]["value"][0] for answer in ospa)
    assert small > large + 3


def test_a_key_that_the_sweep_held_fixed_cannot_be_asked_about(search):
    settings = {"robots": 5, "targets": 10}
    assert dome.predict(search["model"], settings | {"search.speed": 2.0})["predictions"]
    with pytest.raises(dome.BadInput, match=r"search\.speed does: it was 2\.0 in every run"):
        dome.predict(search["model"], settings | {"search.speed": 4})
    with pytest.raises(dome.BadInput, match=r"Give a value for search\.targets.* 4 to 18"):
        dome.predict(search["model"], {"robots": 5})
    with pytest.raises(dome.BadInput, match="cases: lloyd, pso"):
        dome.predict(search["model"], settings | {"method": "aco"})


def test_the_plan_command_simulates_its_answer(search):
    question = ["ospa<4", "--within=30", "--set=targets=10", "--verify", "--trials=9", "--json"]
    done = subprocess.run(
        [sys.executable, "-m", "dome", "plan", search["model"], *question], capture_output=True
    )
    answer = json.loads(done.stdout)
    verified = answer["verified"]
    assert done.returncode == (0 if verified["agrees"] else 1)
    assert abs(answer["robots"] - verified["fewest"]) <= 3
    by_size = {team["robots"]: team["value"] for team in verified["teams"]}
    assert by_size[verified["fewest"]] < 4 <= by_size[verified["fewest"] - 1]


@pytest.fixture(scope="module")
def tracking(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tracking")
    grid = {"predictors.bias_rate": BIASES, "network.drop": DROPS}
    dome.sweep({"scenario": "paper", "set": SHORT, "grid": grid}, out=folder / "sweep", workers=1)
    for bias in BIASES:
        for drop in DROPS:
            engine = "processes" if (bias, drop) == (4, 0.3) else "batch"
            keys = SHORT | {"predictors.bias_rate": bias, "network.drop": drop}
            out = folder / "runs" / f"{bias}-{drop}"
            dome.run("paper", set=keys, engine=engine, out=out, report=False)
    return folder


def test_run_folders_from_both_engines_are_the_same_data_as_the_sweep(tracking):
    swept, ran = (
        read_runs([tracking / name], None, {}).datasets[0][1] for name in ("sweep", "runs")
    )
    names = {variable.name for variable in ran.variables}
    assert names == {"1 - network.drop", "predictors.bias_rate + 1", "fusion.loss_scale"}
    assert names == {variable.name for variable in swept.variables}
    assert np.sort(ran.values) == pytest.approx(np.sort(swept.values), abs=1e-9)
    losses = dome.open_run(tracking / "runs" / "4.0-0.3").outcome.curves["loss"]
    one = (ran.inputs["predictors.bias_rate"] == 4) & (ran.inputs["network.drop"] == 0.3)
    assert ran.values[one] == pytest.approx(np.nanmean(losses))


def test_a_tracking_law_predicts_a_run_that_it_has_not_seen(tracking, tmp_path):
    law = dome.analyze(sorted((tracking / "runs").iterdir()), out=tmp_path / "law.json")
    keys = {"predictors.bias_rate": 3.0, "network.drop": 0.2}
    run = dome.run("paper", set=SHORT | keys, engine="batch", out=tmp_path / "run", report=False)
    predicted = dome.predict(law["model"], keys)["predictions"]["loss_rate"]["value"]
    assert predicted == pytest.approx(run["loss"] / 50, rel=0.2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"response": "ospa"}, "must be one that was measured: loss_rate, loss"),
        ({"where": {"drop": 0.3}}, "too few rows"),
        ({"where": {"drop": 0.9}}, "no run has network.drop = 0.9"),
        ({"units": "units.toml"}, "are for tables"),
        ({"curve": "sigmoid"}, "--curve is for curves"),
    ],
)
def test_a_bad_request_names_its_cause(tracking, tmp_path, options, message):
    with pytest.raises(dome.BadInput, match=message):
        dome.analyze(tracking / "sweep", out=tmp_path, **options)
