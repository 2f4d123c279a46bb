"""A swarm whose processes are started one by one, as on separate machines."""

import json
import queue
import subprocess
import sys
import threading
from contextlib import ExitStack

import numpy as np

import dome

PATIENCE = 180
DOME = (sys.executable, "-m", "dome")
AGENT = (sys.executable, "-m", "dome_agents")


class Process:
    """Its standard error is read as it comes."""

    def __init__(self, command, **options):
        words, pipe = [str(word) for word in command], subprocess.PIPE
        self.popen = subprocess.Popen(words, stdout=pipe, stderr=pipe, text=True, **options)
        self.log, self.output, self._lines = "", "", queue.Queue()
        self._reader = threading.Thread(target=self._read)
        self._reader.start()

    def _read(self):
        for line in self.popen.stderr:
            self.log += line
            self._lines.put(line)
        self._lines.put(None)

    def wait_for(self, text):
        while (line := self._lines.get(timeout=PATIENCE)) is not None:
            if text in line:
                return line
        raise AssertionError(f"it ended without saying {text!r}:\n{self.log}")

    def wait(self):
        status = self.popen.wait(PATIENCE)
        self._reader.join()
        self.output += self.popen.stdout.read()
        return status

    def close(self):
        self.popen.kill()
        self._reader.join()
        self.popen.__exit__(None, None, None)


class Apart(ExitStack):
    def __init__(self, rig, folder, *scenario):
        super().__init__()
        self.rig, self.folder, self.scenario = rig, folder, scenario
        self.keys = ["--keys", rig.keys] if rig.keys else []

    def start(self, *command, **options):
        process = Process(command, cwd=self.folder, **options)
        self.callback(process.close)
        return process

    def broker(self, *more):
        return self._role("broker", *more)

    def orchestrator(self, *more):
        return self._role("orchestrator", "--json", "--no-report", *more)

    def agent(self, *more, program=AGENT, **options):
        return self.start(*program, self.rig.address, *self.keys, *more, **options)

    def _role(self, role, *more):
        address = "--address", self.rig.address
        return self.start(*DOME, role, *self.scenario, *address, *self.keys, *more)


def run_of(orchestrator):
    assert orchestrator.wait() == 0, orchestrator.log
    return dome.open_run(json.loads(orchestrator.output)["run"])


def largest_gap(run, other):
    """Between two runs' fused predictions, in metres."""
    ours, theirs = run.telemetry_columns(), other.telemetry_columns()
    names = [name for name in ours if name.startswith("social")]
    assert names
    assert all(np.array_equal(np.isnan(ours[n]), np.isnan(theirs[n])) for n in names)
    return max(np.nanmax(np.abs(ours[name] - theirs[name])) for name in names)
