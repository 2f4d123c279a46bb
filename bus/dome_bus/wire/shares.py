"""A share on the wire: sender, step, numbers, its staleness if it has any, and a checksum.

A rule declares its share as a NamedTuple. The annotations fix the layout, so shares are checked
here without knowing the rule or the mission. The broker passes them on unopened.
"""

import struct
import typing
import zlib
from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from typing import Any, Protocol

from dome_bus.errors import BadMessage
from dome_bus.vectors import Matrix, Points, Vec
from dome_bus.wire.messages import check_numbers

MAX_SHARE_BYTES = 1 << 16

HEADER = struct.Struct("<II")
"""The sender and the step."""
CHECKSUM = struct.Struct("<I")
_STALENESS = struct.Struct("<I")
_OVERHEAD = HEADER.size + CHECKSUM.size
# The CRC-32 of any bytes followed by their own CRC-32.
INTACT = 0x2144DF1C


class Layout(Hashable, Protocol):
    def pack(self, sender: int, step: int, share: Any, staleness: int = 0) -> bytes: ...

    def unpack(self, data: object) -> tuple[int, int, Any, int]:
        """The sender, the step, the share and its staleness."""


class ShareLayout:
    """Packs and checks the shares of one NamedTuple type.

    A field is a ``Vec``, a ``Matrix``, or ``Points`` (the last field only); any other is a number.
    """

    def __init__(self, share_type: type[Any], dimensions: int) -> None:
        hints = typing.get_type_hints(share_type)
        self.kinds = [hints.get(name) for name in share_type._fields]
        self._type = share_type
        self._dimensions = dimensions
        self._open_ended = Points in self.kinds
        self._fields: list[tuple[Callable[[Any], Any] | None, int | slice]] = []
        self._count = 0
        for kind in self.kinds:
            self._fields.append(self._place(kind))
        self._usual = _format(self._count)

    def _place(self, kind: Any) -> tuple[Callable[[Any], Any] | None, int | slice]:
        start, width = self._count, self._dimensions
        if kind is Vec:
            self._count += width
            return Vec, slice(start, self._count)
        if kind is Matrix:
            self._count += width * width
            return lambda flat: Matrix(self._rows(flat)), slice(start, self._count)
        if kind is Points:
            return lambda flat: Points(self._rows(flat)), slice(start, None)
        self._count += 1
        return None, start

    def _rows(self, flat: Sequence[Any]) -> list[Vec]:
        width = self._dimensions
        return [Vec(flat[start : start + width]) for start in range(0, len(flat), width)]

    def flatten(self, share: Sequence[Any]) -> list[Any]:
        numbers: list[Any] = []
        for index, kind in enumerate(self.kinds):
            value = share[index]
            if kind is Vec:
                numbers.extend(value)
            elif kind is Matrix or kind is Points:
                for row in value:
                    numbers.extend(row)
            else:
                numbers.append(value)
        return numbers

    def build(self, numbers: Sequence[Any]) -> Any:
        """The inverse of ``flatten``."""
        fields = []
        for make, place in self._fields:
            fields.append(make(numbers[place]) if make else numbers[place])
        return tuple.__new__(self._type, fields)

    def check_count(self, count: int) -> None:
        extra = count - self._count
        if extra and not (self._open_ended and extra > 0 and extra % self._dimensions == 0):
            raise BadMessage("malformed")

    def pack(self, sender: int, step: int, share: Sequence[Any], staleness: int = 0) -> bytes:
        numbers = self.flatten(share)
        body = _format(len(numbers)).pack(sender, step, *numbers)
        if staleness:
            body += _STALENESS.pack(staleness)
        return body + CHECKSUM.pack(zlib.crc32(body))

    def unpack(self, data: object) -> tuple[int, int, Any, int]:
        data = check_intact(data)
        form, staleness = self._usual, 0
        if len(data) != form.size + CHECKSUM.size:
            form, staleness = self._form_of(data)
        fields = form.unpack_from(data)
        numbers = fields[2:]
        check_numbers(numbers)
        return fields[0], fields[1], self.build(numbers), staleness

    def _form_of(self, data: bytes) -> tuple[struct.Struct, int]:
        """For a share with points or a staleness."""
        count, spare = divmod(len(data) - _OVERHEAD, 8)
        if spare not in (0, _STALENESS.size):
            raise BadMessage("corrupt")
        self.check_count(count)
        form = _format(count)
        return form, _STALENESS.unpack_from(data, form.size)[0] if spare else 0


def check_intact(data: object) -> bytes:
    if type(data) is not bytes or not _OVERHEAD <= len(data) <= MAX_SHARE_BYTES:
        raise BadMessage("malformed")
    if zlib.crc32(data) != INTACT:
        raise BadMessage("corrupt")
    return data


@lru_cache(maxsize=64)
def _format(numbers: int) -> struct.Struct:
    return struct.Struct(f"<II{numbers}d")
