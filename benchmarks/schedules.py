"""Random fault schedules of every kind, on both engines: no hang, orphan, NaN or lost share.

Those that run on processes must also give the batch engine's telemetry.
"""

import argparse
import tempfile
import time
from collections import Counter

import numpy as np
import psutil

import dome
from dome_broker.faults import KINDS
from dome_orchestrator.missions import load_job
from dome_orchestrator.studies.chaos.schedules import random_schedule

SETTINGS = [
    {"fusion.method": "dome", "predictors.model": "drift"},
    {"fusion.method": "dome-plus"},
    {"fusion.method": "dome", "swarm.topology": "radio"},
    {"fusion.method": "sbkcf", "swarm.topology": "ring"},
    {"fusion.method": "dome-plus", "swarm.topology": "complete", "truth.noise": 1.0},
]


def problems_of(number: int, engine: str, steps: int) -> list[str]:
    keys = SETTINGS[number % len(SETTINGS)] | {"seed": number, "steps": steps}
    scenario = load_job(None, None, keys).scenario
    keys["faults"] = random_schedule(scenario, list(KINDS), 0, number)
    with tempfile.TemporaryDirectory() as out:
        run = dome.run(set=keys, engine=engine, out=out, report=False, check=False)
        rows = run.telemetry_columns("x", "y", "social_ahead_x", "social_ahead_y", "onboard_age")
        # A robot that restarts in a broker's outage has no reading yet, and so no prediction.
        predicting = np.isfinite(rows["onboard_age"])
        checks = {
            "did not finish": run["status"] != "finished",
            "NaN": not all(np.isfinite(column[predicting]).all() for column in rows.values()),
            "lost shares": run["messages"]["lost"] != 0,
            "orphan": bool(psutil.Process().children(recursive=True)),
            "engines differ": engine == "processes" and not dome.replay(run)["same"],
        }
    found = [name for name, failed in checks.items() if failed]
    if found:
        print(f"{engine} {keys}: {found} {run['failures']}")
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batch", type=int, default=1000)
    parser.add_argument("--processes", type=int, default=100)
    parser.add_argument("--steps", type=int, default=150)
    options = parser.parse_args()
    failed = False
    for engine in ("batch", "processes"):
        problems = Counter()
        started, count = time.perf_counter(), getattr(options, engine)
        for number in range(count):
            problems.update(problems_of(number, engine, options.steps))
        seconds = time.perf_counter() - started
        print(f"{count} schedules on {engine} in {seconds:.0f} s: {dict(problems) or 'no problem'}")
        failed |= bool(problems)
    raise SystemExit(failed)


if __name__ == "__main__":
    main()
