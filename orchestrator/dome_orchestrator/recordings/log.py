"""What a format's reader hands over. Lengths are in metres, angles in radians, times in seconds."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from dome_bus.draws import Floats
from dome_bus.settings.sensors import BEARING, POSITION, RANGE, RANGE_BEARING
from dome_orchestrator.tracks.track import usual_interval

UNNAMED = ""
"""The subject of a sighting, or of a true path, that names none. It is taken for the target."""
MOST_LISTED = 12


class Sightings(NamedTuple):
    """A row for each. What a row lacks is NaN."""

    time: Floats
    robot: Any
    subject: Any
    """The names of who saw, and of what."""
    position: Floats
    """x, y and z in the world."""
    polar: Floats
    """The range, the bearing and the elevation."""
    noise: Floats
    """Standard deviations: of a length, and of an angle."""
    pose: Floats
    """x, y, z and the heading. Where a reader gives none, they come from the robot's poses."""

    @classmethod
    def of(cls, time: Floats, robot: Any, subject: Any, **given: Floats) -> Sightings:
        count, widths = len(time), {"position": 3, "polar": 3, "noise": 2, "pose": 4}
        names = (np.broadcast_to(np.asarray(one, str), count) for one in (robot, subject))
        numbers = (given.get(name, np.full((count, n), np.nan)) for name, n in widths.items())
        return cls._make([time, *names, *numbers])

    @classmethod
    def joined(cls, parts: Sequence[Sightings]) -> Sightings:
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))

    def take(self, rows: Any) -> Sightings:
        return Sightings(*(column[rows] for column in self))

    @property
    def kind(self) -> Any:
        has_range, has_bearing = np.isfinite(self.polar[:, :2]).T
        kinds = [has_range & has_bearing, has_bearing, has_range]
        return np.select(kinds, [RANGE_BEARING, BEARING, RANGE], POSITION)

    @property
    def place(self) -> Floats:
        """Where each puts its subject. NaN for a range or a bearing alone."""
        reach, bearing, elevation = self.polar.T
        angle, elevation = self.pose[:, 3] + bearing, np.nan_to_num(elevation)
        level = np.cos(elevation)
        way = np.column_stack([np.cos(angle) * level, np.sin(angle) * level, np.sin(elevation)])
        seen = self.pose[:, :3] + way * reach[:, None]
        return np.where(np.isfinite(self.position[:, :1]), self.position, seen)


@dataclass
class Log:
    """All times are on one clock."""

    format: str
    poses: dict[str, Floats]
    """By robot, rows of the time, x, y, z and the heading. One row means that it stands still."""
    sightings: Sightings
    paths: dict[str, Floats] = field(default_factory=dict)
    """True paths, by subject: rows of the time, x, y and z."""
    landmarks: dict[str, Floats] = field(default_factory=dict)
    has_heights: bool = False
    speed: float | None = None
    """The target's usual one, where the format states it."""
    notes: list[str] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    """Counts of rows, by the reason."""


def polar_of(ways: Floats) -> Floats:
    """From rows of forward, left and up."""
    forward, left, up = ways.T
    level = np.hypot(forward, left)
    reach = np.hypot(level, np.nan_to_num(up))
    return np.column_stack([reach, np.arctan2(left, forward), np.arctan2(up, level)])


def sampled(rows: Floats, times: Floats, bridges_all: bool = False) -> Floats:
    """The columns after the time, by straight lines. NaN in a gap, as in a track, and outside."""
    known = rows[:, 0]
    values = np.column_stack([np.interp(times, known, column) for column in rows[:, 1:].T])
    if len(rows) > 1 and not bridges_all:
        usual = usual_interval(known)
        after = np.clip(np.searchsorted(known, times), 1, len(known) - 1)
        nearest = np.minimum(np.abs(times - known[after - 1]), np.abs(times - known[after]))
        is_inside = (known[0] <= times) & (times <= known[-1])
        is_bridged = is_inside & (known[after] - known[after - 1] <= max(5 * usual, 0.5))
        values[~is_bridged & (nearest > min(usual / 2, 0.01))] = np.nan
    return values


def in_natural_order(names: Iterable[str]) -> list[str]:
    """So that robot2 comes before robot10."""
    return sorted(names, key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(20), name))


def listed(names: Iterable[str]) -> str:
    ordered = [name[:40] for name in in_natural_order(names)]
    more = f" and {len(ordered) - MOST_LISTED:,} more" if len(ordered) > MOST_LISTED else ""
    return (", ".join(ordered[:MOST_LISTED]) or "none") + more
