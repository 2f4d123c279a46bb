import subprocess
import sys

import pytest

PLUGINS = '''
import os
import time
from pathlib import Path

from dome_agents.fusion.dome import Dome


class Hold:
    """Notes each run that it is part of. It can fail, crash, or wait for a file to go."""

    def __init__(self, briefing, log=None, fails=0, crashes=0, waits_from=0, gate=""):
        if briefing.robot == 0 and log:
            with open(log, "a") as file:
                print(briefing.seed, briefing.horizon, os.getpid(), file=file)
        if briefing.seed == crashes:
            os._exit(9)
        while 0 < waits_from <= briefing.horizon and Path(gate).exists():
            time.sleep(0.01)
        self.fails = briefing.seed == fails and not (gate and not Path(gate).exists())

    def predict(self, step, reading):
        if self.fails and step == 5:
            raise ZeroDivisionError("on purpose")
        return reading, reading


class Tuned(Dome):
    def __init__(self, briefing, shift=0.0):
        super().__init__(briefing)
        self.shift = shift

    def fuse_socially(self, neighbours):
        fused = super().fuse_socially(neighbours)
        return fused._replace(ahead=fused.ahead * (1 + self.shift))
'''


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The current folder, with a user's module ``mine`` in it."""
    (tmp_path / "mine.py").write_text(PLUGINS)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield tmp_path
    sys.modules.pop("mine", None)


@pytest.fixture
def start():
    """Starts ``python -m ...``, and ends it after the test."""
    started = []

    def start(*arguments, **more):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen([sys.executable, "-m", *arguments], **pipes | more))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()
