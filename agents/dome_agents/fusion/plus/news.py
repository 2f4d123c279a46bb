"""Each robot's newest report, gathered from the shares and passed on.

A report names its robot and its time, and a robot takes only reports that are newer than the last
from that robot. So however many ways one arrives by, it counts once.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from dome_agents.fusion.plus.course import OWN, TRUTH
from dome_agents.fusion.plus.watchdog import Watchdog
from dome_agents.lanes import NEVER
from dome_bus.draws import Floats
from dome_bus.settings.briefing import Briefing
from dome_bus.wire.reports import KIND, ORIGIN, TIME, TIME_PARTS, columns, most_reports

MOST_SOURCES = 31
"""Robots whose reports one robot follows at a time. A prime, so that a grid's rows don't clash."""
_HELD = 16
"""Steps for which a silent robot keeps its place from another."""


class News:
    """The sources are the robot itself, the others by their distance in number, and the truth."""

    def __init__(self, briefing: Briefing, robot: Any, places: int, depth: int) -> None:
        self._robot, self._robots, self._places = robot, briefing.robots, places
        self._depth = depth
        self._room = most_reports(briefing.dimensions)
        self._lanes = np.arange(len(robot))
        self.reports = np.zeros((places + 1, columns(briefing.dimensions), len(robot)))
        self.reports[:, ORIGIN], self.reports[:, TIME] = -1, NEVER
        self.reports[OWN, ORIGIN] = robot
        self.fresh, self.strangers = np.zeros((2, places + 1, len(robot)), bool)
        """The sources with a new report in this step, and those to learn about afresh."""
        self._cells = np.arange(self.reports[0].size).reshape(-1, len(robot))
        self._watchdog = Watchdog(briefing, places * len(robot))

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
        prints = self._watchdog.fingerprints(report[None], self._lanes)
        self._watchdog.remember(prints, report[None, KIND] > 0)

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

        Returns each sender's cell, its index in a flat array by source and lane, and whether it is
        believed.
        """
        rows = np.concatenate(shares)
        firsts, share_of, first_hand, rank = _layout(tuple(map(len, shares)))
        origins, times = rows[:, ORIGIN], rows[:, TIME]
        cells = (origins.astype(np.int64) - self._robot) % self._places * len(self._lanes)
        cells += self._lanes
        senders, prints = cells[firsts], self._watchdog.fingerprints(rows, cells)
        offered = heard[share_of] & (rows[:, KIND] > 0) & (origins < self._robots)

        # What came through a forger may have won the track, and must lose its vote at once.
        has_caught = self._watchdog.check(prints, senders[share_of], offered & ~first_hand, step)
        self.strangers[OWN + 1 : TRUTH] |= has_caught
        is_believed = heard & self._watchdog.is_forgiven(senders, step)
        # One that never lets itself be checked speaks only for itself to a robot that sees.
        sees = self.reports[OWN, TIME] >= step - self._depth // 5
        may_relay = ~(sees & self._watchdog.is_evasive(senders, heard & self.fresh[OWN]))
        offered &= is_believed[share_of] & (first_hand | may_relay[share_of])

        held_origins, held_times = (self.reports[:, one].take(cells) for one in (ORIGIN, TIME))
        is_free = (origins == held_origins) | (times - held_times > _HELD)
        is_newer = times > np.maximum(held_times, step - self._depth - 0.5)
        offered &= is_free & is_newer & (cells >= len(self._lanes))
        self._watchdog.remember(prints, offered & first_hand)
        youth = ((times - (step - self._depth - 1)) * TIME_PARTS).astype(np.int64)
        self._take_best(rows, cells, np.where(offered, youth * len(rows) * 2 + rank, -1))
        return senders, is_believed & (self.reports[:, ORIGIN].take(senders) == origins[firsts])

    def _take_best(self, rows: Floats, cells: Any, merits: Any) -> None:
        """For each source, the row with the most merit. A merit's remainder tells its row."""
        best = np.full(self.fresh.shape, -1)
        np.maximum.at(best.reshape(-1), cells.ravel(), merits.ravel())
        chosen = rows.take((-1 - best)[:, None] % len(rows) * self._cells.size + self._cells)
        is_new = best >= 0
        self.fresh |= is_new
        self.strangers |= is_new & (chosen[:, ORIGIN] != self.reports[:, ORIGIN])
        self.reports = np.where(is_new[:, None], chosen, self.reports)


@lru_cache(maxsize=256)
def _layout(sizes: tuple[int, ...]) -> tuple[Any, Any, Any, Any]:
    """For shares end to end: each one's first row; and for each row its share, whether it is the
    sender's own, and its rank among equally new ones: first-hand first, and then in order."""
    firsts, count = np.cumsum([0, *sizes[:-1]]), sum(sizes)
    share_of = np.repeat(np.arange(len(sizes)), sizes)
    first_hand = (np.arange(count) == firsts[share_of])[:, None]
    return firsts, share_of, first_hand, (first_hand + 1) * count - 1 - np.arange(count)[:, None]
