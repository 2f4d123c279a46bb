"""Which detection belongs to which track: the chance of each pairing, by belief propagation.

The method is that of Williams and Lau, "Approximate Evaluation of Marginal Association
Probabilities with Belief Propagation".
"""

import numpy as np

from dome_bus.draws.compiled import Records, inlined

MOST_PAIRS = 8192
_SWEEPS = 30
_SETTLED = 1e-3

PAIR = np.dtype(
    [
        ("near", np.int64),  # Its track, among those near the scan.
        ("detection", np.int64),
        ("odds", float),  # Against the track being missed, and the detection new or false.
        ("to_detection", float),
        ("to_track", float),
        ("chance", float),
        ("pull", float, 2),  # The innovation, times the inverse of its covariance.
        ("information", float, 3),  # That inverse, as xx, xy and yy.
    ]
)


@inlined
def associate(pairs: Records, near: Records, detections: Records) -> None:
    """Fill in each pair's ``chance``. A detection is unclaimed with a chance of 1 / ``total``."""
    for pair in pairs:
        pair.to_track = 1.0
    for _ in range(_SWEEPS):
        _sum_by_track(pairs, near)
        for detection in detections:
            detection.total = 1.0
        for pair in pairs:
            rivals = max(near[pair.near].total - pair.odds * pair.to_track, 1.0)
            pair.to_detection = pair.odds / rivals
            detections[pair.detection].total += pair.to_detection
        change = 0.0
        for pair in pairs:
            message = 1.0 / max(detections[pair.detection].total - pair.to_detection, 1.0)
            change = max(change, abs(message / pair.to_track - 1.0))
            pair.to_track = message
        if change < _SETTLED:
            break
    _sum_by_track(pairs, near)
    for pair in pairs:
        pair.chance = pair.odds * pair.to_track / near[pair.near].total


@inlined
def _sum_by_track(pairs: Records, near: Records) -> None:
    for one in near:
        one.total = 1.0
    for pair in pairs:
        near[pair.near].total += pair.odds * pair.to_track
