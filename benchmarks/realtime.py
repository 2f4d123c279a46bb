"""A large swarm in real time: steps on time, latency, memory, and a killed robot's return."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import psutil

import dome


def resident_megabytes() -> dict[str, float]:
    """Of the largest robot, the broker and the orchestrator."""
    sizes = {"orchestrator": psutil.Process().memory_info().rss / 1e6}
    for process in psutil.Process().children(recursive=True):
        logs = [Path(file.path) for file in process.open_files()]
        for role in {log.stem.partition("-")[0] for log in logs if log.parent.name == "logs"}:
            sizes[role] = max(sizes.get(role, 0), process.memory_info().rss / 1e6)
    return {role: round(size, 1) for role, size in sizes.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--robots", type=int, default=50)
    parser.add_argument("--seconds", type=float, default=300)
    options = parser.parse_args()
    steps = round(10 * options.seconds)
    back_at = steps // 2
    crash = {"kind": "crash", "robots": [1], "at": back_at / 10 - 2, "until": back_at / 10}
    keys = {"clock": "realtime", "swarm.robots": options.robots, "steps": steps, "faults": [crash]}
    with tempfile.TemporaryDirectory() as out, dome.start(set=keys, out=out) as swarm:
        for step in (steps // 5, 3 * steps // 5, steps - 20):
            swarm.wait_for_step(step)
            print(f"step {step}: resident MB {resident_megabytes()}")
        run = swarm.wait()
        rows = run.telemetry_columns("latency")
        fused = rows["step"][(rows["robot"] == 1) & np.isfinite(rows["latency"])]
        lateness = run.world_columns()["lateness"]
    p50, p99 = (1000 * seconds for seconds in run["latency"].values())
    print(f"{run['method']}, {options.robots} robots at 10 Hz for {options.seconds:g} s")
    print(f"on time: {run['on_time']:.3%}; tick to fused: p50 {p50:.1f} ms, p99 {p99:.1f} ms")
    print(f"the last ten ticks left {1000 * np.nanmedian(lateness[-10:]):.1f} ms after their time")
    print(f"restarted robot fusing again after {(fused[fused >= back_at][0] - back_at) / 10:g} s")
    print(f"shares: {run['messages']}")


if __name__ == "__main__":
    main()
