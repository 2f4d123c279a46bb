"""The transports, by address."""

import os

from dome_bus.errors import BadInput
from dome_bus.transport.address import Address
from dome_bus.transport.base import Hub, Link, Peer, Transport
from dome_bus.transport.keys import find_key

__all__ = ["DEFAULT_ADDRESS", "Hub", "Link", "Peer", "Transport", "transport_at"]

DEFAULT_ADDRESS = "tcp://127.0.0.1:5600"

_SCHEMES = ("ipc", "tcp", "mqtt", "mqtts")


def transport_at(
    address: str, name: str = "operator", keys: str | os.PathLike[str] | None = None
) -> Transport:
    """The way onto the bus at an address such as ``tcp://127.0.0.1:5600``, for one process.

    ``keys`` is that process's key, or a folder that holds it. An address may name it too, with
    ``?keys=``.
    """
    scheme = address.partition("://")[0].strip().lower()
    if scheme not in _SCHEMES:
        known = ", ".join(f"{each}://" for each in _SCHEMES)
        raise BadInput(f"an address must start with one of {known}, as in {DEFAULT_ADDRESS}")
    where = Address.parse(address.strip())
    if keys is not None:
        where = where.with_option("keys", keys)
    key = find_key(where.options["keys"], name) if "keys" in where.options else None
    # Each is loaded only when wanted: MQTT is an extra, and `dome --help` needs neither.
    if scheme.startswith("mqtt"):
        from dome_bus.transport.mqtt import Mqtt

        return Mqtt(where, key)
    from dome_bus.transport.zeromq import ZeroMQ

    return ZeroMQ(where, key)
