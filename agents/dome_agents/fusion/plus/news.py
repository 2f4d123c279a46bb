"""Each robot's newest report, gathered from the shares and passed on.

A report names its robot and its time, and a robot takes only reports that are newer than the last
from that robot. So however many ways one arrives by, it counts once.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dome_agents.filtering.arrays import some, total
from dome_agents.fusion.plus.trust import OWN, TRUTH
from dome_agents.lanes import NEVER
from dome_agents.sensing.onboard import lifetime
from dome_bus.draws import Floats
from dome_bus.settings.briefing import Briefing
from dome_bus.wire.reports import KIND, NOISE, ORIGIN, TIME, TIME_PARTS, columns, most_reports

MOST_SOURCES = 31
"""Robots whose reports one robot follows at a time. A prime, so that a grid's rows don't clash."""
_REMEMBERED = 16
"""Steps for which a first-hand report can be held against a copy."""


class News:
    """The sources are the robot itself, the others by their distance in number, and the truth."""

    def __init__(self, briefing: Briefing, robot: Any, places: int, depth: int) -> None:
        self._robot, self._robots, self._places = robot, briefing.robots, places
        self._depth, self._lifetime = depth, lifetime(briefing.dt)
        self._room = most_reports(briefing.dimensions)
        self._lanes = np.arange(len(robot))
        self.reports = np.zeros((places + 1, columns(briefing.dimensions), len(robot)))
        self.reports[:, ORIGIN], self.reports[:, TIME] = -1, NEVER
        self.reports[OWN, ORIGIN] = robot
        self.fresh, self.strangers = np.zeros((2, places + 1, len(robot)), bool)
        """The sources with a new report in this step, and those that are another robot now."""
        self._cells = np.arange(self.reports[0].size).reshape(-1, len(robot))
        self._known_times, self._known_sums = np.full((2, _REMEMBERED * places * len(robot)), -1.0)
        self._caught_at = np.full(places * len(robot), NEVER)

    def open_step(self) -> None:
        self.fresh, self.strangers = np.zeros((2, *self.fresh.shape), bool)

    def place_of(self, origins: Floats) -> Any:
        return (origins.astype(np.int64) - self._robot) % self._places

    def note(self, source: int, report: Floats, step: int) -> None:
        """The robot's own, or the truth."""
        is_new = self._is_news(report, self.reports[source, TIME], step)
        self.reports[source] = np.where(is_new, report, self.reports[source])
        self.fresh[source] |= is_new
        if source != TRUTH:
            self._remember(report[None], self._lanes[None], is_new[None])

    def to_share(self, step: int) -> Floats:
        """Its own report, and then the others'. If they don't all fit, the newest."""
        rows = self.reports[:TRUTH]
        if self._places > self._room:
            order = np.argsort(-rows[1:, TIME], axis=0, kind="stable")[: self._room - 1] + 1
            order = np.concatenate([order[:1] * OWN, order])
            rows = rows.take(order[:, None] * self._cells.size + self._cells)
        else:
            rows = rows.copy()
        rows[:, KIND] *= step - rows[:, TIME] < self._depth
        return rows

    def hear(self, shares: Sequence[Floats], heard: Sequence[Any], step: int) -> None:
        """Each share has the axes (report, column, lane), and is ``heard`` in some lanes."""
        sizes = [len(share) for share in shares]
        firsts, rows = np.cumsum([0, *sizes[:-1]]), np.concatenate(shares)
        share_of = np.repeat(np.arange(len(shares)), sizes)
        first_hand = (np.arange(len(rows)) == firsts[share_of])[:, None]
        origins, times = rows[:, ORIGIN], rows[:, TIME]
        places = self.place_of(origins)
        cells = places * len(self._lanes) + self._lanes
        offered = np.array(heard)[share_of] & (rows[:, KIND] > 0) & (origins < self._robots)

        senders = cells[firsts[share_of]]
        if some(forged := offered & ~first_hand & self._is_forged(rows, cells)):
            self._caught_at[senders[forged]] = step
        offered &= step - self._caught_at.take(senders) > self._lifetime

        held_origins, held_times = (self.reports[:, one].take(cells) for one in (ORIGIN, TIME))
        is_free = (origins == held_origins) | (times - held_times > _REMEMBERED)
        offered &= is_free & (places != OWN) & self._is_news(rows.swapaxes(0, 1), held_times, step)
        self._remember(rows, cells, offered & first_hand)

        # For each place the newest; of those, one from its own robot; and of those, the first.
        youth = ((times - step + self._depth) * TIME_PARTS).astype(np.int64)
        merit = (youth * 2 + first_hand + 1) * len(rows) - 1 - np.arange(len(rows))[:, None]
        best = np.full(self.fresh.size, -1)
        np.maximum.at(best, cells.ravel(), np.where(offered, merit, -1).ravel())
        best = best.reshape(self.fresh.shape)
        chosen = rows.take((-1 - best)[:, None] % len(rows) * self._cells.size + self._cells)
        is_new = best >= 0
        self.fresh |= is_new
        self.strangers |= is_new & (chosen[:, ORIGIN] != self.reports[:, ORIGIN])
        self.reports = np.where(is_new[:, None], chosen, self.reports)

    def is_believed(self, origins: Floats, step: int) -> Any:
        """False for a neighbour that has lately passed on a report which it had changed."""
        cells = self.place_of(origins) * len(self._lanes) + self._lanes
        return step - self._caught_at.take(cells) > self._lifetime

    def _is_news(self, report: Floats, newest: Floats, step: int) -> Any:
        return (report[KIND] > 0) & (report[TIME] > np.maximum(newest, step - self._depth - 0.5))

    def _remember(self, rows: Floats, cells: Any, first_hand: Any) -> None:
        marks = self._marks(rows, cells)[first_hand]
        self._known_times[marks], self._known_sums[marks] = (
            one[first_hand] for one in self._fingerprints(rows)
        )

    def _is_forged(self, rows: Floats, cells: Any) -> Any:
        """A robot hears its own reports passed on, and its neighbours', so it can check those."""
        marks, (times, sums) = self._marks(rows, cells), self._fingerprints(rows)
        return (self._known_times.take(marks) == times) & (self._known_sums.take(marks) != sums)

    def _marks(self, rows: Floats, cells: Any) -> Any:
        return rows[:, TIME].astype(np.int64) % _REMEMBERED * len(self._caught_at) + cells

    def _fingerprints(self, rows: Floats) -> tuple[Floats, Floats]:
        """One number for who and when, and one for what. Uneven weights keep it from cancelling."""
        what = rows[:, NOISE:].swapaxes(0, 1)
        weights = np.sqrt(np.arange(2.0, len(what) + 2))[:, None, None]
        who = rows[:, ORIGIN] / (self._robots * TIME_PARTS)
        return rows[:, TIME] + who, total(what * weights)
