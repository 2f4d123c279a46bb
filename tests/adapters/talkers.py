"""Programs that speak DDS, each in a process of its own, on loopback and in a domain of its own."""

import json
import os
import queue
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from pathlib import Path

from support import PATIENCE

HERE = Path(__file__).parent


class Talkers(ExitStack):
    """``words`` may put a command inside a namespace."""

    def __init__(self, words=lambda *command: command):
        super().__init__()
        self._words = words
        dropped = "ROS_", "CYCLONEDDS_", "DOME_DDS_"
        kept = {k: v for k, v in os.environ.items() if not k.startswith(dropped)}
        # Not domain 0, where the developer's own robots may be.
        self.environment = kept | {"ROS_DOMAIN_ID": str(30 + os.getpid() % 70)}

    def start(self, *command, **variables):
        process = subprocess.Popen(
            self._words(*map(str, command)),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=self.environment | variables,
        )
        talker = Talker(self.enter_context(process))
        self.callback(talker.end)
        return talker

    def peer(self, *orders):
        peer = self.start(sys.executable, HERE / "ros_peer.py")
        for order in orders:
            peer.say(order)
        return peer

    def ports(self, source="/in", sink="/out", reading=None, writing=None, **variables):
        reading, writing = json.dumps(reading or {}), json.dumps(writing or {})
        arguments = f"ros2:{source}", reading, f"ros2:{sink}", writing
        return self.start(sys.executable, HERE / "ros_ports.py", *arguments, **variables)


class Talker:
    def __init__(self, process):
        self.process, self.heard, self._lines = process, [], queue.Queue()
        self._reader = threading.Thread(target=lambda: [*map(self._lines.put, process.stdout)])
        self._reader.start()

    def say(self, order):
        print(json.dumps(order), file=self.process.stdin, flush=True)

    def first(self, name, wanted=lambda message: True, meanwhile=lambda: None):
        """The first message under this name that is wanted, whether it came already or not."""
        deadline, seen = time.monotonic() + PATIENCE, 0
        while time.monotonic() < deadline:
            for label, message in self.heard[seen:]:
                if label == name and wanted(message):
                    return message
            seen = len(self.heard)
            try:
                self.heard.append(json.loads(self._lines.get(timeout=0.05)))
            except queue.Empty:
                assert self._reader.is_alive(), f"it ended before any {name}"
                meanwhile()
        raise TimeoutError(f"no {name}; the last were {self.heard[-3:]}")

    def rest(self):
        """All that it said, once it has ended."""
        self._reader.join()
        return [*self.heard, *map(json.loads, self._lines.queue)]

    def end(self):
        self.process.kill()
        self._reader.join()
