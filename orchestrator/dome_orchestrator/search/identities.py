"""How well one robot's tracks keep to their targets, and foresee them.

IDF1 is that of Ristani and others, "Performance Measures and a Data Set for Multi-Target,
Multi-Camera Tracking". Matches and switches are those of Bernardin and Stiefelhagen, "Evaluating
Multiple Object Tracking Performance: The CLEAR MOT Metrics".
"""

import math
from collections import deque

import numpy as np

from dome_agents.search.tracks.table import COLUMNS
from dome_bus.buckets import fill_buckets, list_near
from dome_bus.draws import Floats
from dome_bus.draws.compiled import Ints, clamped, inlined, kernel

FIGURES = "idf1", "identity_switches", "horizon_error", "radius_coverage"
_X, _AHEAD, _RADIUS = map(COLUMNS.index, ("x", "ahead_x", "radius"))
_NONE = -1


class Identities:
    """Steps come in order. A target's identity is a small whole number."""

    def __init__(self, match_distance: float, horizon: int) -> None:
        self._gate, self._horizon = float(match_distance), horizon
        self.steps = self._targets = self._tracks = self._switches = 0
        self._last_track = np.full(64, _NONE)
        """By target: the track that it was last matched to."""
        self._together = np.full((256, 3), _NONE)
        """A hash table of a target, a track, and the steps in which the two were close."""
        self._pairs = np.empty((256, 2), np.int64)
        self._distinct = 0
        self._forecasts: deque[tuple[int, Floats]] = deque()
        self._foreseen = np.zeros(3)
        """The forecasts that came due, the sum of their errors, and those within their radius."""

    def add(self, step: int, targets: Floats, identities: Ints, tracks: Floats) -> None:
        """``tracks`` has the ``COLUMNS``."""
        self._targets, self._tracks = self._targets + len(targets), self._tracks + len(tracks)
        self.steps += 1
        links = np.empty((4, 2 * max(len(targets), len(tracks)) + 1), np.int64)
        found = targets, identities, tracks, self._gate, links
        while (
            counts := _pair_up(
                *found, self._pairs, self._together, self._last_track, self._distinct
            )
        )[0] < 0:
            self._make_room(identities, -counts[0])
        rivals, self._distinct = counts
        if rivals:
            _match_rivals(self._pairs[:rivals], targets, tracks, self._gate, links[0])
        forecasts = np.empty((len(targets), 4))
        switches, matched = _note(links, identities, tracks, self._last_track, forecasts)
        self._switches += switches
        self._forecasts.append((step + self._horizon, forecasts[:matched]))
        while self._forecasts[0][0] <= step:
            due, forecasts = self._forecasts.popleft()
            if due == step:
                _score_forecasts(forecasts, targets, identities, self._foreseen)

    def figures(self) -> dict[str, float | None]:
        due, errors, covered = self._foreseen.tolist()
        present = self._targets + self._tracks
        values = (
            2 * self._most_steps_together() / present if self._targets else None,
            self._switches,
            errors / due if due else None,
            covered / due if due else None,
        )
        return dict(zip(FIGURES, values, strict=True))

    def _make_room(self, identities: Ints, pairs: int) -> None:
        if pairs > len(self._pairs):
            self._pairs = np.empty((2 * pairs, 2), np.int64)
        if (most := int(identities.max(initial=0))) >= len(self._last_track):
            self._last_track = np.pad(self._last_track, (0, most), constant_values=_NONE)
        if 2 * (self._distinct + pairs) > len(self._together):
            old = self._together[self._together[:, 0] != _NONE]
            self._together = np.full((4 * (self._distinct + pairs), 3), _NONE)
            _refill(self._together, old)

    def _most_steps_together(self) -> int:
        """When each target is given at most one track for the whole run."""
        from scipy.sparse import csr_array
        from scipy.sparse.csgraph import min_weight_full_bipartite_matching

        targets, tracks, steps = self._together[self._together[:, 0] != _NONE].T
        if not len(steps):
            return 0
        rows, columns = (np.unique(ids, return_inverse=True)[1] for ids in (targets, tracks))
        # Each target also has a column of its own, for going without, so that all can be matched.
        alone = np.arange(rows.max() + 1)
        places = np.append(rows, alone), np.append(columns, alone + columns.max() + 1)
        weights = csr_array((np.append(steps + 1.0, np.ones(len(alone))), places))
        chosen = min_weight_full_bipartite_matching(weights, maximize=True)
        return round(float(weights[chosen].sum())) - len(alone)


def _match_rivals(pairs: Ints, targets: Floats, tracks: Floats, gate: float, row_of: Ints) -> None:
    """As many as can be, and then the closest."""
    from scipy.optimize import linear_sum_assignment

    rows, columns = (sorted(set(side)) for side in pairs.T.tolist())
    ways = targets[rows, None] - tracks[columns, _X : _X + 2]
    distances = np.hypot(ways[..., 0], ways[..., 1])
    costs = np.where(distances <= gate, distances, 2 * gate * len(rows) + gate)
    for row, column in zip(*linear_sum_assignment(costs), strict=True):
        if distances[row, column] <= gate:
            row_of[rows[row]] = columns[column]


@inlined
def _close_pairs(targets: Floats, tracks: Floats, gate: float, links: Ints, pairs: Ints) -> int:
    """Write the rows of each target and track in the gate, as far as they fit, and count them."""
    places, chains, near, count = tracks[:, _X:], links[0], links[1], 0
    grid = fill_buckets(places, chains)
    for target in range(len(targets)):
        x, y = targets[target, 0], targets[target, 1]
        for row in near[: list_near(places, chains, grid, x, y, gate * gate, near)]:
            if count < len(pairs):
                pairs[count, 0], pairs[count, 1] = target, row
            count += 1
    return count


@inlined
def _name(tracks: Floats, row: int) -> int:
    return int(clamped(tracks[row, 0], 0.0, 1e15))


@inlined
def _count(table: Ints, target: int, track: int, steps: int) -> bool:
    """Returns whether the pair is new."""
    slot = (target * 7919 + track % 1_000_003 * 31) % len(table)
    while table[slot, 0] != _NONE and (table[slot, 0] != target or table[slot, 1] != track):
        slot = (slot + 1) % len(table)
    is_new = table[slot, 0] == _NONE
    table[slot, 0], table[slot, 1] = target, track
    table[slot, 2] = steps if is_new else table[slot, 2] + steps
    return bool(is_new)


@kernel
def _refill(table: Ints, entries: Ints) -> None:
    for entry in entries:
        _count(table, entry[0], entry[1], entry[2])


@inlined
def _match(pairs: Ints, identities: Ints, tracks: Floats, last_track: Ints, links: Ints) -> int:
    """Keep the last matches, and add those without a rival. The rest go first in ``pairs``."""
    row_of, target_of, suitors_of_target, suitors_of_row = links[0], links[1], links[2], links[3]
    links[:2] = _NONE
    links[2:] = 0
    for pair in pairs:
        target, row = pair[0], pair[1]
        is_free = row_of[target] == _NONE and target_of[row] == _NONE
        if is_free and last_track[identities[target]] == _name(tracks, row):
            row_of[target], target_of[row] = row, target
    left = 0
    for pair in pairs:
        target, row = pair[0], pair[1]
        if row_of[target] == _NONE and target_of[row] == _NONE:
            pairs[left, 0], pairs[left, 1], left = target, row, left + 1
            suitors_of_target[target] += 1
            suitors_of_row[row] += 1
    rivals = 0
    for pair in pairs[:left]:
        target, row = pair[0], pair[1]
        if suitors_of_target[target] == suitors_of_row[row] == 1:
            row_of[target] = row
        else:
            pairs[rivals, 0], pairs[rivals, 1], rivals = target, row, rivals + 1
    return rivals


@kernel
def _pair_up(
    targets: Floats,
    identities: Ints,
    tracks: Floats,
    gate: float,
    links: Ints,
    pairs: Ints,
    together: Ints,
    last_track: Ints,
    distinct: int,
) -> tuple[int, int]:
    """The pairs left to ``_match_rivals``, and the entries now in ``together``.

    If a table is too small nothing is done, and the first number is minus the room needed.
    """
    count = _close_pairs(targets, tracks, gate, links, pairs)
    lacks_room = count > len(pairs) or 2 * (distinct + count) > len(together)
    for identity in identities:
        lacks_room |= identity >= len(last_track)
    if lacks_room:
        return -1 - count, distinct
    for pair in pairs[:count]:
        distinct += _count(together, identities[pair[0]], _name(tracks, pair[1]), 1)
    return _match(pairs[:count], identities, tracks, last_track, links), distinct


@kernel
def _note(
    links: Ints, identities: Ints, tracks: Floats, last_track: Ints, forecasts: Floats
) -> tuple[int, int]:
    """Count the switches and the matches, and write each matched target's forecast."""
    switches = matched = 0
    for target in range(len(identities)):
        row, identity = links[0, target], identities[target]
        if row != _NONE:
            switches += last_track[identity] != _NONE and last_track[identity] != _name(tracks, row)
            last_track[identity], forecast = _name(tracks, row), forecasts[matched]
            forecast[0], forecast[1] = identity, tracks[row, _RADIUS]
            forecast[2], forecast[3] = tracks[row, _AHEAD], tracks[row, _AHEAD + 1]
            matched += 1
    return switches, matched


@kernel
def _score_forecasts(forecasts: Floats, targets: Floats, identities: Ints, totals: Floats) -> None:
    """Of targets that are still there. They keep their order, so each search is short."""
    start = 0
    for forecast in forecasts:
        for offset in range(len(identities)):
            target = (start + offset) % len(identities)
            if identities[target] == forecast[0]:
                dx, dy = targets[target, 0] - forecast[2], targets[target, 1] - forecast[3]
                error, start = math.sqrt(dx * dx + dy * dy), target + 1
                totals[0], totals[1] = totals[0] + 1, totals[1] + error
                totals[2] += error <= forecast[1]
                break
