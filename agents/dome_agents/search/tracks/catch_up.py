"""Brings a robot up to date with what it missed: after a partition, a restart or a long way round.

Each share has a few tracks and a tile of the density, in turn. The better of two versions takes
the other's place. They are never added, so nothing counts twice however often it comes round.
"""

import math

from dome_agents.search.tracks.table import (
    CAPACITY,
    NOBODY,
    bucket_of,
    chain,
    clear,
    is_worth_keeping,
    move_on,
    spread_of,
)
from dome_agents.search.tracks.trust import bit_of, has_one_witness
from dome_bus.draws import Floats
from dome_bus.draws.compiled import Ints, Record, Records, inlined, kernel, spliced
from dome_bus.wire.news import (
    BORN,
    CHECKED,
    COVARIANCE,
    EXISTENCE,
    FIRST_SCAN,
    IDENTITIES_A_STEP,
    MAKER,
    MEAN,
    MOST_TRACKS,
    ORIGIN,
    SCANS_STOP,
    SEEN,
    STEP,
    TILE,
    TRACK_SIZE,
    TRACKS_STOP,
    WHICH_TILE,
    WITNESS,
    WITNESSES,
)

_SAME = 12.0
"""Within this squared Mahalanobis distance, two robots' tracks may be one target."""
_MOST_SHARES = 2
"""In a step, taken in turn. More neighbours would have much the same to say."""
_CLEARLY_LESS = 0.6
"""Of a variance or a density. Taking over anything nearer to its own would gain a robot little."""


@inlined
def _write_track(track: Record, numbers: Floats) -> None:
    numbers[BORN], numbers[MAKER] = divmod(track.identity, IDENTITIES_A_STEP)
    numbers[EXISTENCE], numbers[SEEN], numbers[CHECKED] = track.existence, track.seen, track.checked
    numbers[WITNESSES], numbers[WITNESS] = track.witnesses, track.witness
    place = COVARIANCE
    for row in range(4):
        numbers[MEAN + row] = track.mean[row]
        for column in range(row, 4):
            numbers[place] = track.covariance[row, column]
            place += 1


@inlined
def _read_track(numbers: Floats, track: Record) -> None:
    identity = int(numbers[BORN]) * IDENTITIES_A_STEP + int(numbers[MAKER])
    clear(track, identity, int(numbers[SEEN]), int(numbers[WITNESS]))
    track.existence, track.checked = numbers[EXISTENCE], int(numbers[CHECKED])
    track.witnesses, track.is_confirmed = int(numbers[WITNESSES]), True
    place = COVARIANCE
    for row in range(4):
        track.mean[row] = numbers[MEAN + row]
        for column in range(row, 4):
            track.covariance[row, column] = track.covariance[column, row] = numbers[place]
            place += 1


@spliced
def _block(weights: Floats, block: int, tiles: int, tile: int, index: int) -> Floats:
    row = (tile // tiles * TILE + index // TILE) * block
    column = (tile % tiles * TILE + index % TILE) * block
    return weights[row : row + block, column : column + block]


@kernel
def offer(
    states: Records, tracks: Records, weights: Floats, block: int, tiles: int, share: Floats
) -> int:
    """End a share, whose scans are in place, with the next tracks and tile. Returns its length."""
    state = states[0]
    length = int(share[SCANS_STOP])
    room = length + MOST_TRACKS * TRACK_SIZE
    for _ in range(state.count):
        if length == room:
            break
        state.next_to_share = (state.next_to_share + 1) % state.count
        if tracks[state.next_to_share].is_confirmed:
            _write_track(tracks[state.next_to_share], share[length:])
            length += TRACK_SIZE
    # Each robot starts at another tile, so that several neighbours bring the map sooner.
    tile = int(share[FIRST_SCAN + STEP] + 7 * share[FIRST_SCAN + ORIGIN]) % (tiles * tiles)
    share[TRACKS_STOP], share[WHICH_TILE] = length, tile
    for index in range(TILE * TILE):
        most = 0.0
        for weight in _block(weights, block, tiles, tile, index).flat:
            most = max(most, weight)
        share[length + index] = most
    return length + TILE * TILE


@inlined
def _distance(first: Record, second: Record) -> float:
    """Squared, and in their deviations. Velocities tell apart two that cross."""
    distance = 0.0
    for axis in range(0, 4 if first.covariance[2, 2] > 0.0 else 2, 2):
        dx, dy = first.mean[axis] - second.mean[axis], first.mean[axis + 1] - second.mean[axis + 1]
        xx = first.covariance[axis, axis] + second.covariance[axis, axis]
        xy = first.covariance[axis, axis + 1] + second.covariance[axis, axis + 1]
        yy = first.covariance[axis + 1, axis + 1] + second.covariance[axis + 1, axis + 1]
        distance += (yy * dx * dx - 2.0 * xy * dx * dy + xx * dy * dy) / (xx * yy - xy * xy)
    return distance


@inlined
def _counterpart(state: Record, tracks: Records, buckets: Ints, theirs: Record) -> int:
    """This robot's track of the same target. One of the same name, or a likely one, comes first."""
    row, column = (
        bucket_of(state, buckets, theirs.mean[1]),
        bucket_of(state, buckets, theirs.mean[0]),
    )
    best, least = NOBODY, math.inf
    for index in buckets[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2].flat:
        while index != NOBODY:
            own = tracks[index]
            distance = _distance(own, theirs)
            if own.identity == theirs.identity and distance < 2.0 * _SAME:
                return int(index)
            cost = distance + _SAME * abs(own.existence - theirs.existence)
            if distance < _SAME and cost < least:
                best, least = int(index), cost
            index = own.next
    return best


@inlined
def _named(state: Record, tracks: Records, identity: int) -> int:
    for index in range(state.count):
        if tracks[index].identity == identity:
            return index
    return NOBODY


@inlined
def _take_motion(own: Record, theirs: Record) -> None:
    for row in range(4):
        own.mean[row] = theirs.mean[row]
        for column in range(4):
            own.covariance[row, column] = theirs.covariance[row, column]
    own.seen, own.settled = theirs.seen, theirs.settled


@inlined
def _take_better(own: Record, theirs: Record) -> None:
    is_likely = theirs.existence > 0.5
    if is_likely and spread_of(theirs) < _CLEARLY_LESS * spread_of(own):
        _take_motion(own, theirs)
    if theirs.checked > own.checked and is_likely != (own.existence > 0.5):
        own.existence, own.checked, own.settled = theirs.existence, theirs.checked, theirs.settled
        own.is_confirmed = True
    own.witnesses |= theirs.witnesses


@inlined
def _agree_on_name(state: Record, tracks: Records, own: Record, name: int, yields: bool) -> None:
    """The older name wins. Where two robots have swapped names, the lower number's do."""
    other = _named(state, tracks, name)
    if other == NOBODY:
        own.identity = min(own.identity, name)
    elif yields:
        tracks[other].identity, own.identity = own.identity, name


@inlined
def _take_track(
    state: Record, tracks: Records, buckets: Ints, theirs: Record, yields: bool
) -> None:
    index = _counterpart(state, tracks, buckets, theirs)
    if index != NOBODY:
        own = tracks[index]
        if own.identity == theirs.identity or theirs.existence > 0.5:
            _take_better(own, theirs)
        if own.identity != theirs.identity and min(own.existence, theirs.existence) > 0.5:
            _agree_on_name(state, tracks, own, theirs.identity, yields)
        return
    index = _named(state, tracks, theirs.identity)
    if index == NOBODY and state.count < CAPACITY:
        tracks[state.count] = theirs
        chain(state, tracks, buckets, state.count)
        state.count += 1
    elif index != NOBODY and theirs.seen > tracks[index].seen:
        theirs.next = tracks[index].next
        tracks[index] = theirs


@inlined
def _take_tile(weights: Floats, block: int, settled: Ints, share: Floats, until: int) -> None:
    tiles, tile = len(settled), int(share[WHICH_TILE])
    for index in range(TILE * TILE if tile < tiles * tiles else 0):
        theirs, cells = (
            share[int(share[TRACKS_STOP]) + index],
            _block(weights, block, tiles, tile, index),
        )
        for row in range(cells.shape[0]):
            for column in range(cells.shape[1]):
                if 0.0 < theirs < _CLEARLY_LESS * cells[row, column]:
                    cells[row, column] = theirs
                    settled[tile // tiles, tile % tiles] = until


@kernel
def catch_up(
    states: Records,
    tracks: Records,
    buckets: Ints,
    team: Records,
    weights: Floats,
    block: int,
    settled: Ints,
    robot: int,
    shares: Floats,
    stops: Ints,
    is_believed: Ints,
) -> None:
    """A share has its sender's tracks and tile as they were at the end of the step before."""
    state = states[0]
    theirs = tracks[CAPACITY]  # The table's spare row.
    left = _MOST_SHARES
    for turn in range(len(stops)):
        k = (turn + state.step) % len(stops)
        share = shares[stops[k - 1] if k else 0 : stops[k]]
        sender, until = int(share[FIRST_SCAN + ORIGIN]), int(share[FIRST_SCAN + STEP]) - 1
        if sender == robot or not (left and is_believed[k] and team[sender].has_say):
            continue
        left -= 1
        _take_tile(weights, block, settled, share, until)
        for start in range(int(share[SCANS_STOP]), int(share[TRACKS_STOP]), TRACK_SIZE):
            _read_track(share[start:], theirs)
            if theirs.witness >= len(team):
                continue
            if has_one_witness(theirs) and not team[theirs.witness].has_say:
                continue
            theirs.witnesses |= bit_of(theirs.witness)
            theirs.via, theirs.settled = sender, until
            move_on(state, theirs, (state.step - until) * state.dt)
            if is_worth_keeping(state, theirs):
                _take_track(state, tracks, buckets, theirs, sender < robot)
