"""Puts samples on this machine's monotonic clock, and reads them off at the times of steps."""

import math
from bisect import bisect_left
from collections.abc import Sequence

from dome_bus.vectors import Pose

_DRIFT = 1e-3
"""How much slower than ours another clock may run. Quartz stays within a tenth of this."""
_KEPT_AT_LEAST = 64
_SHORT_GAP = 0.5


class Offset:
    """From another clock to ours. The quickest message so far tells it best."""

    def __init__(self) -> None:
        self.seconds = math.inf
        self._seen_at = 0.0

    def note(self, stamp: float, arrival: float) -> None:
        self.seconds = min(arrival - stamp, self.seconds + _DRIFT * (arrival - self._seen_at))
        self._seen_at = arrival


class TimeSeries:
    """One quantity's recent samples. No gap longer than ``expiry`` is bridged."""

    def __init__(self, expiry: float) -> None:
        self.expiry = expiry
        self._times: list[float] = []
        self._values: list[Sequence[float]] = []
        self._given = -1

    @property
    def newest(self) -> float:
        return self._times[-1] if self._times else -math.inf

    def add(self, time: float, values: Sequence[float]) -> None:
        """Samples may come out of order. Of two for one moment, the last counts."""
        times = self._times
        place = len(times) if time > self.newest + 1e-3 else bisect_left(times, time - 1e-3)
        if place < len(times) and times[place] <= time + 1e-3:
            self._values[place] = values
            return
        times.insert(place, time)
        self._values.insert(place, values)
        old = _KEPT_AT_LEAST
        if len(times) > 2 * old and times[old] < time - 2 * self.expiry - 2.0:
            del times[:old], self._values[:old]

    def at(self, time: float, reach: float = 0.0) -> list[float] | None:
        """By a straight line between samples, or on from one for at most ``reach`` seconds."""
        times = self._times
        after = bisect_left(times, time)
        if 0 < after < len(times) and self._is_bridged(after):
            return self._along(after - 1, after, time)
        if after and time - times[after - 1] <= reach:
            last = after - 1
            # A base as long as the stride keeps the noise of close samples from being magnified.
            first = bisect_left(times, 2 * times[last] - time) - 1
            if first >= 0 and times[last] - times[first] <= self.expiry:
                return self._along(first, last, time)
            return list(self._values[last])
        if after < len(times) and times[after] - time <= reach:
            return list(self._values[after])
        return None

    def next_step(self, origin: float, dt: float, step: int) -> tuple[int, list[float]] | None:
        """The value at the step nearest the newest sample, up to ``step``. Each comes once."""
        if origin + step * dt - self.newest > self.expiry:
            return None
        nearest = min(round((self.newest - origin) / dt), step)
        values = self.at(origin + nearest * dt, dt) if nearest > self._given else None
        if values is None:
            return None
        self._given = nearest
        return nearest, values

    def _is_bridged(self, after: int) -> bool:
        """A gap is an outage if it is long beside the intervals before it."""
        times, intervals = self._times, min(after - 1, 8)
        usual = (times[after - 1] - times[after - 1 - intervals]) / intervals if intervals else 1.0
        return times[after] - times[after - 1] <= min(self.expiry, max(5 * usual, _SHORT_GAP))

    def _along(self, first: int, second: int, time: float) -> list[float]:
        part = (time - self._times[first]) / (self._times[second] - self._times[first])
        pairs = zip(self._values[first], self._values[second], strict=True)
        return [a + (b - a) * part for a, b in pairs]


class Poses(TimeSeries):
    """A position, then a heading, which is kept free of jumps by a full turn."""

    def add(self, time: float, values: Sequence[float]) -> None:
        *position, heading = values
        if self._values and math.isfinite(heading + (before := self._values[-1][-1])):
            heading = before + math.remainder(heading - before, math.tau)
        super().add(time, (*position, heading))

    def pose_at(self, time: float) -> Pose | None:
        values = self.at(time, self.expiry)
        return Pose.of(values) if values else None
