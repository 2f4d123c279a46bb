"""Ctrl-C, sent to the whole process group as a terminal sends it, gives no traceback."""

import os
import signal
import subprocess

import psutil
import pytest

import dome
from dome_orchestrator.runs import writer
from support import DOME, PATIENCE, command, run, telemetry, wait_until

PRESS = "os.kill(os.getpid(), signal.SIGINT)"
PLUGINS = {
    "in an import that hides it": f"try:\n    {PRESS}\nexcept BaseException:\n    pass",
    "in a finaliser": f"class Brief:\n    def __del__(self):\n        {PRESS}",
}
PREDICTOR = """
class Hold:
    def __init__(self, briefing):
        globals().get("Brief", object)()
    def predict(self, step, reading):
        return reading, reading
"""


def is_loading_numpy(process):
    return any("numpy" in part.path for part in process.memory_maps())


def has_a_worker_loading(process):
    workers = (child for child in process.children() if "LokyProcess" in str(child.cmdline()))
    return any(map(is_loading_numpy, workers))


@pytest.mark.parametrize("moment", [is_loading_numpy, has_a_worker_loading])
def test_while_a_command_or_its_workers_start(tmp_path, moment):
    words = [*DOME, "compare", "paper", "--runs", "5000", "--workers", "2"]
    options = {"stderr": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": tmp_path}
    with subprocess.Popen(words, process_group=0, **options) as process:
        try:
            wait_until(lambda: moment(psutil.Process(process.pid)))
            os.killpg(process.pid, signal.SIGINT)
            assert process.communicate(timeout=PATIENCE) == ("", "Interrupted.\n")
        finally:
            process.kill()
    assert process.returncode == 1


@pytest.mark.parametrize("where", PLUGINS)
def test_an_interrupt_is_never_lost(tmp_path, where):
    (tmp_path / "mine.py").write_text(f"import os, signal\n{PLUGINS[where]}\n{PREDICTOR}")
    settings = "--set=predictors.model=mine:Hold", "--set=steps=1000000", "--set=swarm.robots=1"
    done = command("run", "--engine=batch", "--no-report", *settings, cwd=tmp_path)
    assert done.returncode == 1
    assert "interrupted" in (done.stdout + done.stderr).lower()
    assert "Traceback" not in done.stderr


def test_an_interrupt_just_after_a_part_is_written_does_not_store_it_twice(tmp_path, monkeypatch):
    def write_and_interrupt(*arguments):
        monkeypatch.undo()
        writer.write_columns(*arguments)
        signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(writer, "write_columns", write_and_interrupt)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        stopped = run(tmp_path, steps=10**6)
    finally:
        signal.signal(signal.SIGINT, before)
    assert dome.open_run(stopped)["status"] == "interrupted"
    assert not telemetry(stopped).duplicated(["step", "robot"]).any()
