"""A robot hears its own reports passed on, and its neighbours', so it can catch a forger."""

from typing import Any, NamedTuple

import numpy as np

from dome_agents.filtering.arrays import anywhere, some, total
from dome_agents.lanes import NEVER
from dome_agents.sensing.onboard import lifetime
from dome_bus.draws import Floats
from dome_bus.settings.briefing import Briefing
from dome_bus.wire.reports import NOISE, ORIGIN, TIME, TIME_PARTS, columns

_REMEMBERED = 16
"""Steps for which a first-hand report can be held against a copy."""
_GRUDGE = 12
"""A forger that passes on nothing more to check is shunned for this many lifetimes: a minute."""


class Fingerprints(NamedTuple):
    place: Any
    """Where each report is remembered."""
    who_and_when: Floats
    what: Floats


class Watchdog:
    """A robot is known by its cell: its index in a flat array by source and lane."""

    def __init__(self, briefing: Briefing, cells: int) -> None:
        self._cells, self._robots, self._lifetime = cells, briefing.robots, lifetime(briefing.dt)
        self._who_and_when, self._what = np.full((2, _REMEMBERED * cells), -1.0)
        self._caught_at, self._checked_at = np.full((2, cells), NEVER)
        self._unanswered = np.zeros(cells, np.int64)
        # Uneven weights keep a change of two numbers from cancelling in their sum.
        self._uneven = np.sqrt(np.arange(2.0, columns(briefing.dimensions) - NOISE + 2))[
            :, None, None
        ]

    def fingerprints(self, rows: Floats, cells: Any) -> Fingerprints:
        place = rows[:, TIME].astype(np.int64) % _REMEMBERED * self._cells + cells
        who_and_when = rows[:, TIME] + rows[:, ORIGIN] * (1.0 / (self._robots * TIME_PARTS))
        return Fingerprints(
            place, who_and_when, total(rows[:, NOISE:].swapaxes(0, 1) * self._uneven)
        )

    def remember(self, prints: Fingerprints, first_hand: Any) -> None:
        place = prints.place[first_hand]
        self._who_and_when[place] = prints.who_and_when[first_hand]
        self._what[place] = prints.what[first_hand]

    def check(self, prints: Fingerprints, senders: Any, relayed: Any, step: int) -> Any:
        """Returns the lanes that have just caught a sender which they had believed."""
        is_known = relayed & (self._who_and_when.take(prints.place) == prints.who_and_when)
        checked = senders[is_known]
        self._checked_at[checked], self._unanswered[checked] = step, 0
        if not some(forged := is_known & (self._what.take(prints.place) != prints.what)):
            return False
        is_new = anywhere(forged & self.is_forgiven(senders, step))
        self._caught_at[senders[forged]] = step
        return is_new

    def is_forgiven(self, senders: Any, step: int) -> Any:
        """An honest robot may pass on another's forgery, so none is shunned for ever."""
        caught_at = self._caught_at.take(senders)
        has_mended = self._checked_at.take(senders) > caught_at
        return step - caught_at > np.where(has_mended, self._lifetime, self._lifetime * _GRUDGE)

    def is_evasive(self, senders: Any, was_told: Any) -> Any:
        """Whether each has passed on nothing to check, though it ``was_told`` many reports."""
        self._unanswered[senders[was_told]] += 1
        return self._unanswered.take(senders) > _REMEMBERED
