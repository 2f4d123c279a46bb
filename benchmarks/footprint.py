"""Memory over 100,000 lockstep steps, and a swarm of 200 processes."""

import tempfile
import time

from realtime import resident_megabytes

import dome


def main() -> None:
    with tempfile.TemporaryDirectory() as out:
        with dome.start(set={"swarm.robots": 3, "steps": 105_000}, out=out) as swarm:
            for step in (5_000, 50_000, 100_000):
                swarm.wait_for_step(step)
                print(f"step {step:,}: resident MB {resident_megabytes()}")
        started = time.perf_counter()
        run = dome.run("paper", set={"swarm.robots": 200, "steps": 200}, out=out, report=False)
        seconds = time.perf_counter() - started
        print(f"200 robots: {run['steps_per_second']:.0f} steps/s, {seconds:.1f} s for 200 steps")


if __name__ == "__main__":
    main()
