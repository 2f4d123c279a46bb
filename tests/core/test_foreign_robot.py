"""A robot written from docs/protocol.md alone, beside two of ours."""

import math
import os
import struct
import subprocess
import sys
import zlib

import msgpack
import zmq

from support import DOME, PATIENCE, telemetry


def foreign_robot(socket):
    """It stands still, and always says that the target is at (7, 8)."""

    def send(*message):
        socket.send(msgpack.packb(message))

    rows, heard, pose, silences = [], [], None, 0
    while True:
        if not socket.poll(200):
            assert (silences := silences + 1) < 5 * PATIENCE
            send("hello", 1, "robot", 12345, 1, None)
            continue
        kind, *fields = msgpack.unpackb(socket.recv())
        if kind == "welcome":
            pose = fields[1]["pose"]
            send("ready")
        elif kind == "step":
            step, inbox, tick = fields
            if inbox is not None and step > len(rows):
                assert all(zlib.crc32(s[:-4]) == int.from_bytes(s[-4:], "little") for s in inbox)
                heard += [struct.unpack_from("<II", share)[0] for share in inbox]
                unknown, count = [math.nan] * 4, len(inbox)
                counts = [count, 0, 0, 0, math.nan, count, count, count]
                rows.append([step - 1, *pose, *[7, 8] * 6, *unknown, *counts])
            if tick is None:
                send("closed", step)
            else:
                body = struct.pack("<II5d", 1, step, 7, 8, 7, 8, -1e6)
                send("reply", step, body + struct.pack("<I", zlib.crc32(body)), pose)
        elif kind == "bye":
            lists = {"heard": heard, "ages": [0] * len(heard), "weights": [0] * len(heard)}
            packed = {name: struct.pack(f"<{len(v)}d", *v) for name, v in lists.items()}
            values = b"".join(struct.pack(f"<{len(row)}d", *row) for row in rows)
            send("parcel", 0, 0, {"values": values, "lists": packed})
        elif kind == "ack":
            send("left")
            return


def test_a_robot_from_the_protocol_page_takes_part(tmp_path):
    address = f"ipc://@dome-foreign-{os.getpid()}"
    keys = ["paper", "--set=steps=30", "--set=swarm.robots=3", "--set=network.drop=0"]
    commands = [
        [*DOME, "broker", *keys, "--address", address],
        [*DOME, "orchestrator", *keys, "--address", address, "--out", tmp_path, "--no-report"],
        *([sys.executable, "-m", "dome_agents", address, f"--robot={robot}"] for robot in (0, 2)),
    ]
    processes = [subprocess.Popen(words) for words in commands]
    try:
        with zmq.Context() as context, context.socket(zmq.DEALER) as socket:
            socket.linger = 5000
            socket.connect(address)
            foreign_robot(socket)
        assert [process.wait(PATIENCE) for process in processes] == [0] * 4
    finally:
        for process in processes:
            process.kill()
            process.wait()
    rows = telemetry(tmp_path)
    assert len(rows) == 90
    assert rows.query("robot == 0")["received"].eq(1).all()
    theirs = rows.query("robot == 1")
    assert theirs["social_ahead_y"].eq(8).all()
    assert all(list(heard) in ([0, 2], [2, 0]) for heard in theirs["heard"])
