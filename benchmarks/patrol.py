"""The default search's steady OSPA, beside the simplest methods, and under faults.

    python benchmarks/patrol.py [--seeds N]

The seeds are none of those that it was tuned on.
"""

import argparse
import sys
from pathlib import Path

import numpy as np

from dome_orchestrator.missions import load_job
from dome_orchestrator.studies.runner import run_jobs

sys.path.append(str(Path(__file__).parents[1]))

FIRST_SEED = 5000
LAWNMOWER = {"search.method": "examples.lawnmower:Lawnmower"}
METHODS = {
    "patrol, tracks": {},
    "lawnmower, tracks": LAWNMOWER,
    "lawnmower, phd": LAWNMOWER | {"search.filter": "phd"},
    "lloyd, phd": {"search.method": "lloyd", "search.filter": "phd"},
}
RADIO = {"swarm.topology": "radio", "network.drop": 0.3}
CRASHES = [{"kind": "crash", "robots": [2], "at": 60}, {"kind": "crash", "robots": [7], "at": 120}]
TEAMS = {
    "10 robots": {},
    "4 robots": {"swarm.robots": 4},
    "20 robots, moving targets": {"swarm.robots": 20, "search.target_speed": 1.0},
    "radio, two crash": RADIO | {"faults": CRASHES},
}
TROUBLES = {
    "the default liar": {"kind": "liar"},
    "it passes others' scans on truly": {"kind": "liar", "relays": False},
    "so, and is 3 m off": {"kind": "liar", "relays": False, "size": 3.0},
    "so, and is 1 m off": {"kind": "liar", "relays": False, "size": 1.0},
    "so, and 10 m off from half-way": {"kind": "liar", "relays": False, "size": 10.0, "at": 150},
    "it invents targets": {"kind": "liar", "style": "invent"},
    "its pose drifts": {"kind": "pose-drift"},
    "its sensor sticks": {"kind": "sensor-stuck", "at": 20},
}


def steady(settings, seeds):
    job = load_job("search", settings=settings)
    [outcomes] = run_jobs([job], range(FIRST_SEED, FIRST_SEED + seeds))
    values = [outcome.figures["steady_ospa"] for outcome in outcomes]
    return f"{np.median(values):.2f}, {np.mean(values):.2f}, {max(values):.2f}".rjust(20)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    seeds = parser.parse_args().seeds
    print(f"Steady OSPA in metres over {seeds} seeds: median, mean, worst")
    print(" " * 34 + "".join(name.rjust(20) for name in METHODS))
    for name, team in TEAMS.items():
        print(name.ljust(34) + "".join(steady(team | one, seeds) for one in METHODS.values()))
    print("\nRadio, two crash, and of robot 4:")
    for name, fault in TROUBLES.items():
        faults = [*CRASHES, fault | {"robots": [4]}]
        print(name.ljust(34) + steady(RADIO | {"faults": faults}, seeds), flush=True)
