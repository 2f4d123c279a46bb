"""A rover and a motion-capture system made of software, to rehearse a day in the field.

They import nothing of DOME, and use only the pipes that docs/feeds.md describes. In the folder that
`dome init --field` wrote, with its settings as they are:

    python stand_ins.py mocap > truth.pipe
    python stand_ins.py rover 0        (and so on for each robot)

Each has a clock of its own, which is wrong and runs fast. The target circles the origin.
"""

import argparse
import heapq
import json
import math
import os
import random
import select
import time
from contextlib import suppress
from pathlib import Path

RADIUS, SPEED = 2.0, 0.5
BODY_FILE = "body.json"
"""Stands in for the light that goes from a rover's markers to the cameras."""


def target_at(moment):
    """Its radius breathes, so that no two stretches of its path are alike."""
    angle = moment * SPEED / RADIUS
    radius = RADIUS + 0.3 * math.sin(moment * 0.37)
    return radius * math.cos(angle), radius * math.sin(angle)


class WrongClock:
    def __init__(self, offset):
        self._offset, self._set_at = offset, time.time()

    def at(self, moment):
        return self._offset + (moment - self._set_at) * (1 + 200e-6)


def mocap(options):
    clock = WrongClock(5000.0)
    while True:
        time.sleep(-time.time() % (1 / 120))
        now = time.time()
        bodies = {"target": dict(zip("xy", target_at(now), strict=True))}
        for file in Path().glob(f"robot-*/{BODY_FILE}"):
            with suppress(ValueError):
                bodies[file.parent.name] = json.loads(file.read_bytes())
        print(json.dumps({"t": clock.at(now), "bodies": bodies}), flush=True)


def pipe(path):
    with suppress(FileExistsError):
        os.mkfifo(path)
    return os.open(path, os.O_RDWR | os.O_NONBLOCK)


def write(descriptor, message):
    with suppress(BlockingIOError):
        os.write(descriptor, json.dumps(message).encode() + b"\n")


def rover(options):
    os.chdir(f"robot-{options.robot}")
    chance, clock = random.Random(options.robot), WrongClock(-77.0 * options.robot)
    motors, camera = pipe("velocity.pipe"), pipe("sensor.pipe")
    odometry = pipe("pose.pipe") if options.odometry else None
    body = os.open(BODY_FILE, os.O_WRONLY | os.O_CREAT, 0o644)
    around = math.tau * options.robot / 6
    x, y, heading = 4 * math.cos(around), 4 * math.sin(around), around + math.pi
    command = {"expires": 0.0}
    frames, last, next_frame = [], time.time(), 0.0
    with Path("commands.jsonl").open("ab", buffering=0) as log:
        while True:
            has_command = select.select([motors], [], [], 0.02)[0]
            now = time.time()
            if seconds := max(0.0, min(now, command["expires"]) - last):
                x += command["vx"] * math.cos(heading) * seconds
                y += command["vx"] * math.sin(heading) * seconds
                heading += command["yaw_rate"] * seconds
            last = now
            if has_command:
                lines = os.read(motors, 1 << 16)
                log.write(lines)
                command = json.loads(lines.splitlines()[-1])
            pose = {"x": x, "y": y, "heading": math.remainder(heading, math.tau)}
            os.pwrite(body, json.dumps(pose).ljust(100).encode(), 0)
            if odometry and not Path("lost").exists():
                write(odometry, pose | {"t": clock.at(now)})
            if now >= next_frame and not Path("blind").exists():
                next_frame = max(next_frame, now - 0.1) + 1 / 7
                east, north = (
                    there - here + chance.gauss(options.bias, 0.02)
                    for there, here in zip(target_at(now), (x, y), strict=True)
                )
                cos, sin = math.cos(heading), math.sin(heading)
                seen = {"x": east * cos + north * sin, "y": north * cos - east * sin}
                due = now + options.latency + chance.uniform(0, options.jitter)
                heapq.heappush(frames, (due, now, seen | {"t": clock.at(now)}))
            while frames and frames[0][0] <= now:
                write(camera, heapq.heappop(frames)[-1])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    kinds = parser.add_subparsers(required=True)
    kinds.add_parser("mocap", help="120 Hz, with named bodies").set_defaults(run=mocap)
    one = kinds.add_parser("rover", help="wheels, and a camera at 7 Hz")
    one.set_defaults(run=rover)
    one.add_argument("robot", type=int)
    one.add_argument("--odometry", action="store_true", help="also write pose.pipe")
    one.add_argument("--latency", type=float, default=0.0, help="the camera's least delay, in s")
    one.add_argument("--jitter", type=float, default=0.0, help="its further delay at most, in s")
    one.add_argument("--bias", type=float, default=0.0, help="its error on each axis, in m")
    arguments = parser.parse_args()
    with suppress(KeyboardInterrupt, BrokenPipeError):
        arguments.run(arguments)
