"""Passes scans on, lets each one count once, and catches a neighbour that changes them.

Nothing is signed. But a neighbour repeats scans that this robot has at first hand, and what else
it passes on is believed only if it repeats one of those truly. Changing the robot's own is proof of
a lie. Another's is not, as that robot may have told each neighbour something else.
"""

import numpy as np

from dome_agents.search.tracks.trust import convict
from dome_bus.draws import Floats
from dome_bus.draws.compiled import Ints, Records, inlined, kernel
from dome_bus.wire.news import (
    DISOWNED,
    FIRST_SCAN,
    MOST_NUMBERS,
    ORIGIN,
    SCANS_STOP,
    STEP,
    scan_at,
)

OLDEST = 32
"""Steps. An older scan is dropped, and what it showed comes with its tracks."""
_REPEATS = 3
"""The shares in which a scan is passed on."""
_ENTRY = np.dtype([("step", np.int32), ("is_first_hand", np.int32), ("digest", float)])


class Relay:
    def __init__(self, robot: int, robots: int) -> None:
        self._robot = robot
        self._log = np.zeros((robots, OLDEST), _ENTRY)
        self._log["step"] = -1
        self._waiting = np.zeros((_REPEATS, MOST_NUMBERS))
        self._lengths = np.zeros(_REPEATS, np.int64)
        self._turn = 0

    def sift(
        self, step: int, team: Records, shares: Floats, stops: Ints
    ) -> tuple[Floats, Floats, Ints]:
        """The scans not had before, late and of this step; and which shares may be believed.

        Share k ends at ``stops[k]``.
        """
        late, timely = np.empty((2, len(shares)))
        is_believed, self._turn = np.zeros(len(stops), np.int64), self._turn + 1
        row = self._turn % _REPEATS
        lates, timelies = _sift(
            self._log, self._robot, step, team, shares, stops, is_believed, late, timely
        )
        late, timely = late[:lates], timely[:timelies]
        self._lengths[row] = _keep(team, timely, late, self._waiting[row])
        return late, timely, is_believed

    def fill(self, share: Floats, start: int, stop: int) -> int:
        """Add the newest scans that fit between these places. Returns where they end."""
        return _fill(self._waiting, self._lengths, self._turn, share[:stop], start)


@inlined
def append(numbers: Floats, length: int, scan: Floats) -> int:
    """If it fits. Returns the new length."""
    if length + len(scan) > len(numbers):
        return length
    for index in range(len(scan)):
        numbers[length + index] = scan[index]
    return length + len(scan)


@inlined
def _digest(scan: Floats) -> float:
    total = 0.0
    for index in range(DISOWNED + 1, len(scan)):
        total += scan[index] * (index + 0.618)
    return total


@inlined
def _is_usable(log: Records, step: int, scan: Floats) -> bool:
    return bool(scan[ORIGIN] < len(log) and scan[STEP] > step - OLDEST)


@inlined
def _note(log: Records, scan: Floats, is_first_hand: bool) -> bool:
    """Returns whether the scan is new."""
    made = int(scan[STEP])
    entry = log[int(scan[ORIGIN]), made % OLDEST]
    is_new = entry.step != made
    if is_new or is_first_hand:
        entry.step, entry.is_first_hand, entry.digest = made, is_first_hand, _digest(scan)
    return bool(is_new)


@inlined
def _repeats_truly(log: Records, robot: int, step: int, team: Records, share: Floats) -> bool:
    sender = int(share[FIRST_SCAN + ORIGIN])
    start, is_proven = FIRST_SCAN, False
    while start < share[SCANS_STOP]:
        scan = scan_at(share, start)
        start += len(scan)
        if _is_usable(log, step, scan) and scan[ORIGIN] != sender:
            entry = log[int(scan[ORIGIN]), int(scan[STEP]) % OLDEST]
            if entry.step == scan[STEP] and entry.is_first_hand:
                if entry.digest == _digest(scan):
                    is_proven = True
                elif scan[ORIGIN] == robot:
                    convict(team, sender)
                    return False
    return is_proven


@kernel
def _sift(
    log: Records,
    robot: int,
    step: int,
    team: Records,
    shares: Floats,
    stops: Ints,
    is_believed: Ints,
    late: Floats,
    timely: Floats,
) -> tuple[int, int]:
    """First each sender's newest scan, and then the others that it has."""
    lates = timelies = 0
    for is_first_pass in (True, False):
        for k in range(len(stops)):
            share = shares[stops[k - 1] if k else 0 : stops[k]]
            sender, start = int(share[FIRST_SCAN + ORIGIN]), FIRST_SCAN
            if not is_first_pass:
                is_believed[k] = (
                    _repeats_truly(log, robot, step, team, share) and team[sender].has_say
                )
            while start < (FIRST_SCAN + 1 if is_first_pass else share[SCANS_STOP]):
                scan = scan_at(share, start)
                start += len(scan)
                is_first_hand = scan[ORIGIN] == sender
                is_vouched_for = is_first_hand or (is_believed[k] and not scan[DISOWNED])
                if not (is_vouched_for and _is_usable(log, step, scan)):
                    continue
                if not _note(log, scan, is_first_hand):
                    continue
                if scan[STEP] == step:
                    timelies = append(timely, timelies, scan)
                else:
                    lates = append(late, lates, scan)
    return lates, timelies


@kernel
def _keep(team: Records, timely: Floats, late: Floats, waiting: Floats) -> int:
    """A robot without a say has its scans repeated too, or it could believe nobody."""
    length = 0
    for scans in (timely, late):
        start = 0
        while start < len(scans):
            scan = scan_at(scans, start)
            start += len(scan)
            scan[DISOWNED] = not team[int(scan[ORIGIN])].has_say
            length = append(waiting, length, scan)
    return length


@kernel
def _fill(waiting: Floats, lengths: Ints, turn: int, share: Floats, length: int) -> int:
    for age in range(_REPEATS):
        row, start = (turn - age) % _REPEATS, 0
        while start < lengths[row]:
            scan = scan_at(waiting[row], start)
            start += len(scan)
            length = append(share, length, scan)
    return length
