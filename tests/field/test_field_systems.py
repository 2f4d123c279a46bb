"""With Mosquitto's own programs, and with network namespaces."""

import json
import math
import subprocess
import threading
import time

import numpy as np
import pynmea2
import pytest

from field.field_day import Day, edit
from field.field_outage import outlast_an_outage
from support import wait_until, world
from transport.rigs import open_server

pytestmark = pytest.mark.system


def test_fusion_and_telemetry_outlast_the_brokers_host(tmp_path):
    _, during = outlast_an_outage(tmp_path / "field", robots=2, seconds=4)
    # A crowded machine may make a robot skip a step, but no stretch may be missing.
    assert during.groupby("robot")["step"].diff().max() <= 10


def test_mosquitto_pub_feeds_a_robot_and_mosquitto_sub_hears_it(tmp_path):
    """Robot 0 has a sensor, and robot 1 its own predictions. The truth is NMEA, on a pipe."""
    pipe = subprocess.PIPE
    with open_server(tmp_path) as server, Day(tmp_path / "field", 2) as day:
        url, where = f"mqtt://127.0.0.1:{server.port}", ("-h", "127.0.0.1", "-p", server.port)
        edit(day.scenario, '"truth.pipe"', '"-"\norigin = [48.0, 11.0]')
        for robot, name in enumerate(("sensor", "prediction")):
            day.give_odometry(robot)
            path = day.settings(robot)
            edit(path, "[inputs.sensor]", f"[inputs.{name}]")
            for port in ("sensor", "pose", "velocity", "prediction"):
                edit(path, f'"{port}.pipe"', f'"{url}/{robot}/{port}"')
            # Without peers, shares go through the broker.
            path.write_text(path.read_text().partition("[[peers]]")[0].replace("listen", "#"))
            day.agent(robot)
        day.broker(stdin=pipe)
        day.orchestrator()
        day.start("sub", None, "mosquitto_sub", *where, "-t", "+/velocity", "-t", "+/prediction")
        gga = pynmea2.GGA(
            "GP", "GGA", ["", "4800.0000", "N", "01100.0000", "E", "4", "9", "1", "0"]
        )
        ahead = {"next": [3, 0], "ahead": [3, 0]}
        lines = {
            "0/pose": {"x": -3, "y": 0, "heading": 0},
            "0/sensor": {"x": 3, "y": 0},
            "1/pose": {"x": 0, "y": 3, "heading": -math.pi / 2},
            "1/sensor": ahead,
        }
        publishers = {
            topic: day.start(
                f"pub-{n}", None, "mosquitto_pub", *where, "-l", "-t", topic, stdin=pipe
            )
            for n, topic in enumerate(lines)
        }
        done = threading.Event()

        def feed():
            while not done.wait(0.1):
                gga.data[0] = time.strftime("%H%M%S", time.gmtime(now := time.time()))
                gga.data[0] += f"{now % 1:.3f}"[1:]
                inputs = [(day.processes["broker"], str(gga))]
                inputs += [(publishers[topic], json.dumps(line)) for topic, line in lines.items()]
                for process, line in inputs:
                    process.stdin.write(f"{line}\r\n".encode())
                    process.stdin.flush()

        def newest(kind, robot):
            heard = map(json.loads, day.log("sub").split("\n")[:-1])
            return [m for m in heard if (m["kind"], m["robot"]) == (kind, robot)][-1]

        feeding = threading.Thread(target=feed)
        feeding.start()
        try:
            day.until_ordered("arm")
            for robot in day.robots:
                wait_until(lambda robot=robot: newest("velocity", robot)["vx"] > 0.7)
                assert newest("prediction", robot)["ahead"] == pytest.approx([0, 0], abs=0.05)
            day.run_on(15)
            day.processes["agent-0"].terminate()
            wait_until(lambda: newest("velocity", 0)["state"] == "disarmed")
        finally:
            done.set()
            feeding.join()
        run = day.end()
    assert run["messages"]["delivered"] > 0
    assert np.nanmax(np.abs(world(run)[["x", "y"]])) < 1e-6
    assert run["mean_error"] < 0.05
