"""A sweep's results are all there, and all from one study."""

import sys
from pathlib import Path

import pytest

import dome
from support import write_helix

STUDY = {"set": {"steps": 20}, "grid": {"horizon": [1, 2, 3, 4]}}
PLUGIN = """
class Hold:
    def __init__(self, briefing): ...
    def predict(self, step, reading):
        return reading, reading
"""


def once_begun(action):
    """A progress callback. Its first call comes after the study is read, and before any run."""
    return lambda done, total: done or action()


@pytest.mark.parametrize("table", ["results", "curves"])
def test_a_cut_table_is_refused_and_made_again(tmp_path, table):
    whole = dome.sweep(STUDY, out=tmp_path).read(table).to_pandas()
    path = tmp_path / f"{table}.parquet"
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(dome.BadInput, match=f"{path.name}: it is damaged.*same dome sweep"):
        getattr(dome.open_sweep(tmp_path), table)
    assert dome.sweep(STUDY, out=tmp_path).read(table).to_pandas().equals(whole)


@pytest.mark.parametrize("content", ["", "[]", '{"format": 1}'])
def test_a_damaged_record_is_named(tmp_path, content):
    (tmp_path / "sweep.json").write_text(content)
    for read in (dome.open_sweep, dome.report, dome.analyze, lambda f: dome.sweep(STUDY, out=f)):
        with pytest.raises(dome.BadInput, match=r"sweep\.json: it is damaged"):
            read(tmp_path)


def test_a_journal_without_its_record_is_not_taken_for_another_study(tmp_path):
    def interrupt(done, total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        dome.sweep(STUDY, out=tmp_path, progress=interrupt)
    for name in ("sweep.json", "results.parquet", "curves.parquet"):
        (tmp_path / name).unlink()
    with pytest.raises(dome.BadInput, match=r"sweep\.json is missing"):
        dome.sweep(STUDY | {"seeds": [7]}, out=tmp_path)


@pytest.mark.parametrize("change", [lambda path: write_helix(path, speed=9), Path.unlink])
def test_a_sweep_goes_on_with_the_track_that_it_began_with(tmp_path, change):
    track = write_helix(tmp_path / "track.csv")
    study = STUDY | {"set": {"steps": 20, "target.track": str(track)}}
    undisturbed = dome.sweep(study, out=tmp_path / "a")
    disturbed = dome.sweep(study, out=tmp_path / "b", progress=once_begun(lambda: change(track)))
    assert disturbed.results.equals(undisturbed.results)


def test_a_changed_track_that_must_be_read_anew_stops_the_sweep(tmp_path):
    track = write_helix(tmp_path / "track.csv")
    grid = {"dt": [0.1, 0.2], "target.max_gap": [1.0, 2.0]}
    study = {"set": {"steps": 20, "target.track": str(track)}, "grid": grid}
    replace = once_begun(lambda: write_helix(track, speed=9))
    with pytest.raises(dome.RunFailed, match=r"track\.csv changed"):
        dome.sweep(study, out=tmp_path / "a", progress=replace)
    write_helix(track)
    resumed = dome.sweep(study, out=tmp_path / "a")
    assert resumed.results.equals(dome.sweep(study, out=tmp_path / "b").results)


@pytest.mark.parametrize("edited", [PLUGIN.replace("reading, reading", "None"), "class Hold("])
def test_a_changed_plugin_stops_the_sweep(tmp_path, monkeypatch, request, edited):
    module = tmp_path / "edited_plugin.py"
    module.write_text(PLUGIN)
    monkeypatch.syspath_prepend(tmp_path)
    request.addfinalizer(lambda: sys.modules.pop(module.stem))
    study = STUDY | {"set": {"steps": 20, "predictors.model": "edited_plugin:Hold"}}
    edit = once_begun(lambda: module.write_text(edited))
    with pytest.raises(dome.RunFailed, match=r"edited_plugin\.py changed"):
        dome.sweep(study, out=tmp_path / "out", workers=1, progress=edit)
    stopped = dome.open_sweep(tmp_path / "out")
    assert (stopped["status"], stopped["done"]) == ("interrupted", 0)
