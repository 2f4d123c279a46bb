"""A share of reports: robots' newest sightings in the world's frame, as ``dome-plus`` sends them.

In memory a report is a row of numbers with the columns below. docs/protocol.md has the bytes.
"""

import struct
import zlib
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from dome_bus.draws import Floats
from dome_bus.errors import BadMessage
from dome_bus.wire.messages import check_numbers
from dome_bus.wire.shares import CHECKSUM, HEADER, Layout, ShareLayout, check_intact

ORIGIN, TIME, KIND, FORESEES, NOISE, ANGLE_NOISE = range(6)
"""Who saw it; when, in steps; its kind; whether it has a foresight; and two standard deviations,
one of a position or a range in units of S, and one of an angle."""
EMPTY, POINT, NEXT_POINT, RANGE_AND_BEARING, RAY, RING = range(6)
"""The kinds: nothing; a position; that of the next step; a range and a bearing; each alone."""
TIME_PARTS = 64
"""Times are whole multiples of a step over this."""
MOST_BYTES = 499


class Vectors(NamedTuple):
    """The columns of a report's three vectors."""

    base: slice
    """The position, or the place of the sensor that measured a range or a bearing."""
    offset: slice
    """From that sensor to the target. A ray's length and a ring's direction are guesses."""
    foresight: slice
    """From the sum of those two to where the robot's own predictor puts the horizon."""


@cache
def vectors(dimensions: int) -> Vectors:
    starts = range(ANGLE_NOISE + 1, columns(dimensions), dimensions)
    return Vectors(*(slice(start, start + dimensions) for start in starts))


def columns(dimensions: int) -> int:
    return ANGLE_NOISE + 1 + 3 * dimensions


@cache
def _record(dimensions: int) -> struct.Struct:
    return struct.Struct(f"<IHBBee{dimensions}d{2 * dimensions}f")


def most_reports(dimensions: int) -> int:
    return (MOST_BYTES - HEADER.size - CHECKSUM.size) // _record(dimensions).size


def round_as_sent(report: Floats, dimensions: int) -> None:
    """So that the robot which made a report works with the same bits as those that hear it."""
    spreads, near = report[NOISE : ANGLE_NOISE + 1], report[vectors(dimensions).offset.start :]
    spreads[...] = np.minimum(spreads, 65504.0).astype(np.float16)
    near[...] = near.astype(np.float32)


class Reports(NamedTuple):
    rows: Floats
    """With the axes (report, column), and on a stack (robot, run). The first is the sender's."""


class ReportLayout:
    """As ``ShareLayout``, for ``Reports``. Empty rows are not sent, apart from the first."""

    def __init__(self, dimensions: int) -> None:
        self._record, self._most = _record(dimensions), most_reports(dimensions)

    def pack(self, sender: int, step: int, share: Any, staleness: int = 0) -> bytes:
        parts = [HEADER.pack(sender, step)]
        for origin, time, kind, foresees, *numbers in share.rows.tolist():
            if kind or len(parts) == 1:
                age = round((step - time) * TIME_PARTS) if kind else 0
                parts.append(
                    self._record.pack(int(origin), age, int(kind), int(foresees), *numbers)
                )
        body = b"".join(parts)
        return body + CHECKSUM.pack(zlib.crc32(body))

    def unpack(self, data: object) -> tuple[int, int, Reports, int]:
        data = check_intact(data)
        body = data[HEADER.size : -CHECKSUM.size]
        count, spare = divmod(len(body), self._record.size)
        if spare or not 1 <= count <= self._most:
            raise BadMessage("malformed")
        sender, step = HEADER.unpack_from(data)
        numbers: list[float] = []
        for origin, age, kind, foresees, *rest in self._record.iter_unpack(body):
            if kind > RING or foresees > 1:
                raise BadMessage("malformed")
            numbers += origin, step - age / TIME_PARTS, kind, foresees, *rest
        check_numbers(numbers)
        if numbers[ORIGIN] != sender:
            raise BadMessage("wrongly attributed")
        return sender, step, Reports(np.array(numbers, float).reshape(count, -1)), 0


@lru_cache(maxsize=16)
def layout_of(share_type: type[Any], dimensions: int) -> Layout:
    if share_type is Reports:
        return ReportLayout(dimensions)
    return ShareLayout(share_type, dimensions)
