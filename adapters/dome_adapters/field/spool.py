"""Telemetry that waits for the broker: in memory for a moment, and then on the robot's disk."""

import logging
import os
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgpack

from dome_bus.errors import BadInput
from dome_bus.wire.messages import encode

_IN_MEMORY = 5
"""Parcels: a second of them. With the broker there, nothing wears the card."""
_BLOCK = 4096

log = logging.getLogger("dome.spool")


class _Stored(NamedTuple):
    path: Path
    size: int


def check_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BadInput(f"{folder}: cannot make the spool: {error.strerror}") from None
    if not os.access(folder, os.W_OK):
        raise BadInput(f"{folder}: the spool cannot be written to; name another with `spool`")


class Spool:
    """A queue of parcels. It begins with what an earlier process of this run left.

    At the bound, other runs' leftovers go first, and then the oldest parcels.
    """

    def __init__(self, folder: Path, owner: str, limit: float) -> None:
        self._folder, self._owner, self._limit = folder, owner, limit
        self._stored: deque[_Stored] = deque()
        self._recent: deque[dict[str, Any]] = deque()
        self._leftovers: deque[_Stored] = deque()
        self._size = self._number = 0
        self._has_warned = False
        robot = owner.partition(".")[0]
        for path in sorted(folder.glob(f"{robot}.*.*.parcel")):
            is_ours = path.name.startswith(f"{owner}.")
            self._count(self._stored if is_ours else self._leftovers, path, path.stat().st_size)
            self._number = int(path.suffixes[-2][1:]) + 1 if is_ours else self._number

    def __len__(self) -> int:
        return len(self._stored) + len(self._recent)

    def __getitem__(self, index: int) -> dict[str, Any]:
        if index >= len(self._stored):
            return self._recent[index - len(self._stored)]
        try:
            return dict(msgpack.unpackb(self._stored[index].path.read_bytes()))
        except (OSError, ValueError, TypeError):
            return {}  # The orchestrator counts it as malformed, and the rest can follow.

    def append(self, parcel: dict[str, Any]) -> None:
        self._recent.append(parcel)
        if self._stored or len(self._recent) > _IN_MEMORY:
            self.store()

    def popleft(self) -> None:
        if self._stored:
            self._remove(self._stored)
        else:
            self._recent.popleft()

    def store(self) -> None:
        """Move what is in memory to the disk."""
        while self._recent:
            data = encode(self._recent[0])
            path = self._folder / f"{self._owner}.{self._number:010d}.parcel"
            try:
                path.write_bytes(data)
            except OSError as error:
                self._warn(f"cannot write to the spool: {error.strerror}")
                with suppress(OSError):
                    path.unlink()
                if len(self._recent) * len(data) > min(self._limit, 4e6):
                    self.popleft()
                return
            self._recent.popleft()
            self._number += 1
            self._count(self._stored, path, len(data))
        while self._size > self._limit:
            if not self._leftovers:
                self._warn("the spool is full, and drops its oldest; raise spool_megabytes")
            self._remove(self._leftovers or self._stored)

    def _count(self, queue: deque[_Stored], path: Path, size: int) -> None:
        queue.append(_Stored(path, -(-size // _BLOCK) * _BLOCK))
        self._size += queue[-1].size

    def _remove(self, queue: deque[_Stored]) -> None:
        path, size = queue.popleft()
        self._size -= size
        with suppress(OSError):
            path.unlink()

    def _warn(self, text: str) -> None:
        if not self._has_warned:
            log.warning("%s", text)
        self._has_warned = True
