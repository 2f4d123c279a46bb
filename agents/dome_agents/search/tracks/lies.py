"""What the fault ``liar`` does to a searching robot's share. The liar itself knows the truth."""

import math
from itertools import product

import numpy as np

from dome_agents.search.tracks.relay import append
from dome_agents.search.tracks.sight import is_cleared, sight_of
from dome_agents.search.tracks.trust import bit_of
from dome_bus.draws import Floats
from dome_bus.draws.compiled import kernel
from dome_bus.settings.search import Search
from dome_bus.wire import news
from dome_bus.wire.news import FIRST_SCAN, MEAN, ORIGIN, SCANS_STOP, TRACKS_STOP, X, Y, scan_at
from dome_bus.wire.tick import Lie

_APART = 3.0
"""Sensor ranges between invented targets, unless half the ground is less."""


def falsified(scan: Floats, lie: Lie, search: Search) -> Floats:
    """Its own scan: made somewhere else, or with targets that are not there."""
    if lie.invents:
        spacing = min(_APART * search.radius, search.side / 2)
        return _with_inventions(scan, float(lie.next[0]), float(lie.next[1]), spacing)
    scan = scan.copy()
    scan[X : Y + 1] = (scan[X : Y + 1] + lie.next).astype(np.float32)
    return scan


def falsify_the_rest(share: Floats, lie: Lie) -> None:
    if not lie.invents:
        _shift(share, float(lie.next[0]), float(lie.next[1]), bool(lie.relays))


def with_true_scan(scans: Floats, own: Floats) -> Floats:
    """With that one in place of what the liar told the others."""
    restored = np.empty(len(scans) + len(own))
    return restored[: _restore(scans, own, restored)]


def _with_inventions(scan: Floats, x: float, y: float, spacing: float) -> Floats:
    """It always sees the targets of a lattice through this place, so that their tracks hold."""
    nearest = math.remainder(x - scan[X], spacing), math.remainder(y - scan[Y], spacing)
    noise = scan[news.RANGE] / 20
    for shift in product((-spacing, 0.0, spacing), repeat=2):
        dx, dy = np.add(nearest, shift).tolist()
        has_room = scan[news.FOUND] < news.MOST_DETECTIONS
        if has_room and math.hypot(dx, dy) < scan[news.RANGE] and _is_in_view(scan, dx, dy):
            scan = np.insert(scan, news.SCAN_HEAD, np.array([dx, dy, noise, noise], np.float32))
            scan[news.FOUND] += 1
    return scan


@kernel
def _is_in_view(scan: Floats, x: float, y: float) -> bool:
    return is_cleared(sight_of(scan), x, y)


@kernel
def _shift(share: Floats, x: float, y: float, relays: bool) -> None:
    """Move the tracks that only the liar has seen; with ``relays``, all else that it passes on."""
    start, liar = FIRST_SCAN, int(share[FIRST_SCAN + ORIGIN])
    while start < share[SCANS_STOP]:
        scan = scan_at(share, start)
        start += len(scan)
        if relays and scan[ORIGIN] != liar:
            scan[X], scan[Y] = scan[X] + x, scan[Y] + y
    for start in range(int(share[SCANS_STOP]), int(share[TRACKS_STOP]), news.TRACK_SIZE):
        if relays or share[start + news.WITNESSES] == bit_of(liar):
            share[start + MEAN] += x
            share[start + MEAN + 1] += y


@kernel
def _restore(scans: Floats, own: Floats, restored: Floats) -> int:
    start = length = 0
    while start < len(scans):
        scan = scan_at(scans, start)
        start += len(scan)
        length = append(restored, length, own if scan[ORIGIN] == own[ORIGIN] else scan)
    return length
