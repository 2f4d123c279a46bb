"""One NMEA 0183 sentence as a feed's message. Boards lack pynmea2, and need two sentences of it."""

import time
from functools import reduce
from operator import xor
from typing import Any

from dome_bus.errors import BadMessage

_DAY = 86400.0


def parse_sentence(line: bytes) -> dict[str, Any] | None:
    """None for a sentence that is not about the position."""
    body, _, checksum = line[1:].partition(b"*")
    cells = body.decode("ascii", "replace").split(",")
    kind = cells[0][2:]
    if kind not in ("GGA", "RMC") or cells[0].startswith("P"):
        return None
    if checksum.upper() != b"%02X" % reduce(xor, body):
        raise BadMessage("an NMEA sentence with a wrong checksum, or none")
    try:
        place = cells[2:6] if kind == "GGA" else cells[3:7]
        if not all(place) or (cells[6] in ("", "0") if kind == "GGA" else cells[2] != "A"):
            raise BadMessage("the receiver has no fix")
        message = {
            "t": _unix_time(cells[1]),
            "lat": _degrees(place[0]) * {"N": 1, "S": -1}[place[1]],
            "lon": _degrees(place[2]) * {"E": 1, "W": -1}[place[3]],
        }
        return message | {"alt": float(cells[9])} if kind == "GGA" and cells[9] else message
    except (ValueError, LookupError, OverflowError):
        raise BadMessage("a damaged NMEA sentence") from None


def _degrees(text: str) -> float:
    degrees, minutes = divmod(float(text), 100)
    return degrees + minutes / 60


def _unix_time(text: str) -> float:
    """The time of day, on the day that puts it nearest to now."""
    seconds = int(text[:2]) * 3600 + int(text[2:4]) * 60 + float(text[4:])
    return seconds + round((time.time() - seconds) / _DAY) * _DAY
