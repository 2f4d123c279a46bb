"""Turns a robot's sightings into the report that it shares, and a liar's into the one it sends."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dome_agents.filtering.arrays import Lanes
from dome_agents.lanes import sqrt, where
from dome_agents.predictors.base import Prediction
from dome_agents.sensing.clutter import Clutter, scans_of
from dome_agents.sensing.geometry import located
from dome_agents.sensing.onboard import coasted
from dome_bus.draws import Floats
from dome_bus.settings.briefing import Briefing
from dome_bus.settings.sensors import BEARING, POSITION, RANGE, RANGE_BEARING
from dome_bus.vectors import Number, Vec
from dome_bus.wire import reports
from dome_bus.wire.reports import ANGLE_NOISE, NOISE, TIME_PARTS, Reports, round_as_sent, vectors
from dome_bus.wire.sighting import PREDICTION, Sighting
from dome_bus.wire.tick import Lie, Truth

_FURTHEST = 3.0
"""In the sensor's stated ranges."""
_KINDS = {
    POSITION: reports.POINT,
    PREDICTION: reports.NEXT_POINT,
    RANGE_BEARING: reports.RANGE_AND_BEARING,
    BEARING: reports.RAY,
    RANGE: reports.RING,
}


class Reporter:
    """Reports have the axes (column, lane)."""

    def __init__(self, briefing: Briefing, lanes: Lanes) -> None:
        self._briefing, self._lanes = briefing, lanes
        # A filter's gate deals with a wild sighting, but would in time let false ones in.
        self._clutter = Clutter(briefing, doubts_all=briefing.sensor.false_sightings > 0)
        self._nowhere = Vec([0.0] * briefing.dimensions)

    def report(
        self,
        sightings: Sequence[Sighting],
        robot: Number,
        foreseen: tuple[int, Prediction, Any] | None = None,
    ) -> Floats | None:
        """Of the newest scan. ``foreseen`` is a step, its prediction, and the lanes with one."""
        picked = [self._clutter.pick(scan) for scan in scans_of(sightings)]
        sighting = next(filter(None, reversed(picked)), None)
        if sighting is None or sighting.kind not in _KINDS:
            return None
        briefing, width = self._briefing, self._briefing.dimensions
        if briefing.sensor.range and sighting.kind in (RANGE_BEARING, RANGE):
            # Such as a code for no return. The gate would let it start a track.
            is_possible = sighting.values[0] <= _FURTHEST * briefing.sensor.range
            sighting = sighting._replace(seen=sighting.seen & is_possible)
        foresees, foresight = False, self._nowhere
        if sighting.kind == PREDICTION:
            base, offset = Vec(sighting.values[:width]), self._nowhere
            of_length, of_angle = sighting.noise[0], 0.0
            foresees, foresight = True, Vec(sighting.values[width:]) - base
        else:
            reach = briefing.sensor.reach(briefing.scale)
            base, offset, of_length, of_angle = located(sighting, reach)
            if foreseen:
                step, prediction, foresees = foreseen
                ahead = coasted(prediction, sighting.step - step, briefing.horizon).ahead
                foresight = where(foresees, ahead - base - offset, foresight)
        time = round(sighting.step * TIME_PARTS) / TIME_PARTS
        kind, spread = _KINDS[sighting.kind] * sighting.seen, sqrt(of_length) / briefing.scale
        head = robot, time, kind, foresees, spread, sqrt(of_angle)
        report = self._lanes.stacked([*head, *base, *offset, *foresight])
        round_as_sent(report, width)
        return report

    def of_truth(self, truth: Truth) -> Floats:
        """It claims to be exact."""
        head = -1, truth.step, reports.POINT, 0, 0, 0
        return self._lanes.stacked([*head, *truth.position, *self._nowhere, *self._nowhere])


def falsified(share: Reports, lie: Lie, lanes: Lanes) -> Reports:
    rows, width = share.rows.reshape(*share.rows.shape[:2], -1).copy(), len(lie.next)
    columns, shift = vectors(width), lanes.stacked(lie.next)
    rows[0, columns.base] += shift
    rows[0, columns.foresight] += lanes.stacked(lie.ahead) - shift
    rows[0, NOISE : ANGLE_NOISE + 1] *= np.logical_not(lanes.flat(lie.boast))
    round_as_sent(rows[0], width)
    rows[1:, columns.base] += shift * lanes.flat(lie.relays)
    return Reports(rows.reshape(share.rows.shape))
