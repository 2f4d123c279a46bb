"""A search on live feeds: several detections go in, and tracks come out."""

import json
import os
import threading
import time

import numpy as np

import dome
from dome_adapters.feeds.pipes import PipeSink
from field.field_day import Day, edit
from support import wait_until

PEOPLE = np.array([[1.0, 1.0], [-1.0, 0.5], [0.0, -1.5]])
SEARCH = "[search]\nregion = [-5, -5, 5, 5]\nspeed = 0.5\ncell = 0.25\n\n[sensors]\nrange = 9.0\n"


def feed(folder, robot, is_over):
    """Robot 0 gives positions along its axes. Robot 1 looks, but is far from everything."""
    pipes = {name: os.open(folder / f"{name}.pipe", os.O_RDWR) for name in ("pose", "sensor")}
    x = -3.0 + 40 * robot
    seen = [{"x": across - x, "y": up} for across, up in PEOPLE.tolist()] * (robot == 0)
    messages = {"pose": {"x": x, "y": 0, "heading": 0}, "sensor": {"detections": seen}}
    while not is_over.wait(0.05):
        for name, pipe in pipes.items():
            os.write(pipe, json.dumps(messages[name]).encode() + b"\n")
    for pipe in pipes.values():
        os.close(pipe)


def test_a_robot_lists_the_tracks_that_its_teammate_sees(tmp_path):
    is_over = threading.Event()
    with Day(tmp_path / "field", 2) as day:
        day.callback(is_over.set)
        text = day.scenario.read_text().replace("[sensors]\n", SEARCH).partition("[field.truth]")[0]
        lines = [one for one in text.split("\n") if not one.startswith(("stand_off", "max_speed"))]
        day.scenario.write_text("\n".join(['mission = "search"', *lines]))
        for robot in day.robots:
            folder = day.settings(robot).parent
            day.give_odometry(robot)
            edit(
                day.settings(robot),
                '.prediction]\naddress = "prediction.pipe"',
                '.tracks]\naddress = "out"',
            )
            (folder / "out").touch()
            for name in ("pose", "sensor"):
                os.mkfifo(folder / f"{name}.pipe")
            threading.Thread(target=feed, args=(folder, robot, is_over), daemon=True).start()
            day.agent(robot)
        day.broker()
        day.orchestrator()

        def listed():
            day.check_alive()
            lines = (day.folder / "robot-1/out").read_text().split("\n")[:-1]
            return len(lines) > 30 and len(json.loads(lines[-1])["tracks"]) == 3 and lines[-1]

        message = json.loads(wait_until(listed))
        run = day.end()
    places = sorted(track["position"] for track in message["tracks"])
    np.testing.assert_allclose(places, sorted(PEOPLE.tolist()), atol=0.02)
    assert len({track["id"] for track in message["tracks"]}) == 3
    assert abs(message["t"] - time.time()) < 120
    assert (run["status"], run["steady_ospa"]) == ("finished", None)
    assert dome.replay(run)["same"]
    assert "identities" in dome.report(run).read_text()


async def test_a_slow_reader_gets_only_whole_lines_however_long(tmp_path):
    os.mkfifo(path := tmp_path / "tracks.pipe")
    reader, got = os.open(path, os.O_RDONLY | os.O_NONBLOCK), b""
    async with PipeSink(str(path)).open() as send:
        for step in range(12):
            send({"step": step, "tracks": "x" * 50_000})
            got += os.read(reader, 30_000)
    os.close(reader)
    steps = [json.loads(line)["step"] for line in got.split(b"\n")[:-1]]
    assert 3 < len(steps) < 12
    assert steps == sorted(steps)
