"""Runs that release 0.1.0 stored, on each clock and of each mission, open whole and replay."""

import json
import shutil
from pathlib import Path

import pytest

import dome
from support import telemetry


def copy_of(name, tmp_path):
    return shutil.copytree(Path(__file__).with_name("format-1") / name, tmp_path / name)


@pytest.mark.parametrize(
    ("name", "figure"), [("realtime", "loss"), ("field", "loss"), ("search", "steady_ospa")]
)
def test_it_opens_scores_replays_and_exports(name, figure, tmp_path):
    folder = copy_of(name, tmp_path)
    saved = dome.open_run(folder).summary
    (folder / "summary.json").unlink()
    scored = dome.open_run(folder).summary
    assert scored["messages"] == saved["messages"]
    assert scored[figure] == pytest.approx(saved[figure])
    replayed = dome.replay(folder)
    assert (replayed["same"], replayed["rows"]) == (True, len(telemetry(folder)))
    assert dome.report(folder).stat().st_size
    assert len(dome.export(folder).read_text().splitlines()) == replayed["rows"] + 1


def test_other_methods_run_on_a_field_recording(tmp_path):
    folder = copy_of("field", tmp_path)
    run, methods = dome.open_run(folder), dome.compare(folder, methods="dome,onboard")["methods"]
    assert methods["dome"]["loss"] == pytest.approx(run["loss"])
    assert methods["dome"]["difference_from_live"] < 1e-9
    assert methods["onboard"]["mean_error"] == pytest.approx(run["onboard_error"])


def test_a_search_that_was_stored_without_a_filter_is_the_papers(tmp_path):
    study = {"scenario": "search", "seeds": 1, "set": {"steps": 5}, "grid": {"swarm.robots": [2]}}
    path = dome.sweep(study, out=tmp_path / "sweep").folder / "sweep.json"
    record = json.loads(path.read_text())
    del record["keys"]["search"]["filter"], record["keys"]["search"]["method"]
    del record["resolved"]["search"]["filter"]
    path.write_text(json.dumps(record))
    scenario = dome.open_sweep(path.parent).job({}).scenario
    assert (scenario.search.filter, scenario.search.method) == ("phd", "lloyd")
    assert scenario.control.min_separation == 0
