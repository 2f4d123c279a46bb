"""A disk that refuses gives a message, and leaves no file that only looks whole."""

import json
import resource
import shlex
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

import dome
from dome_orchestrator.engines import one_by_one
from dome_orchestrator.files.disk import DiskError, write_file
from dome_orchestrator.runs import writer
from support import DOME, PATIENCE, command

RUN = Path(__file__).parent.parent / "core" / "format-1"
STUDY = "seeds = 20\n[set]\nsteps = 200\n[grid]\nhorizon = [1, 2, 3, 4]\n"


def with_largest_file(size, *arguments, cwd):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    done = command(*arguments, cwd=cwd, preexec_fn=limit)
    assert "Traceback" not in done.stderr
    assert (done.returncode, "cannot be written" in done.stderr) == (1, True), done.stderr
    return done


def on_a_small_disk(folder, script):
    """The disk is ``disk``, in a mount namespace that ends with the script."""
    (folder / "disk").mkdir()
    start = f'dome() {{ {shlex.join(DOME)} "$@"; }}; mount -t tmpfs -o size=200k none disk || exit'
    words = ["unshare", "--mount", "sh", "-c", f"{start}\n{script}"]
    return subprocess.run(words, cwd=folder, capture_output=True, text=True, timeout=PATIENCE)


@pytest.mark.parametrize(
    "arguments",
    [
        ("export", RUN, "--out", "a.csv"),
        ("export", RUN, "--out", "a.mcap"),
        ("report", RUN, "--out", "a.html"),
        ("bundle", "--out", "a.pyz"),
        ("init", "a.toml"),
    ],
)
def test_a_file_that_does_not_fit_is_named_and_not_left(tmp_path, arguments):
    done = with_largest_file(1000, *arguments, cwd=tmp_path)
    assert f"{arguments[-1]}: cannot be written: File too large" in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("engine", ["batch", "processes"])
def test_a_run_that_does_not_fit_fails_and_opens(tmp_path, engine):
    arguments = "run", "paper", "--engine", engine, "--out", "run", "--json"
    done = with_largest_file(20_000, *arguments, cwd=tmp_path)
    opened = dome.open_run(tmp_path / "run")
    assert json.loads(done.stdout)["status"] == opened.record["status"] == "failed"
    assert len(opened["failures"]) == 1
    assert not list(opened.folder.rglob(".*"))


@pytest.mark.parametrize("part", ["telemetry", "world"])
def test_a_stopped_run_counts_the_shares_of_its_stored_steps(tmp_path, monkeypatch, part):
    write_columns = writer.write_columns

    def only_five_steps_fit(path, rows):
        if path.parent.name == part and rows["step"][-1] >= 5:
            raise DiskError("No space left on device")
        write_columns(path, rows)

    def run(steps):
        keys = {"steps": steps, "network.drop": 0.3}
        with suppress(DiskError, dome.RunFailed):
            dome.run(set=keys, engine="batch", out=tmp_path / str(steps), report=False)
        return dome.open_run(tmp_path / str(steps))

    monkeypatch.setattr(writer, "FLUSH_EVERY", 0)
    monkeypatch.setattr(one_by_one, "FLUSH_EVERY", 0)
    monkeypatch.setattr(writer, "write_columns", only_five_steps_fit)
    stopped = run(40)
    assert stopped["status"] == "failed" and 0 < stopped.steps <= 5
    assert stopped["messages"] == run(stopped.steps)["messages"]


def test_a_sweep_that_does_not_fit_resumes(tmp_path):
    (tmp_path / "study.toml").write_text(STUDY)
    with_largest_file(150_000, "sweep", "study.toml", "--out", "out", cwd=tmp_path)
    assert dome.open_sweep(tmp_path / "out")["status"] == "interrupted"
    assert len(dome.sweep(tmp_path / "study.toml", out=tmp_path / "out").results) == 80


def test_results_that_cannot_be_printed_fail_the_command():
    with Path("/dev/full").open("w") as full:
        words = [*DOME, "--version"]
        done = subprocess.run(words, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (1, "error: No space left on device\n")


def test_a_killed_export_leaves_nothing_under_its_name(tmp_path):
    script = """if True:
        import os, sys, dome, dome_orchestrator.report.export.csv as csv
        def write_and_die(run, file):
            file.write(b"time,step")
            file.flush()
            os._exit(9)
        csv.write = write_and_die
        dome.export(sys.argv[1], out="a.csv")
    """
    assert subprocess.run([sys.executable, "-c", script, RUN], cwd=tmp_path).returncode == 9
    assert not (tmp_path / "a.csv").exists()
    assert dome.export(RUN, out=tmp_path / "a.csv").stat().st_size


def test_a_link_is_written_through(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "file")
    write_file(tmp_path / "link", "text")
    assert (tmp_path / "file").read_text() == "text"


@pytest.mark.system
def test_a_run_on_a_disk_with_no_block_left_still_says_that_it_failed(tmp_path):
    script = """
        dome run paper --set steps=100000 --set clock=realtime --out disk/run &
        until grep -qs '"steps": [1-9]' disk/run/run.json; do sleep 0.02; done
        cat /dev/zero > disk/filler
        wait $!; status=$?; cp -r disk/run run; exit $status
    """
    done = on_a_small_disk(tmp_path, script)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    opened = dome.open_run(tmp_path / "run")
    assert opened["status"] == "failed" and opened.steps
    assert "No space left on device" in opened["failures"][0]
    assert dome.replay(opened)["same"]


@pytest.mark.system
def test_a_sweep_on_a_read_only_disk_is_not_told_to_remove_its_journal(tmp_path):
    (tmp_path / "study.toml").write_text(STUDY)
    script = """
        dome sweep study.toml --out disk/out 2> first
        mount -o remount,ro disk
        dome sweep study.toml --out disk/out
    """
    done = on_a_small_disk(tmp_path, script)
    assert "disk is full" in (tmp_path / "first").read_text()
    assert done.returncode == 2
    assert done.stderr.endswith("journal.sqlite: cannot be written: Read-only file system\n")
