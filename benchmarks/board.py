"""The bundled agent's start-up, memory, processor time and traffic, natively and at 10 Hz.

It is the middle one of three robots in a line, with keys, in the default scenario. As on a board,
it sees only pyzmq, msgpack and NumPy. Start-up lasts from the command to the robot's having joined.
Bytes are counted on the TCP connection, so they include encryption and telemetry.

An argument names another Python for the agent, with its own libraries, such as /usr/bin/python3.
"""

import importlib.util
import os
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil

import dome
from dome_orchestrator.engines.processes import mosquitto

SECONDS, STARTS = 8, 5
DOME = sys.executable, "-m", "dome"
SCENARIO = ["--set=clock=realtime", "--set=swarm.robots=3", "--set=steps=100000"]


class Relay:
    """Passes one TCP connection on, and counts its bytes."""

    def __init__(self, port):
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port, self.counts = self._listener.getsockname()[1], [0, 0]
        threading.Thread(target=self._accept, args=[port], daemon=True).start()

    def _accept(self, port):
        with self._listener:
            ends = self._listener.accept()[0], socket.create_connection(("127.0.0.1", port))
        for way, end in enumerate(ends):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=self._pass, args=[ends, way], daemon=True).start()

    def _pass(self, ends, way):
        with suppress(OSError):
            while data := ends[way].recv(1 << 16):
                self.counts[way] += len(data)
                ends[1 - way].sendall(data)


def board_libraries(folder):
    for name in ("zmq", "msgpack", "numpy"):
        package = Path(importlib.util.find_spec(name).origin).parent
        for path in (package, *package.parent.glob(f"*{name}.libs")):
            (folder / path.name).symlink_to(path)
    return os.environ | {"PYTHONPATH": str(folder)}


def start(stack, *command, until=None, **options):
    process = subprocess.Popen(
        list(map(str, command)),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        **options,
    )
    stack.enter_context(process)
    stack.callback(process.terminate)
    assert until is None or any(until in line for line in process.stderr)
    return process


def measure(scheme, folder):
    keys, port = Path(dome.keys(3, out=folder / "keys")["folder"]), mosquitto.free_port()
    bundle = dome.bundle(folder)["bundle"]
    python = sys.argv[1:] or (sys.executable, "-S")
    libraries = None if sys.argv[1:] else board_libraries(folder)
    with ExitStack() as stack:

        def agent(stack, robot, port):
            arguments = f"{scheme}://127.0.0.1:{port}", "--keys", keys, "--robot", robot
            return start(stack, *python, bundle, *arguments, until="joined", env=libraries)

        if scheme == "mqtts":
            settings = keys / "mosquitto/mosquitto.conf"
            settings.write_text(settings.read_text().replace("er 8883", f"er {port} 127.0.0.1"))
            stack.enter_context(mosquitto.running(settings, port, folder / "log"))
        common = *SCENARIO, "--keys", keys, "--address", f"{scheme}://127.0.0.1:{port}"
        start(stack, *DOME, "broker", *common, until="listening")
        start(stack, *DOME, "orchestrator", *common, "--no-report", until="Joined", cwd=folder)
        starts = []
        for _ in range(STARTS):
            with ExitStack() as briefly:
                began = time.perf_counter()
                agent(briefly, 1, port)
                starts.append(time.perf_counter() - began)
        relay = Relay(port)
        for robot in (0, 2):
            agent(stack, robot, port)
        process = psutil.Process(agent(stack, 1, relay.port).pid)
        time.sleep(1)
        before = sum(process.cpu_times()[:2]), *relay.counts
        time.sleep(SECONDS)
        after = sum(process.cpu_times()[:2]), *relay.counts
        status = Path(f"/proc/{process.pid}/status").read_text()
    busy, sent, received = (b - a for a, b in zip(before, after, strict=True))
    megabytes, steps = int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 / 1e6, 10 * SECONDS
    print(
        f"{scheme:6}  {statistics.median(starts):7.2f}  {megabytes:7.1f}  {busy / SECONDS:9.1%}  "
        f"{sent / steps:15.0f}  {received / steps:8.0f}"
    )


if __name__ == "__main__":
    print("bus     start s  peak MB  of a core  bytes/step sent  received")
    for each in ("tcp", "mqtts"):
        with tempfile.TemporaryDirectory() as scratch:
            measure(each, Path(scratch))
