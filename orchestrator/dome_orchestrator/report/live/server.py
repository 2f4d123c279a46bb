"""Serves the live page. Only the page itself may ask, and only with the key may it give orders."""

import json
import secrets
import socketserver
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any, Self
from urllib.parse import parse_qs, urlsplit

from dome_bus.errors import BadInput, DomeError
from dome_orchestrator.engines.processes.operator import FaultControls
from dome_orchestrator.report.live.updates import Updates

LOOPBACK = "127.0.0.1"
MOST_CONNECTIONS = 32
_LONGEST_ORDER = 1024
_LAST_LOOK = 1.5
"""Seconds for an open page to learn that the run is over."""


class LiveServer(socketserver.ThreadingTCPServer):
    """Listens once made, and answers from ``show`` until its ``with`` block ends.

    In a container, ``host`` is 0.0.0.0, with the port published to loopback under the same number.
    Others on that network can then connect, so even looking takes the key.
    """

    allow_reuse_address = True
    daemon_threads = True
    block_on_close = False
    _serving = False

    def __init__(self, port: int = 0, host: str = LOOPBACK) -> None:
        try:
            super().__init__((host, port), _Handler)
        except (OSError, OverflowError) as error:
            raise BadInput(f"the live view cannot use port {port}: {error}; pick another") from None
        self.key = secrets.token_urlsafe(16)
        self.url = f"http://{LOOPBACK}:{self.server_address[1]}/?key={self.key}"
        self.is_private = host == LOOPBACK
        self.last_asked: float | None = None
        self.told_the_end = threading.Event()
        self._room = threading.BoundedSemaphore(MOST_CONNECTIONS)

    def show(self, folder: Path, controls: FaultControls) -> Self:
        self.updates, self.controls = Updates(folder), controls
        threading.Thread(target=self.serve_forever, args=[0.1], name="live", daemon=True).start()
        self._serving = True
        return self

    def server_close(self) -> None:
        if self._serving:
            self._serving = False
            self.updates.wake()
            if self.last_asked is not None and time.monotonic() - self.last_asked < _LAST_LOOK:
                self.told_the_end.wait(_LAST_LOOK)
            self.shutdown()
        super().server_close()

    def verify_request(self, request: Any, client_address: Any) -> bool:
        return self._room.acquire(blocking=False)

    def finish_request(self, request: Any, client_address: Any) -> None:
        try:
            with suppress(ConnectionError, TimeoutError):  # The browser has gone, or is stuck.
                super().finish_request(request, client_address)
        finally:
            self._room.release()


class _Handler(BaseHTTPRequestHandler):
    server: LiveServer
    timeout = 10

    def do_GET(self) -> None:
        self._serve(self._look, needs_key=not self.server.is_private)

    def do_POST(self) -> None:
        self._serve(self._order, needs_key=True)

    def log_message(self, format: str, *args: Any) -> None:
        """Silent, as addresses hold the key."""

    def _serve(self, answer: Callable[[str, dict[str, list[str]]], None], needs_key: bool) -> None:
        try:
            address = urlsplit(self.path)
            query = parse_qs(address.query)
            key = self.headers.get("X-Key") or query.get("key", [""])[0]
            if not self._is_own_site():
                self._refuse(HTTPStatus.FORBIDDEN, "requests from other sites are refused")
            elif needs_key and not secrets.compare_digest(key.encode(), self.server.key.encode()):
                self._refuse(HTTPStatus.FORBIDDEN, "open the whole address that dome printed")
            else:
                answer(address.path, query)
        except DomeError as error:
            self._refuse(HTTPStatus.BAD_REQUEST, str(error))
        except ValueError, LookupError, TypeError, RecursionError:
            self._refuse(HTTPStatus.BAD_REQUEST, "the request is malformed")

    def _is_own_site(self) -> bool:
        """The host's name must be loopback's own, or another site could point its name here."""
        host = self.headers.get("Host", "")
        return (
            urlsplit(f"//{host}").hostname in (LOOPBACK, "localhost")
            and self.headers.get("Origin", f"http://{host}") == f"http://{host}"
            and self.headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin")
        )

    def _look(self, path: str, query: dict[str, list[str]]) -> None:
        if path == "/":
            self._send(HTTPStatus.OK, "text/html", self.server.updates.page)
        elif path == "/state":
            self.server.last_asked = time.monotonic()
            update = self.server.updates.update(int(query.get("since", ["0"])[0]))
            self._send(HTTPStatus.OK, "application/json", json.dumps(update, separators=(",", ":")))
            if update["over"]:
                self.server.told_the_end.set()
        else:
            self._refuse(HTTPStatus.NOT_FOUND, "there is no such page")

    def _order(self, path: str, query: dict[str, list[str]]) -> None:
        size = int(self.headers.get("Content-Length", 0))
        if not 0 <= size <= _LONGEST_ORDER:
            raise BadInput(f"an order has at most {_LONGEST_ORDER} bytes")
        order = json.loads(self.rfile.read(size))

        def whole(name: str) -> int:
            if type(order[name]) is not int or not 0 <= order[name] < 2**31:
                raise BadInput(f"{name} must be a whole number, from 0")
            return int(order[name])

        if path == "/lift":
            self.server.controls.lift(whole("fault"))
        elif path == "/cut":
            link = [whole("robot"), whole("other")]
            self.server.updates.check_link(*link)
            self.server.controls.inject("loss", links=[link], probability=1.0)
        else:
            kind = {"/crash": "crash", "/lie": "liar"}[path]
            self.server.controls.inject(kind, robots=[whole("robot")])
        self._send(HTTPStatus.OK, "application/json", "{}")

    def _refuse(self, status: HTTPStatus, reason: str) -> None:
        self._send(status, "application/json", json.dumps({"error": reason}))

    def _send(self, status: HTTPStatus, media: str, text: str) -> None:
        body = text.encode()
        self.send_response(status)
        for name, value in {
            "Content-Type": f"{media}; charset=utf-8",
            "Content-Length": str(len(body)),
            "Cache-Control": "no-store",
            "X-Content-Type-Options": "nosniff",
            "X-Frame-Options": "DENY",
        }.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
