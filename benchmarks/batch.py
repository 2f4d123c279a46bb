"""The batch engine's speed in robot-steps a second, making the inputs included.

Each figure is that of ``dome.compare`` or ``dome.run``, so it counts the start of the workers too.
"""

import os
import tempfile
import time

import dome

FIG_3A = ["dome", "acf", "kcf", "cicf", "cicucf", "sbkcf", "gl", "dmd"]
TOPOLOGIES = ["line", "ring", "grid", "random", "radio", "star"]
SIZES = [100, 1000, 10_000]


class Hold:
    """The least that a user's plain predictor can do."""

    def __init__(self, briefing):
        pass

    def predict(self, step, reading):
        return reading, reading


def faults(kind, **keys):
    return {"faults": [{"kind": kind, "at": 5.0, "until": 25.0, **keys}]}


VARIANTS = {
    "paper": {},
    "real predictors": {"predictors.model": ["constant-velocity", "constant-turn"]},
    "crash": faults("crash", robots=[2]),
    "delay": faults("delay", jitter=0.2),
    "truth outage": faults("truth-outage", robots=[2]),
    "distance loss": faults("distance-loss"),
    "radio": {"swarm.topology": "radio"},
    "plain predictor": {"predictors.model": Hold},
    "broker crash": faults("broker-crash"),
}


def swarm(topology, robots):
    keys = {"swarm.robots": robots, "swarm.topology": topology}
    if topology == "star":
        keys |= {"swarm.topology": "edges", "swarm.edges": [[0, n] for n in range(1, robots)]}
    return keys


def compare_rate(keys, runs, workers=None):
    found = dome.compare("paper", set=keys, methods="dome", runs=runs, workers=workers)
    return found["robot_steps_per_second"]


def run_rate(keys, engine):
    with tempfile.TemporaryDirectory() as out:
        run = dome.run("paper", set=keys, engine=engine, out=out, report=False)
        return run["steps_per_second"] * run["robots"]


def main():
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    batch, processes = compare_rate({}, 4000), run_rate({}, "processes")
    print(f"DOME on the paper's scenario, 4,000 runs  {batch:12,.0f}")
    print(
        f"The process engine                        {processes:12,.0f}  ({batch / processes:.0f}x)"
    )
    default = dome.compare(methods="dome-plus", runs=2000)["robot_steps_per_second"]
    print(f"The default scenario and rule, 2,000 runs {default:12,.0f}")
    started = time.perf_counter()
    dome.compare("paper", methods=FIG_3A, runs=500)
    print(f"Fig. 3a, 500 runs of 8 methods            {time.perf_counter() - started:10.1f} s")

    print("\nOne core, 300 steps")
    for name, keys in VARIANTS.items():
        runs = {"plain predictor": 64, "broker crash": 8}.get(name, 500)
        print(f"{name:16}{compare_rate(keys | {'steps': 300}, runs, workers=1):12,.0f}")

    print(f"\nOne core, by robots{''.join(f'{size:12,}' for size in SIZES)}")
    for topology in TOPOLOGIES:
        scenarios = [swarm(topology, size) | {"steps": 50} for size in SIZES]
        rates = {
            "compare": [compare_rate(k, 10_000 // k["swarm.robots"], 1) for k in scenarios],
            "run": [run_rate(keys, "batch") for keys in scenarios],
        }
        for command, row in rates.items():
            print(f"{command:8}{topology:11}" + "".join(f"{rate:12,.0f}" for rate in row))


if __name__ == "__main__":
    main()
