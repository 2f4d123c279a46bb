"""Real buses on loopback, and ends that collect what they receive."""

import asyncio
from contextlib import ExitStack, asynccontextmanager
from types import SimpleNamespace

import pytest

import dome
from dome_bus.transport import transport_at
from dome_orchestrator.engines.processes import mosquitto
from dome_orchestrator.engines.processes.keys import key_files, make_keys, write_privately

PATIENCE = 30
MQTT, MQTTS = (pytest.param(kind, marks=pytest.mark.system) for kind in ("mqtt", "mqtts"))


class Server:
    """A Mosquitto that can be stopped and started again."""

    def __init__(self, folder, settings):
        self.port, self._folder, self._stack = mosquitto.free_port(), folder, ExitStack()
        (folder / "test.conf").write_text(settings.replace("PORT", f"{self.port} 127.0.0.1"))

    def __enter__(self):
        log = self._folder / "mosquitto.log"
        self._stack.enter_context(mosquitto.running(self._folder / "test.conf", self.port, log))
        return self

    def __exit__(self, *_):
        self._stack.close()


def open_server(folder, nodelay=True):
    flag = str(nodelay).lower()
    return Server(folder, f"allow_anonymous true\nset_tcp_nodelay {flag}\nlistener PORT\n")


class Rig:
    """A bus of one kind: ipc, curve, mqtt (an open server) or mqtts (as `dome keys` sets up)."""

    def __init__(self, kind, folder, robots=2):
        self.kind, self.keys, self.server = kind, None, None
        if kind == "curve":
            self.keys = folder / "keys"
            write_privately(self.keys, key_files(make_keys(robots)))
        elif kind == "mqtts":
            self.keys = folder / "keys"
            self.swarm = dome.keys(robots, out=self.keys)["swarm"]
            settings = (self.keys / "mosquitto/mosquitto.conf").read_text()
            self.server = Server(folder, settings.replace("listener 8883", "listener PORT"))
        elif kind == "mqtt":
            self.server = open_server(folder)
        self.port = self.server.port if self.server else mosquitto.free_port()
        self.address = f"{kind if self.server else 'tcp'}://127.0.0.1:{self.port}"
        if kind == "ipc":
            self.address = f"ipc://@dome-test-{self.port}"

    def __enter__(self):
        if self.server:
            self.server.__enter__()
        return self

    def __exit__(self, *_):
        if self.server:
            self.server.__exit__()

    def as_(self, name):
        return transport_at(self.address, name, self.keys)


async def take(queue):
    async with asyncio.timeout(PATIENCE):
        return await queue.get()


async def until(condition):
    async with asyncio.timeout(PATIENCE):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.005)


@asynccontextmanager
async def serving(transport):
    inbox = asyncio.Queue()
    async with transport.serve(lambda *message: inbox.put_nowait(message)) as hub:
        yield SimpleNamespace(hub=hub, inbox=inbox)


@asynccontextmanager
async def linked(transport, wait=True):
    inbox, connections = asyncio.Queue(), asyncio.Queue()
    async with transport.connect(inbox.put_nowait, lambda: connections.put_nowait(1)) as link:
        if wait:
            await take(connections)
        yield SimpleNamespace(link=link, inbox=inbox, connections=connections)


async def reach(client, broker):
    """Say hello until it arrives, as clients do. Returns the client's peer."""
    async with asyncio.timeout(PATIENCE):
        while broker.inbox.empty():
            client.link.send(b"hello")
            await asyncio.sleep(0.01)
    # A queued hello can get through before the client has read the news of its connection.
    await until(lambda: not client.link.trouble)
    client.link.send(b"last hello")
    while (message := await take(broker.inbox))[1] != b"last hello":
        pass
    return message[0]
