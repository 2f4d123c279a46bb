"""Runs that release 0.1.0 stored, on each clock and of each mission, open whole and replay."""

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
