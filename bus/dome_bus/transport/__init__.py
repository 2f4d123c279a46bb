"""The transports, by address."""

import os
from pkgutil import resolve_name

from dome_bus.errors import BadInput
from dome_bus.transport.address import Address
from dome_bus.transport.base import Hub, Link, Peer, Transport
from dome_bus.transport.keys import find_key

__all__ = ["DEFAULT_ADDRESS", "Hub", "Link", "Peer", "Transport", "transport_at"]

DEFAULT_ADDRESS = "tcp://127.0.0.1:5600"

_BY_SCHEME = {
    "ipc": "dome_bus.transport.zeromq:ZeroMQ",
    "tcp": "dome_bus.transport.zeromq:ZeroMQ",
    "mqtt": "dome_bus.transport.mqtt:Mqtt",
    "mqtts": "dome_bus.transport.mqtt:Mqtt",
}


def transport_at(
    address: str, name: str = "operator", keys: str | os.PathLike[str] | None = None
) -> Transport:
    """The way onto the bus at an address such as ``tcp://127.0.0.1:5600``, for one process.

    ``keys`` is that process's key, or a folder that holds it. An address may name it too, with
    ``?keys=``.
    """
    scheme = address.partition("://")[0].strip().lower()
    if scheme not in _BY_SCHEME:
        known = ", ".join(f"{each}://" for each in _BY_SCHEME)
        raise BadInput(f"an address must start with one of {known}, as in {DEFAULT_ADDRESS}")
    where = Address.parse(address.strip())
    if keys is not None:
        where = where.with_option("keys", keys)
    key = find_key(where.options["keys"], name) if "keys" in where.options else None
    transport: Transport = resolve_name(_BY_SCHEME[scheme])(where, key)
    return transport
