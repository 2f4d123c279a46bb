"""Where is the target? One filter over all sources' reports, each weighed by the trust in it."""

from typing import Any

import numpy as np

from dome_agents.filtering.arrays import dot, some, total
from dome_agents.filtering.imm import Imm
from dome_agents.filtering.misfit import Misfit, compare
from dome_agents.filtering.window import Window
from dome_agents.fusion.plus.trust import TRUTH, Trust
from dome_agents.fusion.plus.tuning import Tuning
from dome_agents.fusion.plus.vote import Ballot, propose
from dome_agents.lanes import NEVER
from dome_agents.sensing.onboard import lifetime
from dome_bus.draws import Floats
from dome_bus.settings.briefing import Briefing
from dome_bus.wire.reports import KIND, NEXT_POINT, RAY, TIME

DEEPEST = 50
"""Steps. Later news would take too long to filter again."""
_CLEAR_LEAD = 0.1
"""Votes. With less, a tie could be won by rounding."""
_MOST_PROPOSALS = 8
"""In a lane. It keeps a vote's cost in proportion to the sources."""


def depth_of(dt: float) -> int:
    """The age, in steps, of the oldest report that is taken."""
    return min(lifetime(dt), DEEPEST)


class Track:
    def __init__(self, tuning: Tuning, briefing: Briefing, sources: int, lanes: int) -> None:
        self._gate, self._scale, self._width = tuning.gate, briefing.scale, briefing.dimensions
        self._lifetime = lifetime(briefing.dt)
        self._fastest = tuning.gate * (tuning.swerve * briefing.scale * briefing.dt) ** 2
        self.imm = Imm(briefing.dimensions, briefing.dt, briefing.scale, tuning.modes)
        self.window = Window(self.imm, depth_of(briefing.dt), lanes)
        self.trust = Trust(tuning, briefing, sources, lanes)
        self.exists = np.zeros(lanes, bool)
        self.seen_at = np.full(lanes, float(NEVER))
        """The time of the newest report behind it."""
        self.started_at = np.zeros(lanes, np.int64)

    def update(self, step: int, reports: Floats, fresh: Any) -> None:
        """``reports`` has each source's newest, and ``fresh`` marks those not given before."""
        window, has_skipped = self.window, step - self.window.step > self.window.depth
        window.open(step)
        if some(ended := self.exists & ((step - self.seen_at > self._lifetime) | has_skipped)):
            self._end(np.flatnonzero(ended))
        if some(fresh):
            times = reports[:, TIME]
            steps = np.maximum(np.rint(times), step - window.depth).astype(np.int64)
            position, misfit = self._compare(reports, steps)
            misfit, weights = self.trust.judge(step, misfit, times, fresh, self.exists)
            self._take(steps, times, misfit.evidence(position, weights), weights > 0)
            if some(proposers := self._challengers(step, reports, fresh)):
                self._vote(step, reports, steps, proposers)
        window.settle()
        self.state = self.imm.state(window.belief)

    def position_variance(self) -> Floats:
        """The expected squared error of its position now."""
        _, covariance, chances = self.window.belief
        trace = sum(covariance[:, axis, axis] for axis in range(self._width))
        variance: Floats = total(np.maximum(trace, 0.0) * chances)
        return variance

    def _compare(self, reports: Floats, steps: Any) -> tuple[Floats, Misfit]:
        """Also the position expected at each report's step."""
        expected = self.window.expected(steps)
        position, lead = expected[:, 0], _times_described(reports) - steps
        then = position + expected[:, 1] * np.maximum(lead, -1.0)[:, None]
        return position, compare(reports, then, expected[:, 2:], self._scale)

    def _take(self, steps: Any, times: Floats, evidence: Floats, counts: Any) -> None:
        self.window.add(steps, evidence, counts)
        self.seen_at = np.maximum(self.seen_at, np.maximum.reduce(np.where(counts, times, NEVER)))

    def _challengers(self, step: int, reports: Floats, fresh: Any) -> Any:
        """The sources whose report is put to the vote."""
        trust = self.trust
        rejected = fresh & ~trust.fits
        if not some(rejected):
            return rejected
        seconds, proposes = trust.steadiness()
        votes = trust.votes(step)
        against = total(votes * seconds * (1.0 - trust.agreement))
        backing = total((votes * trust.agreement)[:TRUTH])
        # Any few ranges or bearings cross somewhere, so that many may back both tracks.
        shared = self._width * np.logical_or.reduce(reports[:, KIND] >= RAY)
        may_win = against + shared > backing + _CLEAR_LEAD
        return rejected & ((proposes & may_win) | ~self.exists)

    def _vote(self, step: int, reports: Floats, steps: Any, proposers: Any) -> None:
        trust = self.trust
        first_few = np.add.accumulate(proposers * 1) <= _MOST_PROPOSALS
        first_few[TRUTH] = True
        lanes, proposer = np.nonzero((proposers & first_few).T)
        votes = trust.votes(step) * (step - reports[:, TIME] <= self.window.depth)
        exists, votes = self.exists[lanes], votes[:, lanes]
        velocity = self.window.expected(np.full((1, len(self.exists)), step))[0, 1][:, lanes]
        # A track that was wrong about the place was probably right about the velocity.
        is_settled = step - self.started_at[lanes] > self._lifetime // 5
        ballot = Ballot(
            proposer,
            velocity * (exists & is_settled & (dot(velocity, velocity) < self._fastest)),
            reports[..., lanes],
            _times_described(reports)[:, lanes],
            trust.noise[:, lanes],
            votes > 0,
        )
        proposal = propose(ballot, self._scale, trust.swerve, self._gate)
        agreement = trust.agreement[:, lanes] * exists
        is_steady = trust.steadiness()[0][:, lanes] | ~exists
        leads = total(votes * np.where(proposal.fits, (1.0 - agreement) * is_steady, -agreement))

        # Each lane's best proposal. Of equal ones it is the truth's, or else the first.
        order = np.lexsort((proposer != len(reports) - 1, -leads, lanes))
        best = order[np.diff(lanes[order], prepend=-1) > 0]
        best = best[leads[best] > _CLEAR_LEAD]
        if not len(best):
            return
        won, fits, velocity = lanes[best], proposal.fits[:, best], ballot.velocity[:, best]
        first = np.minimum.reduce(np.where(fits, steps[:, won], step))
        position = proposal.position[:, best] + velocity * (first - proposal.time[best])
        motion = np.concatenate([position, velocity])
        self.window.restart(won, first, motion, proposal.variance[best])
        self.exists[won], self.started_at[won] = True, step

        backers, restarted = np.zeros(proposers.shape, bool), np.zeros(len(self.exists), bool)
        backers[:, won], restarted[won] = fits, True
        position, misfit = self._compare(reports, steps)
        evidence = trust.with_real_noise(misfit).evidence(position, backers * 1.0)
        self.seen_at[won] = NEVER
        self._take(steps, reports[:, TIME], evidence, backers)
        trust.start_over(restarted, backers, misfit)

    def _end(self, lanes: Any) -> None:
        """The filter rests where the target was lost, until a vote starts it again."""
        self.exists[lanes] = False
        position = self.state[0][:, lanes]
        steps = np.full(len(lanes), self.window.step)
        motion = np.concatenate([position, position * 0.0])
        self.window.restart(lanes, steps, motion, np.zeros(len(lanes)))


def _times_described(reports: Floats) -> Floats:
    times: Floats = reports[:, TIME] + (reports[:, KIND] == NEXT_POINT)
    return times
