"""Takes in scans: the track-oriented filter of Williams, "Marginal multi-Bernoulli filters".

A late scan is held against where each track was then, so nothing is filtered twice.
"""

import math

import numpy as np

from dome_agents.search.tracks.association import MOST_PAIRS, PAIR, associate
from dome_agents.search.tracks.sight import chance_in_view, chance_not_hidden, sight_of
from dome_agents.search.tracks.table import (
    CAPACITY,
    FAINTEST,
    NOBODY,
    SUREST,
    beyond_region,
    bucket_of,
    chain,
    clear,
    move_on,
    spread_after,
)
from dome_agents.search.tracks.trust import bit_of, note_find, note_insisting, note_miss
from dome_agents.search.tracks.undetected import BEST_DETECTION, density_at
from dome_bus.draws import Floats
from dome_bus.draws.compiled import Ints, Record, Records, inlined, kernel
from dome_bus.wire.news import (
    CLUTTER,
    DETECTION,
    DETECTION_SIZE,
    FOUND,
    IDENTITIES_A_STEP,
    LAG,
    MOST_DETECTIONS,
    ORIGIN,
    RANGE,
    SCAN_HEAD,
    STEP,
    X,
    Y,
    scan_at,
)

_MOST_NEAR = 1024
_GATE = 25.0
"""A squared Mahalanobis distance."""
_CLOSE = 12.0
"""Likewise. With a detection this close, a robot cannot be said to have missed a track."""
_CONFIRMED = 0.99

_NEAR = np.dtype(
    [
        ("track", np.int64),
        ("x", float),  # From the sensor, when the scan was made.
        ("y", float),
        ("spread", float, 3),
        ("detection", float),  # The chance of one, if it exists.
        ("not_hidden", float),
        ("least_distance", float),  # To any detection.
        ("total", float),
        ("first_pair", np.int64),
        ("pairs_stop", np.int64),
    ]
)
_DETECTION = np.dtype(
    [
        ("x", float),
        ("y", float),
        ("noise", float, 3),
        ("angle_noise", float),  # Above 0 for a bearing without a range.
        ("new", float),  # The density of first detections at its place.
        ("total", float),
    ]
)


def workspace() -> tuple[Records, Records, Records]:
    return (
        np.zeros(_MOST_NEAR, _NEAR),
        np.zeros(MOST_DETECTIONS, _DETECTION),
        np.zeros(MOST_PAIRS, PAIR),
    )


@inlined
def _read_detections(state: Record, scan: Floats, density: Floats, detections: Records) -> None:
    sight = sight_of(scan)
    for index in range(len(detections)):
        start, one = SCAN_HEAD + index * DETECTION_SIZE, detections[index]
        x, y, along, across = scan[start], scan[start + 1], scan[start + 2], scan[start + 3]
        square = x * x + y * y
        one.x, one.y, one.angle_noise = x, y, 0.0
        if along == 0.0:
            along, one.angle_noise = scan[RANGE] / 3.0, across / math.sqrt(square)
        longer = (along * along - across * across) / square if square > 0.0 else 0.0
        one.noise[0], one.noise[1] = across * across + longer * x * x, longer * x * y
        one.noise[2] = across * across + longer * y * y
        chance = scan[DETECTION] * chance_not_hidden(sight, x, y, across)
        x, y = x + scan[X], y + scan[Y]
        is_inside = beyond_region(state, x, y) < 3.0 * along
        one.new = chance * density_at(state, density, x, y) * is_inside


@inlined
def _find_near(
    state: Record, tracks: Records, buckets: Ints, scan: Floats, lag: float, near: Records
) -> int:
    sight, reach, count = sight_of(scan), 2.0 * scan[RANGE], 0
    left, right = (
        bucket_of(state, buckets, scan[X] - reach),
        bucket_of(state, buckets, scan[X] + reach),
    )
    bottom = bucket_of(state, buckets, scan[Y] - reach)
    for row in range(bottom, bucket_of(state, buckets, scan[Y] + reach) + 1):
        for column in range(left, right + 1):
            index = buckets[row, column]
            while index != NOBODY and count < len(near):
                track, one = tracks[index], near[count]
                x = track.mean[0] - lag * track.mean[2] - scan[X]
                y = track.mean[1] - lag * track.mean[3] - scan[Y]
                xx, xy, yy = spread_after(state, track, -lag)
                deviation = math.sqrt(0.5 * (xx + yy))
                if x * x + y * y < (1.1 * sight.range + 4.0 * deviation) ** 2:
                    one.track, one.x, one.y = index, x, y
                    one.spread[0], one.spread[1], one.spread[2] = xx, xy, yy
                    one.not_hidden = chance_not_hidden(sight, x, y, deviation)
                    chance = chance_in_view(sight, x, y, deviation) * one.not_hidden
                    one.detection = min(scan[DETECTION], BEST_DETECTION) * chance
                    count += 1
                index = track.next
    return count


@inlined
def _fit_point(one: Record, detection: Record, pair: Record) -> float:
    """Fill in the pair's pull and information, and give the detection's likelihood."""
    dx, dy = detection.x - one.x, detection.y - one.y
    xx, xy = one.spread[0] + detection.noise[0], one.spread[1] + detection.noise[1]
    yy = one.spread[2] + detection.noise[2]
    determinant = xx * yy - xy * xy
    pull_x, pull_y = (yy * dx - xy * dy) / determinant, (xx * dy - xy * dx) / determinant
    distance = dx * pull_x + dy * pull_y
    one.least_distance = min(one.least_distance, distance)
    if not (distance < _GATE and determinant > 0.0):
        return 0.0
    pair.pull[0], pair.pull[1], pair.information[0] = pull_x, pull_y, yy / determinant
    pair.information[1], pair.information[2] = -xy / determinant, xx / determinant
    return math.exp(-0.5 * distance) / (math.tau * math.sqrt(determinant))


@inlined
def _fit_bearing(one: Record, detection: Record, pair: Record, reach: float) -> float:
    """As ``_fit_point``, for a ray. It tells only how far to its side the track is."""
    length = math.sqrt(detection.x**2 + detection.y**2)
    side_x, side_y = -detection.y / length, detection.x / length
    ahead, aside = one.x * side_y - one.y * side_x, one.x * side_x + one.y * side_y
    xx, xy, yy = one.spread[0], one.spread[1], one.spread[2]
    variance = side_x * side_x * xx + 2.0 * side_x * side_y * xy + side_y * side_y * yy
    variance += detection.angle_noise**2 * (ahead * ahead + xx + yy)
    distance = aside * aside / variance
    one.least_distance = min(one.least_distance, distance)
    if not (distance < _GATE and ahead > 0.0):
        return 0.0
    pair.pull[0], pair.pull[1] = -side_x * aside / variance, -side_y * aside / variance
    pair.information[0], pair.information[1] = side_x**2 / variance, side_x * side_y / variance
    pair.information[2] = side_y**2 / variance
    in_angle = math.exp(-0.5 * distance) / math.sqrt(math.tau * variance) * ahead
    return float(in_angle * one.detection / (0.5 * reach * reach))


@inlined
def _pair_up(
    tracks: Records, scan: Floats, near: Records, detections: Records, pairs: Records
) -> int:
    count = 0
    for index in range(len(near)):
        one = near[index]
        existence, one.first_pair, one.least_distance = tracks[one.track].existence, count, math.inf
        if_found = existence * scan[DETECTION] * one.not_hidden / (1.0 - existence * one.detection)
        for number in range(len(detections)):
            if count == len(pairs):
                break
            detection, pair = detections[number], pairs[count]
            if detection.angle_noise > 0.0:
                likelihood = _fit_bearing(one, detection, pair, scan[RANGE])
            else:
                likelihood = _fit_point(one, detection, pair)
            pair.odds = if_found * likelihood / (scan[CLUTTER] + detection.new)
            if 0.0 < pair.odds < math.inf:
                pair.near, pair.detection = index, number
                count += 1
        one.pairs_stop = count
    return count


@inlined
def _cross(track: Record, axis: int, lag: float) -> tuple[float, float, float, float]:
    """The covariance of the state with where the track was on one axis."""
    now, speed = track.covariance[axis], track.covariance[axis + 2]
    return (
        now[0] - lag * speed[0],
        now[1] - lag * speed[1],
        now[2] - lag * speed[2],
        now[3] - lag * speed[3],
    )


@inlined
def _correct(track: Record, pairs: Records, existence: float, lag: float) -> None:
    """The one Gaussian with the moments of the Kalman updates by each pair, and of a miss."""
    x = y = xx = xy = yy = 0.0
    for pair in pairs:
        weight, pull = pair.chance / existence, pair.pull
        x, y = x + weight * pull[0], y + weight * pull[1]
        xx += weight * (pair.information[0] - pull[0] * pull[0])
        xy += weight * (pair.information[1] - pull[0] * pull[1])
        yy += weight * (pair.information[2] - pull[1] * pull[1])
    xx, xy, yy = xx + x * x, xy + x * y, yy + y * y
    with_x, with_y = _cross(track, 0, lag), _cross(track, 1, lag)
    for row in range(4):
        track.mean[row] += with_x[row] * x + with_y[row] * y
        by_x, by_y = with_x[row] * xx + with_y[row] * xy, with_x[row] * xy + with_y[row] * yy
        for column in range(row, 4):
            track.covariance[row, column] -= by_x * with_x[column] + by_y * with_y[column]
            track.covariance[column, row] = track.covariance[row, column]


@inlined
def _update_track(
    state: Record,
    team: Records,
    track: Record,
    scan: Floats,
    one: Record,
    pairs: Records,
    lag: float,
) -> None:
    robot, step, found, detection = int(scan[ORIGIN]), int(scan[STEP]), 0.0, one.detection
    if step <= track.settled:
        return
    for pair in pairs:
        found += pair.chance
    if found > 0.8:
        note_find(team, track, robot)
    elif one.least_distance > _CLOSE and detection > 0.7 * min(scan[DETECTION], BEST_DETECTION):
        note_miss(state, team, track, robot, step, detection)
    if not team[robot].has_say:
        if one.least_distance < _CLOSE / 3:
            note_insisting(team, track, robot)
        return
    if_missed = track.existence * (1.0 - detection) / (1.0 - track.existence * detection)
    existence = found + (1.0 - found) * if_missed
    if found > 0.0:
        _correct(track, pairs, existence, lag)
    track.existence = min(max(existence, 0.5 * FAINTEST), SUREST)
    track.is_confirmed |= existence > _CONFIRMED
    if detection > 0.2 or found > 0.5:
        track.checked = max(track.checked, step)
    if found > 0.8:
        track.seen, track.via = max(track.seen, step), NOBODY
        track.witness, track.witnesses = robot, track.witnesses | bit_of(robot)


@inlined
def _start_tracks(
    state: Record, tracks: Records, buckets: Ints, scan: Floats, detections: Records, lag: float
) -> None:
    robot, step = int(scan[ORIGIN]), int(scan[STEP])
    for number in range(len(detections)):
        one = detections[number]
        existence = one.new / (scan[CLUTTER] + one.new) / one.total
        if existence > FAINTEST and state.count < CAPACITY:
            track = tracks[state.count]
            clear(track, step * IDENTITIES_A_STEP + robot * MOST_DETECTIONS + number, step, robot)
            track.existence, track.witnesses = existence, bit_of(robot)
            track.mean[0], track.mean[1] = scan[X] + one.x, scan[Y] + one.y
            covariance = track.covariance
            covariance[0, 0], covariance[1, 1] = one.noise[0], one.noise[2]
            covariance[0, 1] = covariance[1, 0] = one.noise[1]
            covariance[2, 2] = covariance[3, 3] = state.speed_variance
            move_on(state, track, lag)
            chain(state, tracks, buckets, state.count)
            state.count += 1


@kernel
def update(
    states: Records,
    tracks: Records,
    buckets: Ints,
    team: Records,
    density: Floats,
    scans: Floats,
    all_near: Records,
    all_detections: Records,
    all_pairs: Records,
) -> None:
    """Apply scans in order. Those of a robot that has no say only count towards its trust."""
    state = states[0]
    start = 0
    while start < len(scans):
        scan = scan_at(scans, start)
        start += len(scan)
        mate = team[int(scan[ORIGIN])]
        if scan[STEP] > mate.heard:
            mate.heard, mate.x, mate.y = int(scan[STEP]), scan[X], scan[Y]
        if scan[DETECTION] == 0.0:
            continue
        lag = (state.step - scan[STEP] + scan[LAG]) * state.dt
        detections = all_detections[: int(scan[FOUND])]
        _read_detections(state, scan, density, detections)
        near = all_near[: _find_near(state, tracks, buckets, scan, lag, all_near)]
        pairs = all_pairs[: _pair_up(tracks, scan, near, detections, all_pairs)]
        associate(pairs, near, detections)
        for one in near:
            own = pairs[one.first_pair : one.pairs_stop]
            _update_track(state, team, tracks[one.track], scan, one, own, lag)
        if mate.has_say:
            _start_tracks(state, tracks, buckets, scan, detections, lag)
