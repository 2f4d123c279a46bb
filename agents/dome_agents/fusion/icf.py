"""The filter of Kamal, Farrell and Roy-Chowdhury, "Information Weighted Consensus Filters and
Their Application in Distributed Camera Networks", extended to ranges and bearings.

Each robot adds its sighting to an N-th of its prior information. The team averages that, in the
one round of messages that a step has, and N times the average is the posterior.
"""

from collections.abc import Sequence
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from dome_agents.filtering.arrays import Lanes, solved, some, total
from dome_agents.filtering.imm import START_SPREADS
from dome_agents.filtering.misfit import compare, times_described
from dome_agents.filtering.unrolling import unrolled
from dome_agents.fusion.base import Fused, Observation, SightingRule
from dome_agents.lanes import NEVER, where
from dome_agents.mission import Neighbour
from dome_agents.sensing.onboard import lifetime
from dome_agents.sensing.reports import Reporter
from dome_bus.draws import Floats
from dome_bus.errors import BadInput
from dome_bus.settings.briefing import Briefing
from dome_bus.vectors import Matrix, Number, Vec
from dome_bus.wire.reports import KIND, TIME, vectors
from dome_bus.wire.tick import Lie

PROCESS_NOISE = 0.2
"""The root of the white acceleration's density, with S as the unit of length."""
_PATIENCE = 10
"""Sightings outside the gate in a row, after which they are taken all the same."""
_BOAST = 100.0


class InformationShare(NamedTuple):
    """The estimate, and three blocks of its information matrix. Time is in steps."""

    position: Vec
    velocity: Vec
    of_position: Matrix
    of_both: Matrix
    of_velocity: Matrix
    sighted_at: Number


class Icf(SightingRule[InformationShare]):
    """``agility`` scales the manoeuvres expected. ``gate`` is a squared Mahalanobis distance."""

    Share = InformationShare
    stackable = True

    def __init__(self, briefing: Briefing, agility: float = 1.0, gate: float = 50.0) -> None:
        if not (0 < agility < 1e6 and gate > 0):
            raise BadInput("agility must be above 0 and below 1e6, and gate above 0")
        self.briefing, self._gate = briefing, gate
        self._lanes = lanes = Lanes(briefing.robot)
        self._reporter = Reporter(briefing, lanes)
        width, pace = briefing.dimensions, briefing.scale * briefing.dt
        self._p, self._v = slice(width), slice(width, None)
        self._identity = np.eye(2 * width)[:, :, None] * np.ones(lanes.count)
        density = (PROCESS_NOISE * agility * pace) ** 2 * briefing.dt
        self._added = np.kron([[1 / 3, 1 / 2], [1 / 2, 1]], np.eye(width))[:, :, None] * density
        spreads = START_SPREADS[0] * briefing.scale, START_SPREADS[1] * pace
        self._unknown = self._identity * np.repeat(spreads, width)[:, None] ** 2
        self._mean, self._covariance = np.zeros((2 * width, lanes.count)), self._unknown
        self._sighted_at, self._rejected = np.full(lanes.count, float(NEVER)), np.zeros(lanes.count)
        self._step = NEVER

    def observe(self, observation: Observation) -> InformationShare | None:
        step, briefing, lanes, p, v = observation.step, self.briefing, self._lanes, self._p, self._v
        self._predict(step)
        self._exists = step - self._sighted_at <= lifetime(briefing.dt)
        self._covariance = np.where(self._exists, self._covariance, self._unknown)
        self._mean = np.where(self._exists, self._mean, 0.0)
        report = self._reporter.report(
            [one for one in observation.sightings if one.robot is None], briefing.robot
        )
        pull, information = self._mean * 0.0, self._inverse(self._covariance) / briefing.robots
        if report is not None and some(report[KIND]):
            evidence, lead = self._evidence(step, report)
            # The sighting is of the position ``lead`` steps on: p + lead v.
            for rows, factor in (p, 1.0), (v, lead):
                information[rows, p] += evidence[:, :-1] * factor
                information[rows, v] += evidence[:, :-1] * (factor * lead)
                pull[rows] = evidence[:, -1] * factor
        self._information = information
        self._local = self._mean + self._solve(information, pull)
        self.is_sharing = lanes.number(self._exists)
        if not some(self._exists):
            return None
        blocks = (information[rows, columns] for rows, columns in ((p, p), (p, v), (v, v)))
        estimate = (lanes.vector(self._local[part]) for part in (p, v))
        matrices = (Matrix(map(lanes.vector, block)) for block in blocks)
        return InformationShare._make([*estimate, *matrices, lanes.number(self._sighted_at)])

    def fuse(self, neighbours: Sequence[Neighbour[InformationShare]]) -> Fused | None:
        lanes, p, v = self._lanes, self._p, self._v
        present = np.array([self._exists, *(lanes.flat(one.heard) for one in neighbours)])
        exists = np.logical_or.reduce(present)
        present[0] |= ~exists
        weights = present / total(present * 1.0)
        information, pull = self._information * weights[0], self._mean * 0.0
        for one, weight in zip(neighbours, weights[1:], strict=True):
            mean, theirs = self._unpacked(one.share)
            information = information + theirs * weight
            pull = pull + total((theirs * (mean - self._local)[:, None]) * weight)
            dated = np.where(weight > 0, lanes.flat(one.share.sighted_at), NEVER)
            self._sighted_at = np.maximum(self._sighted_at, np.minimum(dated, self._step))
        self._mean = np.where(exists, self._local + self._solve(information, pull), 0.0)
        self._covariance = self._inverse(information * self.briefing.robots)
        exists &= self._step - self._sighted_at <= lifetime(self.briefing.dt)
        self.is_predicting = lanes.number(exists)
        if not some(exists):
            return None
        next_, ahead = (self._mean[p] + self._mean[v] * n for n in (1, self.briefing.horizon))
        return Fused(lanes.vector(next_), lanes.vector(ahead), list(map(lanes.number, weights)))

    def falsify(self, share: InformationShare, lie: Lie) -> InformationShare:
        boast = where(lie.boast, _BOAST, 1.0)
        faster = (lie.ahead - lie.next) / self.briefing.horizon
        blocks = (Matrix(row * boast for row in block) for block in share[2:5])
        moved = share.position + lie.next, share.velocity + faster
        return InformationShare._make([*moved, *blocks, share.sighted_at])

    def _predict(self, step: int) -> None:
        p, v, mean, covariance = self._p, self._v, self._mean.copy(), self._covariance.copy()
        for _ in range(min(step - self._step, lifetime(self.briefing.dt) + 1)):
            for moved in (mean, covariance, covariance.swapaxes(0, 1)):
                moved[p] += moved[v]
            covariance += self._added
        self._mean, self._covariance, self._step = mean, covariance, step

    def _evidence(self, step: int, report: Floats) -> tuple[Floats, Floats]:
        """About the prior, and its lead. A robot with no track starts one where it sees."""
        p, v, columns = self._p, self._v, vectors(self.briefing.dimensions)
        is_seen = report[KIND] > 0
        guess = report[columns.base] + report[columns.offset]
        self._mean = np.where(
            is_seen & ~self._exists, np.concatenate([guess, guess * 0.0]), self._mean
        )
        lead = times_described(report[None])[0] - step
        lead = np.maximum(lead, -lifetime(self.briefing.dt))
        then = self._mean[p] + self._mean[v] * lead
        misfit = compare(
            report[None], then[None], self._covariance[None, p, p], self.briefing.scale
        )
        is_wild = misfit.distance()[0] > self._gate
        self._rejected = np.where(is_seen, (self._rejected + 1) * is_wild, self._rejected)
        counts = is_seen & (~is_wild | (self._rejected > _PATIENCE))
        self._sighted_at = np.where(
            counts, np.maximum(self._sighted_at, report[TIME]), self._sighted_at
        )
        self._exists = self._exists | counts
        return misfit.evidence(then[None] * 0.0, counts[None] * 1.0)[0], lead

    def _unpacked(self, share: InformationShare) -> tuple[Floats, Floats]:
        width, blocks = self.briefing.dimensions, (row for one in share[2:5] for row in one)
        numbers = self._lanes.stacked([*share.position, *share.velocity, *chain(*blocks)])
        return numbers[: 2 * width], numbers[2 * width :][_places(width)]

    def _inverse(self, matrix: Floats) -> Floats:
        (inverse,) = _solved(None, np.concatenate([matrix, self._identity], axis=1))
        return (inverse + inverse.swapaxes(0, 1)) * 0.5

    def _solve(self, matrix: Floats, right: Floats) -> Floats:
        return _solved(None, np.concatenate([matrix, right[:, None]], axis=1))[0][:, 0]


@cache
def _places(width: int) -> Any:
    """Where each number of the information matrix is, among those of its three blocks."""
    upper_left, both, lower_right = np.arange(3 * width * width).reshape(3, width, width)
    return np.block([[upper_left, both], [both.T, lower_right]])


@unrolled
def _solved(_: None, rows: Floats) -> tuple[Floats]:
    return (solved(rows.copy()),)
