"""The share of a search with tracks: scans, a few tracks, and a tile of the undetected density.

It is one run of numbers, sent as 32-bit floats. Places are in metres from the region's corner.
docs/protocol.md has the layout. Like all of the search, this module needs Numba.
"""

import zlib

import numpy as np

from dome_bus.draws import Floats
from dome_bus.draws.compiled import inlined, kernel, spliced
from dome_bus.errors import BadMessage
from dome_bus.wire.shares import CHECKSUM, HEADER, check_intact
from dome_bus.wire.tick import MOST_OBSTACLES_NEAR

MOST_BYTES = 4096
MOST_NUMBERS = (MOST_BYTES - HEADER.size - CHECKSUM.size) // 4
MOST_DETECTIONS = 100
"""In a scan."""
MOST_TRACKS = 12
"""In a share."""
TILE = 10
"""Blocks along a side of a tile."""

SCANS_STOP, TRACKS_STOP, WHICH_TILE, FIRST_SCAN = range(4)
"""A share starts with where its scans and its tracks stop, and which tile ends it."""

DISOWNED, ORIGIN, STEP, LAG, X, Y, HEADING = range(7)
"""A scan starts with 1 if its sender passes it on without believing it; who made it, for which
step, and how many steps before that; and the sensor's pose."""
RANGE, VIEW, DETECTION, CLUTTER, FOUND, SHAPES = range(7, 13)
"""Then come the sensor's reach and angle; its chance of a detection, 0 if it gave no reading; its
false detections in a square metre; and the counts of the detections and obstacles that follow."""
SCAN_HEAD = 13
DETECTION_SIZE = 4
"""From the sensor along x and y, then the standard deviations along and across that line. A bearing
has 0 for the first of those, and a length that is a guess."""
SHAPE_SIZE = 5
"""A ``Shape``, from the sensor."""

BORN, MAKER, EXISTENCE, SEEN, CHECKED, WITNESSES, WITNESS, MEAN = range(8)
"""A track has the two parts of its identity; its probability; the steps in which it was last seen,
and last looked for; who has seen it, as bits, and who did last; and its position and velocity."""
IDENTITIES_A_STEP = 1_000_000
"""An identity is ``BORN`` times this, plus ``MAKER``."""
COVARIANCE = MEAN + 4
"""The upper triangle, by rows."""
TRACK_SIZE = COVARIANCE + 10

_LARGEST = 1e15


class NewsLayout:
    """The ``Layout`` of a share that is an array of those numbers."""

    def pack(self, sender: int, step: int, share: Floats, staleness: int = 0) -> bytes:
        body = HEADER.pack(sender, step) + share.astype("<f4").tobytes()
        return body + CHECKSUM.pack(zlib.crc32(body))

    def unpack(self, data: object) -> tuple[int, int, Floats, int]:
        data = check_intact(data)
        body = data[HEADER.size : -CHECKSUM.size]
        if len(data) > MOST_BYTES or len(body) % 4:
            raise BadMessage("malformed")
        sender, step = HEADER.unpack_from(data)
        with np.errstate(invalid="ignore"):
            numbers = np.frombuffer(body, "<f4").astype(float)
        if not is_sound(numbers, step):
            raise BadMessage("malformed")
        if numbers[FIRST_SCAN + ORIGIN] != sender or numbers[FIRST_SCAN + STEP] != step:
            raise BadMessage("wrongly attributed")
        return sender, step, numbers, 0


NEWS = NewsLayout()


@spliced
def scan_at(numbers: Floats, start: int) -> Floats:
    found, shapes = int(numbers[start + FOUND]), int(numbers[start + SHAPES])
    return numbers[start : start + SCAN_HEAD + found * DETECTION_SIZE + shapes * SHAPE_SIZE]


@inlined
def as_sent(value: float) -> float:
    """So that the robot which made a scan works with the same bits as those that hear it."""
    return float(np.float32(value))


@inlined
def _is_count(value: float, most: float) -> bool:
    return 0 <= value <= most and value == int(value)


@inlined
def _is_sound_scan(scan: Floats, step: int) -> bool:
    is_sound = _is_count(scan[ORIGIN], _LARGEST) and _is_count(scan[STEP], step)
    is_sound &= scan[LAG] >= 0 and scan[RANGE] > 0 and scan[VIEW] > 0
    is_sound &= 0 <= scan[DETECTION] <= 1 and scan[CLUTTER] >= 0
    for start in range(SCAN_HEAD, SCAN_HEAD + int(scan[FOUND]) * DETECTION_SIZE, DETECTION_SIZE):
        is_sound &= scan[start + 2] >= 0 and scan[start + 3] > 0
    return bool(is_sound)


@inlined
def _is_sound_track(track: Floats, step: int) -> bool:
    xx, xy, yy = track[COVARIANCE], track[COVARIANCE + 1], track[COVARIANCE + 4]
    is_sound = xx > 0 and xx * yy > xy * xy and 0 <= track[EXISTENCE] <= 1
    is_sound &= _is_count(track[BORN], step) and _is_count(track[MAKER], IDENTITIES_A_STEP - 1)
    is_sound &= track[SEEN] <= step and track[CHECKED] <= step
    return bool(is_sound and _is_count(track[WITNESSES], 2**24) and track[WITNESS] >= 0)


@kernel
def is_sound(numbers: Floats, step: int) -> bool:
    """Kernels check no index, so all that they will go by is checked here."""
    for number in numbers:
        if not abs(number) < _LARGEST:
            return False
    tracks_stop = len(numbers) - TILE * TILE
    if tracks_stop < FIRST_SCAN + SCAN_HEAD or numbers[TRACKS_STOP] != tracks_stop:
        return False
    if not (_is_count(numbers[SCANS_STOP], tracks_stop) and _is_count(numbers[WHICH_TILE], 1e9)):
        return False
    start, scans_stop = FIRST_SCAN, int(numbers[SCANS_STOP])
    while start + SCAN_HEAD <= scans_stop:
        if not _is_count(numbers[start + FOUND], MOST_DETECTIONS):
            return False
        if not _is_count(numbers[start + SHAPES], MOST_OBSTACLES_NEAR):
            return False
        scan = scan_at(numbers, start)
        start += len(scan)
        if start > scans_stop or not _is_sound_scan(scan, step):
            return False
    if start == FIRST_SCAN or start != scans_stop or (tracks_stop - start) % TRACK_SIZE:
        return False
    for start in range(scans_stop, tracks_stop, TRACK_SIZE):
        if not _is_sound_track(numbers[start : start + TRACK_SIZE], step):
            return False
    for density in numbers[tracks_stop:]:  # noqa: SIM110 (Numba has no generators here.)
        if density < 0:
            return False
    return True
