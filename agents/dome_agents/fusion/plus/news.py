"""Each robot's newest report, gathered from the shares and passed on.

A report names its robot and its time, and a robot takes only reports that are newer than the last
from that robot. So however many ways one arrives by, it counts once.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from dome_agents.filtering.arrays import anywhere, some, total
from dome_agents.fusion.plus.trust import OWN, TRUTH
from dome_agents.lanes import NEVER
from dome_agents.sensing.onboard import lifetime
from dome_bus.draws import Floats
from dome_bus.settings.briefing import Briefing
from dome_bus.wire.reports import KIND, NOISE, ORIGIN, TIME, TIME_PARTS, columns, most_reports

MOST_SOURCES = 31
"""Robots whose reports one robot follows at a time. A prime, so that a grid's rows don't clash."""
_GRUDGE = 12
"""A forger that passes on nothing more to check is shunned for this many lifetimes: a minute."""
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
        """The sources with a new report in this step, and those to learn about afresh."""
        self._cells = np.arange(self.reports[0].size).reshape(-1, len(robot))
        self._known_times, self._known_sums = np.full((2, _REMEMBERED * places * len(robot)), -1.0)
        # Uneven weights keep a change of two numbers from cancelling in their sum.
        self._uneven = np.sqrt(np.arange(2.0, len(self._cells) - NOISE + 2))[:, None, None]
        self._caught_at, self._checked_at = np.full((2, places * len(robot)), NEVER)

    def open_step(self) -> None:
        self.fresh, self.strangers = np.zeros((2, *self.fresh.shape), bool)

    def note(self, source: int, report: Floats, step: int) -> None:
        """The robot's own, or the truth."""
        newest = np.maximum(self.reports[source, TIME], step - self._depth - 0.5)
        is_new = (report[KIND] > 0) & (report[TIME] > newest)
        np.copyto(self.reports[source], report, where=is_new)
        self.fresh[source] |= is_new

    def note_sent(self, report: Floats) -> None:
        """Its own, as it went out. That is how it should come back."""
        self._remember(*self._fingerprints(report[None], self._lanes), report[None, KIND] > 0)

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

    def hear(self, shares: Sequence[Floats], heard: Any, step: int) -> tuple[Any, Any]:
        """Each share has the axes (report, column, lane), and is ``heard`` in some lanes.

        Returns each sender's index in a flat array by source and lane, and whether it is believed.
        """
        rows = np.concatenate(shares)
        firsts, share_of, first_hand, rank = _layout(tuple(map(len, shares)))
        origins, times = rows[:, ORIGIN], rows[:, TIME]
        cells = (origins.astype(np.int64) - self._robot) % self._places * len(self._lanes)
        cells += self._lanes
        offered = heard[share_of] & (rows[:, KIND] > 0) & (origins < self._robots)

        # A robot hears its own reports passed on, and its neighbours', so it can check those.
        marks, who, what = self._fingerprints(rows, cells)
        is_checked = offered & ~first_hand & (self._known_times.take(marks) == who)
        senders, sender_of = cells[firsts], cells[firsts[share_of]]
        self._checked_at[sender_of[is_checked]] = step
        if some(forged := is_checked & (self._known_sums.take(marks) != what)):
            # What came through it before may have won the track, and must lose its vote at once.
            is_new = anywhere(forged & self._is_forgiven(sender_of, step))
            self.strangers[OWN + 1 : TRUTH] |= is_new
            self._caught_at[sender_of[forged]] = step
        is_believed = heard & self._is_forgiven(senders, step)

        held_origins, held_times = (self.reports[:, one].take(cells) for one in (ORIGIN, TIME))
        is_free = (origins == held_origins) | (times - held_times > _REMEMBERED)
        is_newer = times > np.maximum(held_times, step - self._depth - 0.5)
        offered &= is_believed[share_of] & is_free & is_newer & (cells >= len(self._lanes))
        self._remember(marks, who, what, offered & first_hand)
        self._take_best(
            rows, cells, np.where(offered, self._youth(times, step) * len(rows) * 2 + rank, -1)
        )
        return senders, is_believed & (self.reports[:, ORIGIN].take(senders) == origins[firsts])

    def _is_forgiven(self, senders: Any, step: int) -> Any:
        """An honest robot may pass on another's forgery, so none is shunned for ever."""
        caught_at = self._caught_at.take(senders)
        has_mended = self._checked_at.take(senders) > caught_at
        return step - caught_at > np.where(has_mended, self._lifetime, self._lifetime * _GRUDGE)

    def _youth(self, times: Floats, step: int) -> Any:
        return ((times - (step - self._depth - 1)) * TIME_PARTS).astype(np.int64)

    def _take_best(self, rows: Floats, cells: Any, merits: Any) -> None:
        """For each source, the row with the most merit. A merit's remainder tells its row."""
        best = np.full(self.fresh.shape, -1)
        np.maximum.at(best.reshape(-1), cells.ravel(), merits.ravel())
        chosen = rows.take((-1 - best)[:, None] % len(rows) * self._cells.size + self._cells)
        is_new = best >= 0
        self.fresh |= is_new
        self.strangers |= is_new & (chosen[:, ORIGIN] != self.reports[:, ORIGIN])
        self.reports = np.where(is_new[:, None], chosen, self.reports)

    def _remember(self, marks: Any, who: Floats, what: Floats, first_hand: Any) -> None:
        marks = marks[first_hand]
        self._known_times[marks], self._known_sums[marks] = who[first_hand], what[first_hand]

    def _fingerprints(self, rows: Floats, cells: Any) -> tuple[Any, Floats, Floats]:
        """Where each report is remembered, one number for who and when, and one for what."""
        marks = rows[:, TIME].astype(np.int64) % _REMEMBERED * len(self._caught_at) + cells
        who = rows[:, TIME] + rows[:, ORIGIN] * (1.0 / (self._robots * TIME_PARTS))
        return marks, who, total(rows[:, NOISE:].swapaxes(0, 1) * self._uneven)


@lru_cache(maxsize=256)
def _layout(sizes: tuple[int, ...]) -> tuple[Any, Any, Any, Any]:
    """For shares end to end: each one's first row; and for each row its share, whether it is the
    sender's own, and its rank among equally new ones: first-hand first, and then in order."""
    firsts, count = np.cumsum([0, *sizes[:-1]]), sum(sizes)
    share_of = np.repeat(np.arange(len(sizes)), sizes)
    first_hand = (np.arange(count) == firsts[share_of])[:, None]
    return firsts, share_of, first_hand, (first_hand + 1) * count - 1 - np.arange(count)[:, None]
