"""Keys that a sweep held fixed, and responses in metres."""

import shutil
from pathlib import Path

import pytest

import dome
from dome_orchestrator.analysis import summary
from dome_orchestrator.analysis.runs import read_runs

OLD = Path(__file__).parent / "data" / "model-with-constant.json"
TEAMS = {"swarm.robots": [3, 6], "network.drop": [0.0, 0.4, 0.8]}


def law_of(folder, grid):
    study = {"scenario": "paper", "seeds": 3, "set": {"steps": 100}, "grid": TEAMS | grid}
    sweep = dome.sweep(study | {"curve_every": 0}, out=folder / "sweep", workers=1)
    return dome.analyze(sweep, response="mean_error", out=folder / "model")


def test_a_fixed_key_is_no_finding_and_an_error_is_measured_against_a_length(tmp_path):
    law = law_of(tmp_path, {"predictors.bias_rate": [1.0, 3.0, 9.0]})
    assert law["explained"]
    assert law["constants"] == ["fusion.loss_scale"]
    for product in (*law["groups"], law["scales"]["size"]):
        assert product["exponents"]["fusion.loss_scale"] is None
    assert "loss_scale" not in f"{summary.headline(law)} {summary.exponent_table(law).rows}"
    assert law["scales"]["size"]["exponents"]["predictors.bias_rate"] > 0
    question = {"robots": 3, "drop": 0.4, "bias_rate": 3.0}
    with pytest.raises(dome.BadInput, match=r"loss_scale does: it was 50\.0 in every run"):
        dome.predict(law["model"], question | {"loss_scale": 5.0})


def test_an_older_model_does_not_show_its_constant_as_a_finding(tmp_path):
    assert "fusion.loss_scale^0.76" in OLD.read_text()
    shutil.copy(OLD, tmp_path / "model.json")
    dome.report(tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert "predictors.bias_rate^-0.76" in page
    assert page.count("loss_scale") == page.count("Never varied: fusion.loss_scale") == 1


def test_a_plan_on_an_older_model_says_to_analyze_again(tmp_path):
    new = law_of(tmp_path, {"predictors.bias_rate": [1.0, 3.0, 9.0]})["model"]
    for model, is_old in ((OLD, True), (new, False)):
        notes = dome.plan(model, "mean_error<99", {"drop": 0.4, "bias_rate": 3.0})["notes"]
        assert any("Analyze again" in note for note in notes) == is_old


def test_an_error_grows_with_a_speed_that_every_length_follows(tmp_path):
    law = law_of(tmp_path, {"target.speed": [1.0, 3.0, 10.0]})
    assert law["scales"]["size"]["exponents"]["target.speed"] == pytest.approx(1, abs=0.02)
    assert "fusion.loss_scale" in law["input_notes"][0]
    slow, fast = (
        dome.predict(law["model"], {"robots": 6, "drop": 0.4, "speed": speed})["predictions"]
        for speed in (10, 200)
    )
    assert fast["mean_error"]["value"] == pytest.approx(20 * slow["mean_error"]["value"], rel=0.05)


def test_an_error_with_no_varied_length_says_that_it_has_none(tmp_path):
    law = law_of(tmp_path, {"horizon": [2, 5, 10]})
    assert "size" not in law["scales"]
    assert any("has the unit of mean_error (m)" in note for note in law["notes"])


def test_searches_of_different_lengths_do_not_share_an_end(tmp_path):
    grid = {"swarm.robots": [2, 3, 4, 5, 6, 7], "steps": [6, 12]}
    study = {"scenario": "search", "curve_every": 0, "grid": grid}
    sweep = dome.sweep(study, out=tmp_path, workers=1)
    for response in (None, "final_ei"):
        _, data = read_runs([sweep.folder], response, {}).datasets[-1]
        assert set(data.inputs["steps"]) == {6, 12}
