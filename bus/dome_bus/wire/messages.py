"""The messages of the wire protocol, and the checks that each must pass.

A message is a msgpack array: its kind, then its fields. docs/protocol.md gives their meanings.
"""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import msgpack

from dome_bus.errors import BadMessage

PROTOCOL_VERSION = 1
MAX_MESSAGE_BYTES = 1 << 20
MAX_ITEMS = 1 << 14
"""The longest array in a message. With msgpack's depth limit it bounds the decoder's memory."""
MAX_MAGNITUDE = 1e30

Message: TypeAlias = Sequence[Any]

_FIELDS: dict[str, tuple[Any, ...]] = {
    "hello": (int, str, int, int | None, dict | None),  # version, role, token, robot, checkpoint
    "welcome": (int, dict | None),  # version, briefing
    "refused": (str,),
    "ready": (),
    "alive": (),
    "step": (int, list | None, list | None),  # step, the last step's inbox, tick
    "reply": (int, bytes | None, list),  # step, share, next pose
    "orders": (float | None, int | None, float, dict),  # run time, arm, operator's silence, more
    "state": (float | None, dict),  # the time that the orders asked with, the robot's state
    "closed": (int,),  # step
    "failed": (str,),
    "bye": (),
    "left": (),
    "parcel": (int, int, dict),  # number, oldest number still held, contents
    "forwarded": (int | None, int, int, int, dict),  # robot, its token, then a parcel's fields
    "ack": (int | None, int, int),  # robot, its token, parcel number
    "command": (str, dict),  # verb, arguments
    "answer": (bool, dict),  # accepted, details
}

encode = msgpack.Packer().pack


def decode(data: bytes) -> Message:
    """Unpack one message and check its kind and the types of its fields."""
    if len(data) > MAX_MESSAGE_BYTES:
        raise BadMessage("oversized")
    try:
        message = msgpack.unpackb(data, max_array_len=MAX_ITEMS, max_map_len=256, max_ext_len=0)
        fields = _FIELDS[message[0]]
    except (ValueError, TypeError, LookupError, OverflowError):
        raise BadMessage("malformed") from None
    if len(message) != len(fields) + 1 or not all(map(isinstance, message[1:], fields)):
        raise BadMessage("malformed")
    return message  # type: ignore[no-any-return]


def check_numbers(values: Any, count: int | None = None) -> None:
    """Refuse anything but a sequence of ``count`` finite numbers of a sane size."""
    try:
        size = math.hypot(*values)
    except TypeError:
        raise BadMessage("malformed") from None
    if count is not None and len(values) != count:
        raise BadMessage("malformed")
    if not size < MAX_MAGNITUDE:
        raise BadMessage("not finite")
