"""Lines through a named pipe, a serial device, or the standard input and output."""

import asyncio
import json
import logging
import os
import select
import selectors
import stat
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

from dome_adapters.feeds import MAX_MESSAGE_BYTES, Receive, Send
from dome_bus.errors import BadInput

STANDARD = "-"

log = logging.getLogger("dome.feeds")


def _make_if_missing(path: str) -> None:
    try:
        with suppress(FileExistsError):
            os.mkfifo(path, 0o600)
    except OSError as error:
        raise BadInput(f"{path}: cannot make the pipe: {error.strerror}") from None


def _check_writable(path: str) -> None:
    if Path(path).is_dir() or not os.access(path, os.W_OK):
        raise BadInput(f"{path}: it cannot be written to")


class PipeSource:
    def __init__(self, address: str) -> None:
        self._path = address
        self._unfinished = b""

    @asynccontextmanager
    async def open(self, receive: Receive) -> AsyncIterator[None]:
        loop, descriptor = asyncio.get_running_loop(), self._descriptor()
        try:
            mode = os.fstat(descriptor).st_mode
            if stat.S_ISREG(mode) or not _can_be_watched(descriptor):
                name = "the standard input" if self._path == STANDARD else self._path
                raise BadInput(
                    f"{name} is a file, and a live feed must be a pipe or a device; "
                    "to follow a recording, use `dome run --track`"
                )
            loop.add_reader(descriptor, self._read, descriptor, receive)
            yield
        finally:
            loop.remove_reader(descriptor)
            os.close(descriptor)

    def _descriptor(self) -> int:
        if self._path == STANDARD:
            return os.dup(0)
        _make_if_missing(self._path)
        # As a writer too, so that the pipe outlives the programs that come and go at its other end.
        access = os.O_RDWR if Path(self._path).is_fifo() else os.O_RDONLY
        try:
            return os.open(self._path, access | os.O_NONBLOCK | os.O_NOCTTY)
        except OSError as error:
            raise BadInput(f"{self._path}: {error.strerror}") from None

    def _read(self, descriptor: int, receive: Receive) -> None:
        try:
            data = os.read(descriptor, MAX_MESSAGE_BYTES)
        except BlockingIOError:
            return
        except OSError:
            data = b""
        if not data:
            log.warning("the feed at %s has ended", self._path)
            asyncio.get_running_loop().remove_reader(descriptor)
        lines, _, rest = (self._unfinished + (data or b"\n")).rpartition(b"\n")
        if len(rest) > MAX_MESSAGE_BYTES:
            lines, rest = lines + b"\n" + rest, b""
        self._unfinished = rest
        for line in lines.splitlines():
            receive(line)


def _can_be_watched(descriptor: int) -> bool:
    """The event loop refuses what is always readable, such as /dev/null."""
    try:
        with selectors.DefaultSelector() as selector:
            selector.register(descriptor, selectors.EVENT_READ)
    except OSError:
        return False
    return True


class PipeSink:
    """Lines that nobody is there to read are dropped, so a late reader gets no old commands."""

    def __init__(self, address: str) -> None:
        self._path = address
        self._descriptor: int | None = None
        self._unsent = memoryview(b"")
        """The end of a long line that the pipe had no room for. It goes before any other."""

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Send]:
        if self._path != STANDARD:
            _make_if_missing(self._path)
            _check_writable(self._path)
        try:
            yield self._send
        finally:
            self._close()

    def _send(self, message: dict[str, Any]) -> None:
        try:
            if self._descriptor is None:
                flags = os.O_WRONLY | os.O_APPEND | os.O_NONBLOCK | os.O_NOCTTY
                self._descriptor = (
                    os.dup(1) if self._path == STANDARD else os.open(self._path, flags)
                )
            if self._has_room(self._descriptor):
                self._unsent = memoryview(json.dumps(message).encode() + b"\n")
                self._has_room(self._descriptor)
        except OSError:
            self._close()

    def _has_room(self, descriptor: int) -> bool:
        """Once what is unsent has gone. No piece is so long that a write could wait."""
        while select.select([], [descriptor], [], 0)[1]:
            if not self._unsent:
                return True
            self._unsent = self._unsent[os.write(descriptor, self._unsent[: select.PIPE_BUF]) :]
        return False

    def _close(self) -> None:
        self._unsent = memoryview(b"")
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None
