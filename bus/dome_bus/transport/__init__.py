"""The transports, by name and by address."""

from pkgutil import resolve_name

from dome_bus.errors import BadInput
from dome_bus.transport.base import Hub, Link, Peer, Transport

__all__ = ["Hub", "Link", "Peer", "Transport", "transport_at"]

_BY_SCHEME = {
    "ipc": "dome_bus.transport.zeromq:ZeroMQ",
    "tcp": "dome_bus.transport.zeromq:ZeroMQ",
}


def transport_at(address: str) -> Transport:
    """The transport that an address such as ``tcp://127.0.0.1:5600`` names."""
    scheme = address.partition("://")[0]
    if scheme not in _BY_SCHEME:
        known = ", ".join(f"{name}://" for name in _BY_SCHEME)
        raise BadInput(f"the address {address!r} must start with one of {known}")
    transport: Transport = resolve_name(_BY_SCHEME[scheme])(address)
    return transport
