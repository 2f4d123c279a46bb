"""A clean track, and its figures."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dome_bus.draws import Floats
from dome_bus.errors import BadInput

MAX_STEPS = 10_000_000
SAMPLE = 20_000
"""A median over a longer track is taken from about this many samples, spread over all of it."""


def spread(count: int) -> NDArray[np.intp]:
    """Indices for a median. They are unevenly spaced, so that no rhythm in a log lines up."""
    if count <= SAMPLE:
        return np.arange(count)
    golden_ratio, evenly = (5**0.5 - 1) / 2, np.arange(SAMPLE)
    jitter = evenly * golden_ratio % 1
    return ((evenly + jitter) * (count / SAMPLE)).astype(np.intp)


def usual_interval(times: Floats) -> float:
    starts = spread(len(times) - 1)
    return float(np.median(times[starts + 1] - times[starts]))


@dataclass(frozen=True, eq=False)
class Track:
    source: str
    times: Floats
    """Seconds from the first point, strictly rising."""
    positions: Floats
    """Metres, with shape (points, 2 or 3) and z up."""
    max_gap: float
    """No motion is assumed between points that are further apart than this many seconds."""
    taken: dict[str, str] = field(default_factory=dict)
    """The format, columns, units and frame that were read."""
    skipped: dict[str, int] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    """What was assumed or passed over, each with the option that changes it."""

    @property
    def points(self) -> int:
        return len(self.times)

    @property
    def dimensions(self) -> int:
        return int(self.positions.shape[1])

    @property
    def duration(self) -> float:
        return float(self.times[-1])

    @cached_property
    def rate(self) -> float:
        """Points a second, from the median interval."""
        return 1 / usual_interval(self.times)

    @cached_property
    def median_speed(self) -> float:
        """Metres a second, over about a second or, on slower tracks, over one sample."""
        return float(np.median(self._speeds))

    @cached_property
    def moving_speed(self) -> float:
        """The median speed while under way, for a target that is parked most of the time."""
        speeds = self._speeds
        return float(np.median(speeds[speeds >= 0.1 * np.quantile(speeds, 0.98)]))

    @property
    def usual_speed(self) -> float:
        """The median says little about a target that is parked most of the time."""
        is_parked = self.median_speed < 0.2 * self.moving_speed
        return self.moving_speed if is_parked else self.median_speed

    @cached_property
    def _speeds(self) -> Floats:
        lag = min(max(1, round(self.rate)), self.points - 1)
        starts = spread(self.points - lag)
        distances = np.linalg.norm(self.positions[starts + lag] - self.positions[starts], axis=1)
        return np.asarray(distances / (self.times[starts + lag] - self.times[starts]))

    @cached_property
    def gaps(self) -> Floats:
        """The start and end of each gap longer than ``max_gap``, with shape (gaps, 2)."""
        before = np.flatnonzero(np.diff(self.times) > self.max_gap * (1 + 1e-6))
        return np.column_stack([self.times[before], self.times[before + 1]])

    def resample(self, dt: float, start: float = 0.0) -> Floats:
        """The position every ``dt`` seconds from ``start``, by straight lines. In a gap, NaN."""
        # Stamps jitter, and floats round: a step this near to a point counts as on it.
        slack = min(1e-3 * dt, 1e-4)
        if not self.duration / dt < MAX_STEPS:
            raise BadInput(
                f"{self.source}: {self.duration:.6g} s at dt = {dt:g} s is more than {MAX_STEPS:,} "
                "steps. Raise dt, cut the track, or check its time unit with `dome track`."
            )
        grid = np.arange(np.floor((self.duration + slack - start) / dt) + 1) * dt + start
        path = np.column_stack([np.interp(grid, self.times, axis) for axis in self.positions.T])
        for first, end in np.searchsorted(grid, self.gaps + np.array([slack, -slack])):
            path[first:end] = np.nan
        return path

    def summary(self) -> dict[str, Any]:
        lengths = self.gaps[:, 1] - self.gaps[:, 0]
        return {
            "file": self.source,
            "points": self.points,
            "dimensions": self.dimensions,
            "duration": self.duration,
            "rate": self.rate,
            "median_speed": self.median_speed,
            "taken": self.taken,
            "skipped": self.skipped,
            "gaps": {
                "count": len(lengths),
                "seconds": float(lengths.sum()),
                "longest": float(lengths.max(initial=0)),
                "max_gap": self.max_gap,
            },
            "notes": list(self.notes),
        }
