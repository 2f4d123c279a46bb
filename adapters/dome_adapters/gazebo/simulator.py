"""Gazebo's server, stepped on request. Gazebo's own Python runs this file, so it imports no DOME.

Clients send one JSON list a line, a verb and its arguments, and get one line back. Time moves only
when the broker asks, and a command published in this process reaches the wheels before the call
returns. So a run does not depend on how fast or how busy the machine is.

It ends when its standard input closes, which also happens if its parent is killed.
"""

import json
import math
import os
import selectors
import signal
import socket
import subprocess
import sys
import threading
import time
import traceback
from functools import partial
from pathlib import Path
from typing import Any

from gz.msgs.cameratrack_pb2 import CameraTrack
from gz.msgs.contacts_pb2 import Contacts
from gz.msgs.odometry_pb2 import Odometry
from gz.msgs.twist_pb2 import Twist
from gz.sim import Server, ServerConfig
from gz.transport import Node

_ODOMETRY_PATIENCE = 30.0
_STEADY_REPORTS = 10


class Simulator:
    """``poses`` are where the vehicles start, by name. The first is the target."""

    def __init__(
        self, world: str, poses: dict[str, list[float]], dt: float, iterations: int, speed: float
    ) -> None:
        config = ServerConfig()
        config.set_sdf_file(world)
        self._server, self._node = Server(config), Node()
        if not all(self._server.has_entity(name, 0) for name in poses):
            raise RuntimeError(f"Gazebo did not load {world}")
        self._dt, self._iterations = dt, iterations
        self._pause = dt / speed if speed else 0.0
        self._due = 0.0
        self._step = 0
        self._poses = poses
        self._trail = [next(iter(poses.values()))[:2]]
        self._armed = True
        self._heard = dict.fromkeys(poses, 0)
        """By vehicle: the step of its newest odometry."""
        self._news = threading.Condition()
        self._touched: set[str] = set()
        self._expiries: dict[str, float] = {}
        self._wheels = {}
        for name in poses:
            self._wheels[name] = self._node.advertise(f"/model/{name}/cmd_vel", Twist)
            self._node.subscribe(Odometry, f"/model/{name}/odometry", partial(self._moved, name))
            self._node.subscribe(Contacts, f"/model/{name}/bumper", partial(self._bumped, name))

    def odometry(self, name: str) -> list[Any]:
        """The step, the vehicle's pose, and whether the swarm is armed."""
        return [self._step, self._poses[name], self._armed]

    def arm(self, armed: bool) -> None:
        self._armed = armed

    def drive(self, name: str, forward: float, yaw_rate: float, lifetime: float) -> None:
        """After ``lifetime`` simulated seconds without another command, the wheels stop."""
        self._command(name, forward, yaw_rate)
        self._expiries[name] = self._step + lifetime / self._dt

    def trail(self) -> list[list[float]]:
        """Where the target was at each step so far, for a broker that starts again."""
        return self._trail

    def advance(self, step: int) -> list[Any]:
        """Run up to this step. Gives all poses, and who touched anything on the way."""
        while self._step < step:
            self._run_one_step()
        with self._news:
            touched, self._touched = sorted(self._touched), set()
        return [self._poses, touched]

    def _run_one_step(self) -> None:
        for name in [name for name, end in self._expiries.items() if end < self._step + 1e-6]:
            self._command(name, 0.0, 0.0)
            del self._expiries[name]
        now = time.monotonic()
        time.sleep(max(self._due - now, 0))
        self._due = max(self._due, now) + self._pause
        self._server.run(True, self._iterations, False)
        self._step += 1
        with self._news:
            if not self._news.wait_for(self._has_all_odometry, _ODOMETRY_PATIENCE):
                raise RuntimeError(f"Gazebo gave no odometry for step {self._step}")
        self._trail.append(next(iter(self._poses.values()))[:2])

    def _has_all_odometry(self) -> bool:
        return min(self._heard.values()) >= self._step

    def _command(self, name: str, forward: float, yaw_rate: float) -> None:
        twist = Twist()
        twist.linear.x, twist.angular.z = forward, yaw_rate
        self._wheels[name].publish(twist)

    def _moved(self, name: str, odometry: Any) -> None:
        stamp = odometry.header.stamp
        place, turn = odometry.pose.position, odometry.pose.orientation
        with self._news:
            # In two dimensions, Gazebo's odometry turns about z alone.
            self._poses[name] = [place.x, place.y, 2 * math.atan2(turn.z, turn.w)]
            self._heard[name] = round((stamp.sec + stamp.nsec / 1e9) / self._dt)
            self._news.notify()

    def _bumped(self, name: str, contacts: Any) -> None:
        with self._news:
            self._touched.add(name)


def serve(simulator: Simulator, listener: socket.socket) -> None:
    selector = selectors.DefaultSelector()
    selector.register(listener, selectors.EVENT_READ)
    selector.register(sys.stdin, selectors.EVENT_READ)
    while True:
        for key, _ in selector.select():
            if key.fileobj is sys.stdin:
                return
            if key.fileobj is listener:
                client, _ = listener.accept()
                selector.register(client, selectors.EVENT_READ, client.makefile("rb"))
            elif not _answer(simulator, key):
                selector.unregister(key.fileobj)


def _answer(simulator: Simulator, key: Any) -> bool:
    """False once the client has gone, as a robot does when it crashes."""
    try:
        if line := key.data.readline():
            verb, *arguments = json.loads(line)
            answer = getattr(simulator, verb)(*arguments)
            key.fileobj.sendall(json.dumps(answer).encode() + b"\n")
        return bool(line)
    except ConnectionError:
        return False


def open_window(name: str, distance: float) -> None:
    """Its camera is told to follow until it does, and is the user's from then on."""
    window = subprocess.Popen(["gz", "sim", "-g"], stdin=subprocess.DEVNULL)
    node, follows = Node(), threading.Event()
    order = CameraTrack(track_mode=CameraTrack.FOLLOW_LOOK_AT, follow_pgain=0.2, track_pgain=0.2)
    order.follow_target.name = order.track_target.name = name
    order.follow_offset.x, order.follow_offset.z = -distance, distance
    camera, reports = node.advertise("/gui/track", CameraTrack), []

    def note(report: Any) -> None:
        # A camera takes the order even before its scene has the vehicle, and then drops it.
        reports.append(report.follow_target.name)
        if reports[-_STEADY_REPORTS:] == [name] * _STEADY_REPORTS:
            follows.set()

    node.subscribe(CameraTrack, "/gui/currently_tracked", note)
    while not follows.wait(1) and window.poll() is None:
        camera.publish(order)
    node.unsubscribe("/gui/currently_tracked")


def main(settings_file: str, listener: str) -> None:
    try:
        settings = json.loads(Path(settings_file).read_bytes())
        window = settings.pop("window")
        simulator = Simulator(**settings)
        # Gazebo's own handlers would stop the physics and leave the process waiting.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_DFL)
        if window:
            threading.Thread(target=open_window, args=window).start()
        serve(simulator, socket.socket(fileno=int(listener)))
    except Exception:
        traceback.print_exc()
    # This process leads a group of its own, which holds the window too.
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    main(*sys.argv[1:])
