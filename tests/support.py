"""Helpers for the tests of the core and of faults."""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

import dome
from dome_orchestrator.missions import load_job

ROOT = Path(__file__).parent.parent
DOME = [sys.executable, "-m", "dome"]
PATIENCE = 120


def run(out, scenario=None, engine="batch", track=None, **options):
    """``swarm__robots=3`` sets ``swarm.robots``."""
    settings = {name.replace("__", "."): value for name, value in options.items()}
    return dome.run(
        scenario, track=track, set=settings, engine=engine, out=out, report=False, check=False
    )


def command(*arguments, **options):
    words = [*DOME, *map(str, arguments)]
    return subprocess.run(words, capture_output=True, text=True, timeout=PATIENCE, **options)


def briefing(scenario="paper", track=None, **options):
    settings = {name.replace("__", "."): value for name, value in options.items()}
    plan = load_job(scenario, track, settings).plan
    return plan.briefing(0, [0.0] * (plan.dimensions + 1))


def telemetry(finished):
    table = pd.read_parquet(Path(finished) / "telemetry")
    return table.sort_values(["step", "robot"], ignore_index=True)


def world(finished):
    return pd.read_parquet(Path(finished) / "world")


def assert_same_telemetry(one, other):
    pd.testing.assert_frame_equal(telemetry(one), telemetry(other), check_exact=True)


def write_helix(path, speed=1.0, offset=0.0, seconds=20.0, skip=(0, 0), dimensions=3):
    times = np.arange(0, seconds, 0.05)
    times = times[(times < skip[0]) | (times >= skip[1])]
    points = np.column_stack([2 * np.cos(0.4 * times), 2 * np.sin(0.4 * times), 0.6 * times])
    rows = np.column_stack([times, points[:, :dimensions] * speed + offset])
    header = ",".join(["time", *"xyz"[:dimensions]])
    np.savetxt(path, rows, delimiter=",", header=header, comments="")
    return path


def wait_until(condition):
    """For events in other processes, which leave nothing to block on."""
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def process_of(folder, name):
    """The live process that writes a log of this run, or None."""
    log = str(Path(folder) / "logs" / f"{name}.log")
    for process in psutil.Process().children(recursive=True):
        try:
            if any(file.path == log for file in process.open_files()):
                return process
        except psutil.Error:
            continue
    return None


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
