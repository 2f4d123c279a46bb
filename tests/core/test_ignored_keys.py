"""Keys that the mission would ignore are refused, however they are given."""

import re
import shutil

import pytest

import dome
from dome_bus.errors import BadInput
from dome_orchestrator.missions import load_job
from support import ROOT, run

IGNORED = [
    ("track", "search.targets", 5),
    ("track", "search.method", "pso"),
    ("track", "search.options", {"size": 1}),
    ("track", "expect.max_steady_ospa", 1.0),
    ("track", "expect.max_final_ei", 0.5),
    ("search", "control.stand_off", 3.0),
    ("search", "swarm.spacing", 3.0),
    ("search", "fusion.method", "dome"),
    ("search", "predictors.model", "drift"),
    ("search", "truth.every", 5),
    ("search", "control.max_speed", 1.0),
    ("search", "expect.max_loss", 1.0),
    ("search", "expect.max_recovery_time", 1.0),
]


@pytest.mark.parametrize(("mission", "key", "value"), IGNORED)
def test_an_ignored_key_is_refused_by_name(mission, key, value):
    with pytest.raises(BadInput, match=f"{re.escape(key)} .* a {mission} mission"):
        load_job({"mission": mission, key: value})


def test_setting_an_ignored_key_is_refused_even_at_its_default():
    with pytest.raises(BadInput, match=r"fusion\.method has no meaning"):
        load_job("search", None, ["fusion.method=dome-plus"])


def test_a_comparison_and_a_sweep_cannot_vary_an_ignored_key(tmp_path):
    with pytest.raises(BadInput, match=r"search\.targets has no meaning"):
        dome.compare(vary=["search.targets=50,60"], runs=2)
    with pytest.raises(BadInput, match=r"truth\.every has no meaning"):
        dome.sweep({"scenario": "search", "grid": {"truth.every": [1, 2]}}, out=tmp_path / "out")


def test_a_fault_of_the_other_mission_is_refused():
    with pytest.raises(BadInput, match=r"faults\[0\]\.kind = 'truth-outage' has no meaning"):
        load_job("search", None, {"faults": [{"kind": "truth-outage"}]})


def test_the_targets_speed_still_scales_a_searchs_radio():
    job = load_job("search", None, {"swarm.topology": "radio", "target.speed": 2.0})
    assert job.scenario.swarm.radio_range == 6


@pytest.mark.parametrize("scenario", ["default", "search"])
def test_a_run_folders_scenario_loads_again(tmp_path, scenario):
    finished = run(tmp_path, scenario, steps=12, swarm__robots=2)
    assert load_job(finished.folder / "scenario.toml").scenario == finished.scenario


def test_a_stored_run_with_an_ignored_key_still_replays(tmp_path):
    folder = shutil.copytree(ROOT / "tests/core/format-1", tmp_path / "old")
    path = folder / "scenario.toml"
    path.write_text(path.read_text().replace("targets = 50", "targets = 7"))
    assert dome.open_run(folder).job().scenario.search.targets == 7
