"""A real robot's costs, how fast a stop arrives, and the speed of feeds and of reruns.

Three stand-in rovers share directly, each with odometry at 50 Hz and a camera at 7 Hz, under motion
capture at 120 Hz. An argument names another Python for the bundled agent, such as /usr/bin/python3.
"""

import json
import re
import statistics
import sys
import tempfile
import time
from pathlib import Path

import psutil

import dome
from dome_adapters.field.truth import LiveTruth
from dome_bus.settings.field import FeedSettings, Field

sys.path += [str(Path(__file__).parent.parent / folder) for folder in ("tests", "tests/field")]
from board import board_libraries
from field_day import Day

SECONDS, STOPS = 8, 9


def a_day(folder):
    agent = [*(sys.argv[1:] or (sys.executable, "-S")), dome.bundle(folder)["bundle"]]
    libraries = None if sys.argv[1:] else board_libraries(folder)
    with Day(folder / "field", 3) as day:
        day.broker()
        day.orchestrator()
        day.mocap()
        for robot in day.robots:
            day.give_odometry(robot)
            day.agent(robot, agent, env=libraries)
            day.rover(robot, "--odometry")
        day.until_ordered("arm")
        process = psutil.Process(day.processes["agent-1"].pid)
        before = sum(process.cpu_times()[:2])
        time.sleep(SECONDS)
        busy = (sum(process.cpu_times()[:2]) - before) / SECONDS
        peak = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1])
        print(f"Agent: {peak * 1024 / 1e6:.1f} MB at its peak, {busy:.1%} of a core")
        where = {"broker": day.address, "keys": day.folder / "keys"}
        for name, stop in (
            ("dome.stop()", dome.stop),
            ("dome stop", lambda **_: day.order("stop")),
        ):
            delays = [stop_delay(day, stop, where) for _ in range(STOPS)]
            print(f"{name} to the last zero command: {1000 * statistics.median(delays):.0f} ms")
        run = day.end()
    p50, p99 = (1000 * seconds for seconds in run["latency"].values())
    print(f"Step's start to fused prediction: p50 {p50:.1f} ms, p99 {p99:.1f} ms")
    speed = dome.compare(run.folder)["robot_steps_per_second"]
    print(f"Rerun of every method: {speed:,.0f} robot-steps a second")


def stop_delay(day, stop, where):
    dome.arm(force=True, **where)
    time.sleep(0.25)
    began = time.time()
    stop(**where)
    time.sleep(0.05)
    zeros = (
        min(c["t"] for c in day.commands(robot) if c["t"] > began and c["state"] == "disarmed")
        for robot in day.robots
    )
    return max(zeros) - began


def truth_messages():
    truth = LiveTruth(Field(truth=FeedSettings(address="-", frame="world", latency=0.0)), 6, Path())
    names = "target", *(f"robot-{robot}" for robot in range(6))
    bodies = {name: {"x": 1.2345, "y": 2.3456, "heading": 0.1234} for name in names}
    lines = [json.dumps({"t": n / 120, "bodies": bodies}).encode() for n in range(12_000)]
    began = time.perf_counter()
    for number, line in enumerate(lines):
        truth.feed.receive(line, number / 120)
        if number % 12 == 0:
            truth.poll()
    ours, began = time.perf_counter() - began, time.perf_counter()
    for line in lines:
        json.loads(line)
    floor = time.perf_counter() - began
    count = len(lines)
    print(
        f"Truth with 7 bodies: {count / ours:,.0f} lines a second (JSON alone {count / floor:,.0f})"
    )


if __name__ == "__main__":
    truth_messages()
    with tempfile.TemporaryDirectory() as scratch:
        a_day(Path(scratch))
