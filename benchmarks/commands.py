"""Every command, and its Python function, on a small input, the usual one and ten times that.

A command's time is the whole process's. A function's is a second call, after the imports. Memory is
the peak of the largest process.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

SIZES = {"small": 0.1, "usual": 1, "ten times": 10}
TIMER = """
import time, dome
for n in range(2):
    started = time.perf_counter()
    {call}
print(time.perf_counter() - started)
"""


def make_inputs(size: float) -> None:
    times = np.arange(0, 140 * size, 0.01)
    track = np.column_stack([times, 20 * np.cos(times / 5), 20 * np.sin(times / 3), times / 10])
    np.savetxt("flight.csv", track, "%.4f", ",", header="time,x,y,z", comments="")
    speed, length, viscosity = np.random.default_rng(1).uniform(1, 30, (3, round(400 * size)))
    table = np.column_stack([speed, length, viscosity, (speed * length / viscosity) ** 0.5])
    np.savetxt("table.csv", table, delimiter=",", header="v,l,nu,y", comments="")
    Path("units.toml").write_text('v = "m/s"\nl = "m"\nnu = "m^2/s"\n')
    seeds = round(50 * size)
    Path("study.toml").write_text(
        f'scenario = "paper"\nseeds = {seeds}\n[grid]\nnetwork.drop = [0, 0.2, 0.4, 0.6]\n'
    )


def cases(size: float) -> dict[str, tuple[str, str]]:
    """By name: the command's arguments, and the same as a call."""
    steps, runs, tries = round(1400 * size), round(100 * size), round(20 * size)
    keys = f"set={{'steps': {steps}}}"
    return {
        "run paper": (f"run paper --set steps={steps} --out RUN", f"dome.run('paper', {keys})"),
        "run --track": ("run --track flight.csv", "dome.run(track='flight.csv')"),
        "run, batch": (
            f"run paper --set steps={steps} --engine batch",
            f"dome.run('paper', {keys}, engine='batch')",
        ),
        "run search-paper": (
            f"run search-paper --set steps={round(600 * size)}",
            f"dome.run('search-paper', set={{'steps': {round(600 * size)}}})",
        ),
        "track": ("track flight.csv", "dome.track('flight.csv')"),
        "replay": ("replay RUN", "dome.replay('RUN')"),
        "report": ("report RUN", "dome.report('RUN')"),
        "export": ("export RUN", "dome.export('RUN', out=f'{n}.csv')"),
        "compare": (
            f"compare paper --methods dome,sbkcf --runs {runs}",
            f"dome.compare('paper', methods=['dome', 'sbkcf'], runs={runs})",
        ),
        "sweep": ("sweep study.toml", "dome.sweep('study.toml', out=f'sweep{n}')"),
        "chaos": (
            f"chaos paper --tries {tries} --set expect.max_loss=1400",
            f"dome.chaos('paper', tries={tries}, set={{'expect.max_loss': 1400}})",
        ),
        "analyze": (
            "analyze table.csv --units units.toml --response y",
            "dome.analyze('table.csv', units='units.toml', response='y')",
        ),
    }


def timed(words: list[str]) -> tuple[float, float, str]:
    started = time.perf_counter()
    with tempfile.TemporaryFile("w+") as out:
        process = subprocess.Popen(words, stdout=out, stderr=out)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode, seconds = status, time.perf_counter() - started
        out.seek(0)
        printed = out.read()
    if status:
        raise SystemExit(f"{json.dumps(words)} failed:\n{printed}")
    return seconds, usage.ru_maxrss / 1e3, printed


def main() -> None:
    dome = [sys.executable, "-m", "dome"]
    rows: dict[str, list[str]] = {}
    for size in SIZES.values():
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            make_inputs(size)
            for name, (arguments, call) in cases(size).items():
                seconds, megabytes, _ = timed([*dome, *arguments.split()])
                *_, printed = timed([sys.executable, "-c", TIMER.format(call=call)])
                cell = f"{seconds:.2f} / {float(printed.split()[-1]):.2f} s, {megabytes:.0f} MB"
                rows.setdefault(name, []).append(cell)
            if size == 1:
                for arguments in ("--help", "init", "keys", "bundle"):
                    seconds, megabytes, _ = timed([*dome, arguments])
                    rows[arguments] = ["", f"{seconds:.2f} s, {megabytes:.0f} MB"]
    print("| Command / function | " + " | ".join(SIZES) + " |")
    for name, cells in rows.items():
        print(f"| {name} | " + " | ".join(cells) + " |")


if __name__ == "__main__":
    main()
