"""However a run ends, no process is left and the folder opens."""

import json
import shutil
import signal
import subprocess
from pathlib import Path

import psutil
import pytest

import dome
from dome_bus.errors import BadInput
from support import DOME, PATIENCE, command, is_gone, process_of, run, telemetry, wait_until


@pytest.fixture
def long_run(tmp_path):
    folder = tmp_path / "run"
    words = [*DOME, "run", "paper", "--set=steps=1000000", "--out", folder, "--json", "--no-report"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(words, **pipes) as process:
        try:
            wait_until(lambda: (folder / "run.json").exists() and dome.open_run(folder).steps)
            yield process, folder, psutil.Process(process.pid).children(recursive=True)
        finally:
            process.kill()


def assert_tidy(folder, family):
    wait_until(lambda: all(map(is_gone, family)))
    opened = dome.open_run(folder)
    assert opened["mean_error"] > 0
    assert telemetry(folder)["step"].max() >= opened.steps - 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_run_in_good_order(long_run, number):
    process, folder, family = long_run
    assert len(family) == 6 + 2  # With the broker, and the parent of them all.
    process.send_signal(number)
    out, errors = process.communicate(timeout=PATIENCE)
    assert (process.returncode, json.loads(out)["status"], errors) == (1, "interrupted", "")
    assert_tidy(folder, family)


def test_a_killed_orchestrator_leaves_no_process(long_run):
    process, folder, family = long_run
    listening = [c for member in family for c in member.net_connections("inet")]
    assert not listening
    process.kill()
    assert_tidy(folder, family)


@pytest.mark.parametrize(("name", "said"), [("robot-2", "robot 2"), ("broker", "the broker")])
def test_a_killed_member_fails_the_run_by_name(long_run, name, said):
    process, folder, family = long_run
    process_of(folder, name).kill()
    _, errors = process.communicate(timeout=PATIENCE)
    assert process.returncode == 1
    assert said in errors
    assert "SIGKILL" in errors
    assert_tidy(folder, family)


def test_two_runs_at_once_do_not_collide(tmp_path):
    swarms = [dome.start("paper", set={"steps": 200}, out=tmp_path / "run") for _ in range(2)]
    one, other = (swarm.wait() for swarm in swarms)
    assert one.folder != other.folder
    assert one["loss"] == other["loss"]
    assert one["passed"]


def test_nothing_is_overwritten(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    first = run(tmp_path, steps=20)
    before = (first.folder / "summary.json").read_text()
    second = run(first.folder, steps=30)
    assert (first.folder.parent, second.folder.parent) == (tmp_path, tmp_path)
    assert (first.folder / "summary.json").read_text() == before
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_the_command_prints_one_object_and_leaves_a_whole_folder(tmp_path):
    done = command("run", "paper", "--set", "steps=50", "--json", cwd=tmp_path)
    summary = json.loads(done.stdout)
    assert done.returncode == 0
    assert (summary["method"], summary["robots"], summary["steps"]) == ("dome", 6, 50)
    opened = dome.open_run(summary["run"])
    logs = {path.stem for path in (opened.folder / "logs").iterdir()}
    assert logs == {"broker", "orchestrator", *(f"robot-{index}" for index in range(6))}
    assert len(telemetry(opened)) == 300
    assert run(tmp_path, opened.folder / "scenario.toml")["loss"] == summary["loss"]


def test_a_folder_from_a_later_version_is_refused(tmp_path):
    record = run(tmp_path, steps=20).folder / "run.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"format": 2}))
    with pytest.raises(BadInput, match="format 2"):
        dome.open_run(tmp_path)


def test_a_run_saved_in_format_1_opens_scores_and_replays(tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "saved")
    saved = dome.open_run(folder).summary
    (folder / "summary.json").unlink()
    scored = dome.open_run(folder).summary
    assert scored["messages"] == saved["messages"]
    assert scored["robot_errors"] == pytest.approx(saved["robot_errors"])
    assert len(telemetry(folder)) == 3 * 14 - 2
    assert dome.replay(folder, engine="batch")["same"]
    assert dome.report(folder).stat().st_size
