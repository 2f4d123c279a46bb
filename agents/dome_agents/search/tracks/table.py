"""The table of tracks, and their motion. Lengths are in metres from the region's corner.

A track is a Bernoulli component: a probability of existing, and a Kalman filter on its position
and velocity. Tracks are also chained by the bucket of a coarse grid, so a scan meets only those
near it.
"""

import math

import numpy as np

from dome_bus.draws import Floats
from dome_bus.draws.compiled import Ints, Record, Records, clamped, inlined, kernel

CAPACITY = 8192
NOBODY = -1
SUREST = 0.9999
"""A surer track would outlast a robot's whole pass over its empty place."""
FAINTEST = 0.002
"""A less likely track is dropped, unless it was confirmed. That one stays, to spread the news."""
REFUTED = 0.05
_TENTATIVE_FOR = 20
"""Steps for which a track that was never likely is kept out of view."""
NINE_IN_TEN = math.sqrt(-2 * math.log(0.1))
"""The radius, in standard deviations, that holds 90% of a round Gaussian."""

TRACK = np.dtype(
    [
        ("mean", float, 4),  # x, y and their velocities.
        ("covariance", float, (4, 4)),
        ("existence", float),
        ("identity", np.int64),  # The step, the robot and the number of its first detection.
        ("seen", np.int64),  # The step of its newest detection.
        ("checked", np.int64),  # That of the newest scan that should have shown it.
        ("settled", np.int64),  # It came from a teammate, with the scans up to this step in it.
        ("via", np.int64),  # That teammate, until a scan bears it out.
        ("witnesses", np.int64),  # A bit for each robot that has seen it.
        ("witness", np.int64),  # The last to do so.
        ("judge", np.int64),  # The last other robot whose verdict on it counted towards trust.
        ("doubt", float),  # Minus the log of the chance that strangers missed it so often.
        ("is_confirmed", np.int64),  # It has been all but certain.
        ("next", np.int64),  # In its bucket.
    ]
)
STATE = np.dtype(
    [
        ("step", np.int64),
        ("count", np.int64),
        ("next_to_share", np.int64),
        ("dt", float),
        ("horizon", float),  # In seconds.
        ("width", float),
        ("height", float),
        ("cell", float),
        ("bucket", float),
        ("speed_variance", float),  # Of a new track, on each axis.
        ("wander_variance", float),  # What a second adds to that.
        ("death_rate", float),
        ("least_density", float),  # Undetected targets in a square metre, however well it was seen.
        ("widest_reported", float),  # A variance.
        ("widest_kept", float),
    ]
)
COLUMNS = "identity", "existence", "x", "y", "vx", "vy", "ahead_x", "ahead_y", "radius"
"""Of a track as it is reported."""


@inlined
def spread_of(track: Record) -> float:
    """The mean of the position's two variances."""
    return float(0.5 * (track.covariance[0, 0] + track.covariance[1, 1]))


@inlined
def bucket_of(state: Record, buckets: Ints, place: float) -> int:
    return int(clamped(place / state.bucket, 0.0, len(buckets) - 1.0))


@inlined
def chain(state: Record, tracks: Records, buckets: Ints, index: int) -> None:
    mean = tracks[index].mean
    where = bucket_of(state, buckets, mean[1]), bucket_of(state, buckets, mean[0])
    tracks[index].next = buckets[where]
    buckets[where] = index


@inlined
def clear(track: Record, identity: int, step: int, witness: int) -> None:
    for row in range(4):
        track.mean[row] = 0.0
        for column in range(4):
            track.covariance[row, column] = 0.0
    track.identity, track.seen, track.checked, track.settled = identity, step, step, -1
    track.witness, track.witnesses, track.via, track.judge = witness, 0, NOBODY, NOBODY
    track.doubt, track.is_confirmed = 0.0, False


@inlined
def move_on(state: Record, track: Record, seconds: float) -> None:
    """At a constant velocity, with white noise for the acceleration."""
    mean, covariance, noise = track.mean, track.covariance, state.wander_variance * seconds
    for axis in range(2):
        mean[axis] += seconds * mean[axis + 2]
        for other in range(4):
            covariance[axis, other] += seconds * covariance[axis + 2, other]
    for axis in range(2):
        for other in range(4):
            covariance[other, axis] += seconds * covariance[other, axis + 2]
    for axis in range(2):
        covariance[axis, axis] += noise * seconds * seconds / 3
        covariance[axis, axis + 2] += noise * seconds / 2
        covariance[axis + 2, axis] += noise * seconds / 2
        covariance[axis + 2, axis + 2] += noise


@inlined
def spread_after(state: Record, track: Record, seconds: float) -> tuple[float, float, float]:
    """The position's covariance, as xx, xy and yy, so much later or earlier."""
    p, noise = track.covariance, state.wander_variance * abs(seconds) ** 3 / 3
    return (
        p[0, 0] + seconds * (2 * p[0, 2] + seconds * p[2, 2]) + noise,
        p[0, 1] + seconds * (p[0, 3] + p[1, 2] + seconds * p[2, 3]),
        p[1, 1] + seconds * (2 * p[1, 3] + seconds * p[3, 3]) + noise,
    )


@inlined
def beyond_region(state: Record, x: float, y: float) -> float:
    """How far a place is outside it. Inside, this is negative."""
    return float(max(max(-x, x - state.width), max(-y, y - state.height)))


@inlined
def has_left(state: Record, track: Record) -> bool:
    """A still target cannot have, even if its estimate is just outside."""
    return bool(
        state.speed_variance > 0.0 and beyond_region(state, track.mean[0], track.mean[1]) > 0.0
    )


@inlined
def is_worth_keeping(state: Record, track: Record) -> bool:
    spread = spread_of(track)
    if not 0.0 < spread < state.widest_kept:
        return False
    if not beyond_region(state, track.mean[0], track.mean[1]) < 3.0 * math.sqrt(spread):
        return False
    if state.count > 0.9 * CAPACITY:
        return bool(track.existence > 0.5)
    if track.is_confirmed:
        return True
    is_stale = state.step - track.checked > _TENTATIVE_FOR
    return bool(track.existence > (REFUTED if is_stale else FAINTEST))


@kernel
def predict(states: Records, tracks: Records, buckets: Ints, step: int) -> None:
    """Move all tracks on to this step, and drop those that are lost."""
    state = states[0]
    seconds = (step - state.step) * state.dt
    survival = math.exp(-state.death_rate * seconds)
    state.step, kept = step, 0
    buckets[:] = NOBODY
    for index in range(state.count):
        track = tracks[index]
        if state.speed_variance > 0.0:
            move_on(state, track, seconds)
            track.existence *= survival
        if is_worth_keeping(state, track):
            if kept < index:
                tracks[kept] = track
            chain(state, tracks, buckets, kept)
            kept += 1
    state.count = kept


@kernel
def report(states: Records, tracks: Records, rows: Floats) -> int:
    """Write the likely tracks to ``rows``, with the ``COLUMNS``, and count them."""
    state = states[0]
    count = 0
    for track in tracks[: state.count]:
        x, y, vx, vy = track.mean[0], track.mean[1], track.mean[2], track.mean[3]
        is_known = track.existence > 0.5 and spread_of(track) < state.widest_reported
        if is_known and not has_left(state, track):
            xx, _, yy = spread_after(state, track, state.horizon)
            row = rows[count]
            row[0], row[1] = track.identity, track.existence
            row[2], row[3], row[4], row[5] = x, y, vx, vy
            row[6], row[7] = x + state.horizon * vx, y + state.horizon * vy
            row[8] = NINE_IN_TEN * math.sqrt(0.5 * (xx + yy))
            count += 1
    return count
