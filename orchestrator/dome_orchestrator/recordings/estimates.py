"""What a data sheet would say of each sensor, and the target's speed, from the sightings alone.

No true path is used, so nothing that the robots are told depends on the truth.
"""

from collections import Counter
from typing import Any

import numpy as np

from dome_agents.lanes import wrapped
from dome_bus.draws import Floats
from dome_bus.settings.sensors import POSITION
from dome_orchestrator.recordings.log import Sightings
from dome_orchestrator.tracks.track import spread

_FEWEST = 10
"""Samples for an estimate."""
_GAUSSIAN_MEDIAN = 0.6745
_TOGETHER = 0.5
"""Seconds within which two robots' sightings are compared."""
_MOST_PAIRS = 2000
_TRIED = np.concatenate([[0.0], np.geomspace(1e-3, 0.3, 24)])
"""Errors of a range as a part of it, and of an angle."""
_MEDIAN_OF = 7
_WILD, _NOTABLE = 0.3, 0.02
"""The part of the usual range by which a wild sighting is off, and the least share that counts."""
_TAILS = 4.0
"""The degrees of freedom of Student's distribution."""


def one_a_scan(seen: Sightings) -> Sightings:
    """By robot, subject and time. Of several in a scan, the one nearest to any in the last."""
    seen = seen.take(np.lexsort([seen.time, seen.subject, seen.robot]))
    is_first = ~_follows(seen) | (np.diff(seen.time, prepend=np.nan) != 0)
    if is_first.all():
        return seen
    from scipy.spatial import KDTree

    scans = np.cumsum(is_first)
    places = np.nan_to_num(np.where(np.isfinite(seen.place), seen.place, seen.polar))
    apart = 4 * np.ptp(places) + 1.0
    tree = KDTree(np.column_stack([places, scans * apart]))
    distances, _ = tree.query(np.column_stack([places, (scans - 1) * apart]))
    return seen.take(np.lexsort([distances, scans])[is_first])


def jitter(seen: Sightings) -> dict[str, float]:
    """Of ``one_a_scan``: how far each lies off the line between its neighbours, as noise."""
    before, after = np.diff(seen.time)[:-1], np.diff(seen.time)[1:]
    counts = _follows(seen)[1:-1] & _follows(seen)[2:]
    if counts.sum() < _FEWEST:
        return {}
    counts &= before + after <= 1.5 * np.median((before + after)[counts])
    part = (before / (before + after))[counts]
    lengths = np.where(seen.kind == POSITION, seen.position[:, 0], seen.polar[:, 0])
    changes = np.diff(lengths), wrapped(np.diff(seen.polar[:, 1] + seen.pose[:, 3]))
    found = {}
    for name, change in zip(("noise", "angle_noise"), changes, strict=True):
        off = change[:-1][counts] * (1 - part) - change[1:][counts] * part
        off = np.abs(off / np.sqrt(1 + part**2 + (1 - part) ** 2))
        if np.isfinite(off).sum() >= _FEWEST:
            found[name] = float(np.nanmedian(off) / _GAUSSIAN_MEDIAN)
    return found


def speed_of(seen: Sightings, noise: float) -> float | None:
    """Of ``one_a_scan`` of one subject: its median speed, over a time that outgrows the noise."""
    seen = seen.take(np.isfinite(seen.place[:, 0]))
    places, robots = _steadied(seen, seen.place), np.unique(seen.robot, return_inverse=True)[1]
    clock = seen.time + robots * (4 * seen.time.max(initial=0.0) + 1000.0)
    speed, starts = None, spread(len(clock))
    for lag in 2.0 ** np.arange(7):
        ends = np.minimum(np.searchsorted(clock, clock[starts] + lag), len(clock) - 1)
        took = clock[ends] - clock[starts]
        counts = (lag <= took) & (took <= 2 * lag + 1)
        if counts.sum() < _FEWEST:
            continue
        speeds = np.linalg.norm(places[ends] - places[starts], axis=1)[counts] / took[counts]
        # The median says little about a target that is parked most of the time.
        moving = np.median(speeds[speeds >= 0.1 * np.quantile(speeds, 0.9)])
        speed = float(moving if np.median(speeds) < 0.2 * moving else np.median(speeds))
        if speed * lag > 5 * noise:
            break
    return speed or None


def disagreement(seen: Sightings, jitters: Floats, speed: float) -> tuple[float, float]:
    """The ``noise_growth`` and ``angle_noise`` that best explain how far two robots' places part.

    A real sensor's errors persist, so they show here and not in its jitter. ``jitters`` has those
    of a length and of an angle, for each sighting.
    """
    order = np.lexsort([seen.time, seen.subject])
    order = order[np.isfinite(seen.place[order, 0] + seen.pose[order, 0])]
    first, second = order[:-1], order[1:]
    counts = (seen.subject[first] == seen.subject[second]) & (
        seen.robot[first] != seen.robot[second]
    )
    counts &= seen.time[second] - seen.time[first] <= _TOGETHER
    if counts.sum() < _FEWEST:
        return 0.0, 0.0
    pairs = np.flatnonzero(counts)[:: counts.sum() // _MOST_PAIRS + 1]
    first, second, places = first[pairs], second[pairs], seen.place[:, :2]
    growth, angle = _TRIED[:, None, None], _TRIED[None, :, None]
    xx = yy = (speed * (seen.time[second] - seen.time[first])) ** 2 / 2 + (1e-6 * speed) ** 2
    xy: Any = 0.0
    for rows in first, second:
        x, y = (places[rows] - seen.pose[rows, :2]).T
        reach, direction = np.hypot(x, y), np.arctan2(y, x)
        along = (jitters[rows, 0] + growth * reach) ** 2
        across = (np.maximum(angle, jitters[rows, 1]) * reach) ** 2
        across = np.where(seen.kind[rows] == POSITION, along, across)
        cos, sin = np.cos(direction), np.sin(direction)
        xx, yy = xx + along * cos**2 + across * sin**2, yy + along * sin**2 + across * cos**2
        xy = xy + (along - across) * cos * sin
    (x, y), determinant = (places[second] - places[first]).T, xx * yy - xy**2
    distance = (yy * x**2 - 2 * xy * x * y + xx * y**2) / determinant
    cost = np.nansum(np.log(determinant) + (_TAILS + 2) * np.log1p(distance / _TAILS), axis=2)
    best = np.unravel_index(cost.argmin(), cost.shape)
    return float(_TRIED[best[0]]), float(_TRIED[best[1]])


def limits(seen: Sightings) -> dict[str, Any]:
    """The kind, the range and the field of view of one robot's sensor, as far as it was used."""
    found: dict[str, Any] = {"kind": Counter(seen.kind.tolist()).most_common(1)[0][0]}
    seen = seen.take(np.lexsort([seen.time, seen.subject]))
    read = np.column_stack([_ranges(seen), 2 * np.abs(wrapped(seen.polar[:, 1]))])
    for name, sizes in zip(("range", "field_of_view"), _steadied(seen, read).T, strict=True):
        if (sizes > 0).any():
            found[name] = float(np.nanquantile(sizes, 0.98))
    return found


def wild_share(seen: Sightings, speed: float) -> float:
    """Of ``one_a_scan``: the part that is far from those just before and after, if it matters."""
    places, window = seen.place, _windows(seen)
    spans = seen.time[window[:, -1]] - seen.time[window[:, 0]]
    counts = np.isfinite(places[:, 0]) & (spans > 0)
    if counts.sum() < _FEWEST:
        return 0.0
    counts &= spans <= 1.5 * np.median(spans[counts])
    off = np.linalg.norm(places - _steadied(seen, places), axis=1)
    allowed = _WILD * np.nanmedian(np.append(_ranges(seen), 0.0)) + speed * spans
    share = round(float((off > allowed)[counts].mean()), 2)
    return share if share >= _NOTABLE else 0.0


def _ranges(seen: Sightings) -> Floats:
    of_positions = np.linalg.norm(seen.position - seen.pose[:, :3], axis=1)
    return np.asarray(np.fmax(seen.polar[:, 0], of_positions))


def _steadied(seen: Sightings, values: Floats) -> Floats:
    """A running median, which takes out wild sightings and leaves a steady motion as it is."""
    return np.asarray(np.median(values[_windows(seen)], axis=1))


def _windows(seen: Sightings) -> Any:
    """For each row, those about it in its series. Near an end, they are mirrored."""
    is_first = ~_follows(seen)
    starts, series = np.flatnonzero(is_first), np.cumsum(is_first) - 1
    first, last = starts[series, None], np.append(starts[1:], len(series))[series, None] - 1
    rows = np.arange(len(series))[:, None] + np.arange(_MEDIAN_OF) - _MEDIAN_OF // 2
    mirrored = np.where(rows < first, 2 * first - rows, np.minimum(rows, 2 * last - rows))
    return np.clip(mirrored, first, last)


def _follows(seen: Sightings) -> Any:
    """Whether each row has the robot and the subject of the one before."""
    is_same = (seen.robot[1:] == seen.robot[:-1]) & (seen.subject[1:] == seen.subject[:-1])
    return np.concatenate([[False], is_same])[: len(seen.time)]
