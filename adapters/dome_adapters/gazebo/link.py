"""The broker's and the robots' connection to the simulator's process."""

import json
import socket
from typing import Any

from dome_bus.errors import RunFailed


class Link:
    """It connects at the first call, so a scenario can be checked before Gazebo is up."""

    def __init__(self, path: str, patience: float, setting: str = "timeouts.step") -> None:
        self._path, self._patience, self._setting = path, patience, setting
        self._socket: socket.socket | None = None

    def call(self, verb: str, *arguments: Any) -> Any:
        try:
            if self._socket is None:
                self._socket = socket.socket(socket.AF_UNIX)
                self._socket.settimeout(self._patience)
                self._socket.connect(self._path)
            self._socket.sendall(json.dumps([verb, *arguments]).encode() + b"\n")
            with self._socket.makefile("rb") as answers:
                return json.loads(answers.readline())
        except TimeoutError:
            raise RunFailed(
                f"Gazebo did not answer in {self._patience:g} s; raise {self._setting}"
            ) from None
        except (OSError, ValueError):
            raise RunFailed("Gazebo has gone; see logs/gazebo.log in the run folder") from None

    def close(self) -> None:
        if self._socket:
            self._socket.close()
