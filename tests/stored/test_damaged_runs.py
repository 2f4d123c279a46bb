"""A run that has lost data is refused by name, and one that is whole always opens."""

import json
import shutil
from pathlib import Path

import pytest

import dome
from dome_orchestrator.runs.parquet import part_name, write_columns
from support import run, write_helix

FORMAT_1 = Path(__file__).parent.parent / "core" / "format-1"
READERS = dome.open_run, dome.export, dome.report, dome.replay, dome.analyze


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    """A run with each clock. Each has several parts."""
    out = tmp_path_factory.mktemp("runs")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("dome_orchestrator.runs.writer.FLUSH_EVERY", 0)
        lockstep = run(out / "a", track=write_helix(out / "helix.csv"), steps=15, swarm__robots=16)
    realtime = run(out / "b", engine="processes", clock="realtime", steps=20, swarm__robots=2)
    return {"lockstep": lockstep.folder, "realtime": realtime.folder}


def copy_of(original, tmp_path, counted=True, killed=False):
    folder = shutil.copytree(original, tmp_path / "run")
    record = json.loads((folder / "run.json").read_text())
    if not counted:
        del record["stored"]
    if killed:
        record["status"] = "running"
        (folder / "summary.json").unlink()
    (folder / "run.json").write_text(json.dumps(record))
    return folder


def cut(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


@pytest.mark.parametrize("killed", [False, True])
@pytest.mark.parametrize("counted", [True, False])
@pytest.mark.parametrize("table", ["telemetry", "world"])
def test_a_missing_or_cut_part_is_refused(originals, tmp_path, table, counted, killed):
    folder = copy_of(originals["lockstep"], tmp_path, counted, killed)
    parts = dome.open_run(folder).parts(table)
    assert len(parts) > 2
    for part in (parts[0], parts[1], parts[-1]):
        whole = part.read_bytes()
        for damage in (cut, Path.unlink):
            damage(part)
            for read in READERS:
                with pytest.raises(dome.BadInput, match=f"/run/{table}.*(missing|damaged)"):
                    read(folder)
        part.write_bytes(whole)
    assert not list(folder.glob("*.csv"))


@pytest.mark.parametrize("part", sorted(FORMAT_1.glob("*/*.parquet")))
def test_a_run_saved_in_format_1_is_refused_without_any_one_part(tmp_path, part):
    folder = shutil.copytree(FORMAT_1, tmp_path / "run")
    (folder / part.relative_to(FORMAT_1)).unlink()
    with pytest.raises(dome.BadInput, match=f"{part.parent.name}: a part is missing"):
        dome.open_run(folder)


def test_a_killed_run_may_hold_more_than_its_record_counts(originals, tmp_path):
    folder = copy_of(originals["lockstep"], tmp_path, killed=True)
    whole = dome.open_run(folder)
    rows = next(whole.telemetry_parts())
    later = folder / "telemetry" / part_name(len(whole.parts("telemetry")))
    write_columns(later, rows | {"step": rows["step"] + whole.steps})
    assert len(dome.export(folder).read_text().splitlines()) == 1 + 15 * 16
    whole.parts("telemetry")[3].unlink()
    with pytest.raises(dome.BadInput, match=f"{part_name(3)}: it is missing"):
        dome.open_run(folder)


def test_a_short_run_without_counts_or_summary_misses_its_last_part(tmp_path):
    folder = copy_of(FORMAT_1, tmp_path, killed=True)
    scenario = folder / "scenario.toml"
    scenario.write_text(scenario.read_text().replace("steps = 14", "steps = 100"))
    dome.open_run(folder).parts("telemetry")[-1].unlink()
    with pytest.raises(dome.BadInput, match="it ends before step 13"):
        dome.open_run(folder)


def test_changed_bytes_inside_a_part_are_noticed(originals, tmp_path):
    folder = copy_of(originals["lockstep"], tmp_path)
    opened = dome.open_run(folder)
    part, number = opened.parts("world")[5], opened.world_columns()["x"][5].tobytes()
    part.write_bytes(part.read_bytes().replace(number, bytes(8)))
    with pytest.raises(dome.BadInput, match=f"{part.name}: it is damaged"):
        dome.export(folder)


@pytest.mark.parametrize("counted", [True, False])
def test_a_replay_needs_all_the_inputs(originals, tmp_path, counted):
    folder = copy_of(originals["realtime"], tmp_path, counted)
    assert dome.replay(folder)["same"]
    for damage, said in ((cut, "cut short"), (Path.unlink, "missing")):
        damage(folder / "inputs" / "robot-1.msgpack")
        with pytest.raises(dome.BadInput, match=f"robot-1.msgpack.*{said}"):
            dome.replay(folder)
    assert dome.export(folder).stat().st_size


def test_a_real_time_run_without_counts_is_held_against_its_inputs(originals, tmp_path):
    folder = copy_of(originals["realtime"], tmp_path, counted=False)
    (folder / "summary.json").unlink()
    dome.open_run(folder).parts("telemetry")[1].unlink()
    with pytest.raises(dome.BadInput, match="has no row for step"):
        dome.open_run(folder)


@pytest.mark.parametrize("content", ["", '{"status": "fini', "[]", "{}", '{"format": 1}', "\0\0"])
def test_a_damaged_summary_is_worked_out_again_and_a_record_refused(originals, tmp_path, content):
    folder = copy_of(originals["lockstep"], tmp_path)
    summary = dome.open_run(folder).summary
    (folder / "summary.json").write_text(content)
    assert json.loads(json.dumps(dome.open_run(folder).summary)) == summary
    assert dome.report(folder).stat().st_size
    for name in ("scenario.toml", "run.json"):
        (folder / name).write_text(content)
        for read in READERS:
            with pytest.raises(dome.BadInput, match=f"{name}: it is damaged"):
                read(folder)


@pytest.mark.parametrize("damage", [cut, Path.unlink])
def test_a_lost_track_is_not_taken_for_a_simulated_target(originals, tmp_path, damage):
    folder = copy_of(originals["lockstep"], tmp_path)
    damage(folder / "track.parquet")
    for read in (dome.export, dome.report, dome.replay):
        with pytest.raises(dome.BadInput, match=r"track\.parquet"):
            read(folder)
