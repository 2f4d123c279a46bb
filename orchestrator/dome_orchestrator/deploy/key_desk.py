"""Gives each robot's container one key, and no other.

Replicas share all their volumes, so no volume can hold a key for just one. Instead each asks over
Compose's network, and Docker's DNS says which container is asking.
"""

import socket
import threading
from contextlib import suppress

PORT = 5601
"""deploy/container/robot.sh has it too."""


def name_of(address: str) -> str:
    """A container keeps its name over a restart, though its address may change."""
    return socket.getnameinfo((address, 0), 0)[0]


class KeyDesk:
    def __init__(self, keys: list[bytes]) -> None:
        self._unused = list(keys)
        self._given: dict[str, bytes] = {}
        """By container."""

    def open(self) -> None:
        """It serves for as long as this process lasts."""
        listener = socket.create_server(("", PORT), backlog=1024)
        threading.Thread(target=self._serve, args=[listener], name="keys", daemon=True).start()

    def _serve(self, listener: socket.socket) -> None:
        while True:
            # A container that goes away in the middle must not stop the others being served.
            with suppress(OSError):
                connection, (address, _) = listener.accept()
                with connection:
                    connection.sendall(self._key_for(address))

    def _key_for(self, address: str) -> bytes:
        """Empty for anyone who is not a robot, and for a robot too many."""
        robots = socket.gethostbyname_ex("robot")[2]
        if address not in robots:
            return b""
        name = name_of(address)
        if name in self._given:
            return self._given[name]
        if self._unused:
            self._given[name] = self._unused.pop(0)
        elif gone := self._given.keys() - set(map(name_of, robots)):
            # A new container in place of one that was removed.
            self._given[name] = self._given.pop(min(gone))
        return self._given.get(name, b"")
