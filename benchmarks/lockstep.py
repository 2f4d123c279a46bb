"""Lockstep steps a second: DOME with fusion and telemetry on, beside the floor and two peers.

``DOME`` runs the paper's scenario and rule, and ``default`` the default ones.
All take turns, each in a fresh interpreter, and the table gives medians.
"""

import argparse
import multiprocessing
import statistics
import tempfile
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module

PEERS = {"floor": "floor", "mango-agents": "mango_line", "HELICS": "helics_line"}
ROBOT_STEPS = {
    "DOME": 16_000,
    "default": 8_000,
    "floor": 30_000,
    "mango-agents": 6_000,
    "HELICS": 3_000,
}
"""Enough to keep each busy for about a second."""


def measure(name: str, robots: int) -> float:
    steps = ROBOT_STEPS[name] // robots
    if name in PEERS:
        return import_module(f"peers.{PEERS[name]}").steps_per_second(robots, steps)
    import dome

    with tempfile.TemporaryDirectory() as out:
        scenario = "default" if name == "default" else "paper"
        swarm = dome.start(scenario, set={"swarm.robots": robots, "steps": steps}, out=out)
        return swarm.wait()["steps_per_second"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--only", nargs="+", default=list(ROBOT_STEPS))
    options = parser.parse_args()
    for robots in (6, 50):
        rates = {name: [] for name in options.only}
        for _ in range(options.repeats):
            for name, found in rates.items():
                with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
                    found.append(fresh.submit(measure, name, robots).result())
        ours = statistics.median(rates["DOME"])
        for name, found in rates.items():
            rate = statistics.median(found)
            print(
                f"{robots:3} robots  {name:13} {rate:7,.0f} steps/s "
                f"({min(found):,.0f} to {max(found):,.0f})  DOME is {ours / rate:.2f} times that"
            )


if __name__ == "__main__":
    main()
