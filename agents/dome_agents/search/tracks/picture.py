"""All that a robot believes of the targets and of its teammates, in memory of a fixed size."""

import math

import numpy as np

from dome_agents.search.tracks import catch_up, table, trust
from dome_agents.search.tracks.table import CAPACITY, has_left, spread_of
from dome_agents.search.tracks.undetected import Undetected
from dome_agents.search.tracks.update import update, workspace
from dome_bus.draws import Floats
from dome_bus.draws.compiled import Ints, Record, Records, clamped, inlined, kernel
from dome_bus.settings.search import Search

_MOST_BUCKETS = 128
"""Along a side."""
_LONG_SILENCE = 6
"""Times ``forget_after``. Until then a silent robot may only be out of range, and still at work."""
_LEAST_DENSITY = 0.02
"""Of that on unseen ground. With less, a target that was missed would take long to find."""
_LEAST_IF_WANDERING = 0.1
"""In its place. Such targets may turn up in full view."""
_LEAST_WANDER = 0.005
"""Of the top speed."""
_LEAVING = 3.0
"""Targets that change course also stop being there: at this times the rate at which they do."""
_ABOUT_TO_BE_LOST = 3.0
"""What a look at such a track is worth, beside finding a new target."""
_KEPT_UNTIL = 2.0
"""Times the deviation at which a track is no longer reported. Until then it may be found again."""


class Picture:
    """Each step is ``predict``, any number of ``update`` and ``catch_up``, and ``conclude``.

    Lengths are in metres from the region's corner.
    """

    def __init__(self, search: Search, dt: float, horizon: int, robots: int) -> None:
        self.undetected = Undetected(search, dt)
        self.team = trust.new_team(robots)
        self.tracks = np.zeros(CAPACITY + 1, table.TRACK)
        self._state = _first_state(search, dt, horizon, self.undetected.prior)
        buckets = math.ceil(search.side / self._state["bucket"][0])
        self._buckets = np.full((buckets, buckets), table.NOBODY)
        self._table = self._state, self.tracks, self._buckets
        self._workspace = workspace()
        self._rows = np.empty((CAPACITY, len(table.COLUMNS)))
        self._map = np.empty_like(self.undetected.weights)
        self._silence = search.forget_after / dt

    def predict(self, step: int) -> None:
        table.predict(*self._table, step)

    def update(self, scans: Floats) -> None:
        update(*self._table, self.team, self.undetected.weights, scans, *self._workspace)
        self.undetected.update(scans, self.team)

    def settle_trust(self) -> None:
        trust.settle(self._state, self.tracks, self.team)

    def conclude(self, step: int) -> None:
        """The density moves on now, so that a share has it as teammates will compare it."""
        self.settle_trust()
        if self.undetected.is_due(step + 1):
            at_work = np.count_nonzero(self.team["heard"] >= step - _LONG_SILENCE * self._silence)
            self.undetected.predict(step + 1, int(at_work))

    def catch_up(self, robot: int, shares: Floats, stops: Ints, is_believed: Ints) -> None:
        ground = self.undetected.weights, self.undetected.block, self.undetected.settled
        catch_up.catch_up(*self._table, self.team, *ground, robot, shares, stops, is_believed)

    def offer(self, share: Floats) -> Floats:
        """The share, whose scans are in place, with some tracks and a tile after them."""
        ground = self.undetected.weights, self.undetected.block, len(self.undetected.settled)
        return share[: catch_up.offer(self._state, self.tracks, *ground, share)]

    def report(self) -> Floats:
        """The likely tracks, with ``table.COLUMNS``. The next report overwrites them."""
        return self._rows[: table.report(self._state, self.tracks, self._rows)]

    def distrusted(self) -> Ints:
        """The robots that have no say."""
        return np.flatnonzero(self.team["has_say"] == 0)

    def positions(self) -> Floats:
        """Each robot's, as last heard. NaN for one that has gone silent."""
        positions = np.empty((len(self.team), 2))
        _locate(self._state, self.team, self._silence, positions)
        return positions

    def map(self, of_needs: bool) -> Floats:
        """For each cell: what a look at it is worth, or else the targets expected there."""
        self._map[...] = self.undetected.weights
        _add_tracks(self._state, self.tracks, of_needs, self._map)
        return self._map


def _first_state(search: Search, dt: float, horizon: int, density: float) -> Records:
    """An array of one, which Numba takes six times as fast as the record by itself."""
    state = np.zeros(1, table.STATE)
    state["dt"], state["horizon"], state["cell"] = dt, horizon * dt, search.cell_side
    state["width"], state["height"] = search.size
    state["bucket"] = max(2 * search.radius, search.side / _MOST_BUCKETS)
    least = _LEAST_IF_WANDERING if search.target_wander else _LEAST_DENSITY
    state["least_density"] = least * density
    if speed := search.target_speed:
        state["speed_variance"] = (speed / 2) ** 2
        state["wander_variance"] = max(search.target_wander, _LEAST_WANDER * speed) ** 2
        state["death_rate"] = _LEAVING * (search.target_wander / speed) ** 2
    lost = (search.lost_radius or 3 * search.radius) / table.NINE_IN_TEN
    state["widest_reported"] = lost**2
    state["widest_kept"] = (_KEPT_UNTIL * max(lost, search.radius / 2)) ** 2
    return state


@kernel
def _locate(states: Records, team: Records, silence: float, positions: Floats) -> None:
    state = states[0]
    for robot in range(len(team)):
        is_heard = team[robot].heard >= state.step - silence
        positions[robot, 0] = team[robot].x if is_heard else math.nan
        positions[robot, 1] = team[robot].y if is_heard else math.nan


@inlined
def _need_of(state: Record, track: Record) -> float:
    """Beside 1 for a new target. A track that is lost already would be hard to find again."""
    existence, spread = track.existence, spread_of(track) / state.widest_reported
    return float(existence * (1.0 - existence + _ABOUT_TO_BE_LOST * min(spread, 1.0 / spread)))


@kernel
def _add_tracks(states: Records, tracks: Records, of_needs: bool, cells: Floats) -> None:
    state = states[0]
    for track in tracks[: state.count]:
        if has_left(state, track):
            continue
        column = int(clamped(track.mean[0], 0.0, state.width - 0.5 * state.cell) / state.cell)
        row = int(clamped(track.mean[1], 0.0, state.height - 0.5 * state.cell) / state.cell)
        cells[row, column] += _need_of(state, track) if of_needs else track.existence
