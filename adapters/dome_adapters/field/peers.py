"""Shares sent straight to other robots, under the robots' own CURVE keys."""

from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from typing import Self

from dome_adapters.field.settings import RobotSettings
from dome_bus.errors import BadInput
from dome_bus.transport import Hub, Link, Peer
from dome_bus.transport.address import Address
from dome_bus.transport.keys import CURVE_KEY, Key, robot_named
from dome_bus.transport.zeromq import ZeroMQ
from dome_bus.wire.shares import HEADER, MAX_SHARE_BYTES


class Peers:
    """Each robot serves a hub that admits only its listed peers, and has a link to each one's."""

    def __init__(self, settings: RobotSettings, key: Key | None) -> None:
        if key is None:
            raise BadInput("sharing with [[peers]] takes keys; `dome init --field` makes them")
        for peer in settings.peers:
            if not CURVE_KEY.fullmatch(peer.public_key) or peer.public_key == key.public:
                raise BadInput(f"peers: robot {peer.robot}'s public_key is not another robot's key")
        allowed = {peer.public_key: f"robot-{peer.robot}" for peer in settings.peers}
        self._own = ZeroMQ(_tcp(settings.listen or ""), replace(key, allowed=allowed))
        self._theirs = {
            peer.robot: ZeroMQ(_tcp(peer.address), replace(key, broker=peer.public_key))
            for peer in settings.peers
        }
        self.on_share: Callable[[bytes], None] = lambda share: None
        self._links: dict[int, Link] = {}
        self._hub: Hub

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Self]:
        async with AsyncExitStack() as stack:
            self._hub = await stack.enter_async_context(self._own.serve(self._receive))
            for robot, bus in self._theirs.items():
                link = bus.connect(lambda data: None, lambda: None)
                self._links[robot] = await stack.enter_async_context(link)
            yield self

    def reaches(self, robot: int) -> bool:
        return robot in self._links and not self._links[robot].trouble

    def send(self, robot: int, share: bytes) -> None:
        if self.reaches(robot):
            self._links[robot].send(share)

    def _receive(self, peer: Peer, share: bytes) -> None:
        sender = robot_named(self._hub.name_of(peer) or "")
        if HEADER.size <= len(share) <= MAX_SHARE_BYTES and HEADER.unpack_from(share)[0] == sender:
            self.on_share(share)


def _tcp(address: str) -> Address:
    if not address.startswith("tcp://"):
        raise BadInput("write listen and each peer's address as tcp://HOST:PORT")
    return Address.parse(address)
