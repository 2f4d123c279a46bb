"""Where is the target? One filter over all sources' reports, each weighed by the trust in it."""

from typing import Any, NamedTuple

import numpy as np

from dome_agents.filtering.arrays import anywhere, dot, some, total
from dome_agents.filtering.imm import imm_for, outlook
from dome_agents.filtering.misfit import Misfit, compare
from dome_agents.filtering.unrolling import unrolled
from dome_agents.filtering.window import Window
from dome_agents.fusion.plus.trust import (
    CLEAR_LEAD,
    TRUTH,
    Course,
    Standing,
    Trust,
    started_over,
    with_real_noise,
)
from dome_agents.fusion.plus.tuning import Tuning
from dome_agents.fusion.plus.vote import Ballot, Proposal, propose
from dome_agents.lanes import NEVER
from dome_agents.sensing.onboard import lifetime
from dome_bus.draws import Floats
from dome_bus.settings.briefing import Briefing
from dome_bus.wire.reports import KIND, NEXT_POINT, RAY, TIME, vectors

DEEPEST = 50
"""Steps. Later news would take too long to filter again."""
_FARTHEST_FIRST_FIX = 30.0
"""In S."""
_VELOCITY_DOUBT = 0.1
"""In S a second. It keeps an exact report from between two steps from feeding back on itself."""
_SETTLED_DOUBT = 0.1
"""Of a new track's variance in velocity, where an old one hands that on."""
_MOST_PROPOSALS = 8
"""In a lane. It keeps a vote's cost in proportion to the sources."""


def depth_of(dt: float) -> int:
    """The age, in steps, of the oldest report that is taken."""
    return min(lifetime(dt), DEEPEST)


class _Assessment(NamedTuple):
    record: tuple[Course, Standing]
    evidence: Floats
    counts: Any
    challengers: Any
    """The sources whose report is to be put to the vote."""


@unrolled
def _assess(
    trust: Trust,
    reports: Floats,
    steps: Any,
    expected: Floats,
    fresh: Any,
    exists: Any,
    now: Floats,
    record: tuple[Course, Standing],
) -> _Assessment:
    (before, standing), (base, offset, _) = record, vectors(expected.shape[2])
    misfit = _compare(reports, steps, expected, trust)
    course = trust.follow(
        before, misfit, reports[:, base] + reports[:, offset], reports[:, TIME], now, fresh
    )
    misfit = with_real_noise(misfit, course)
    standing, weights = trust.judge(standing, course, misfit, now, fresh, exists)
    evidence = _evidence(misfit.noisier(trust.jolt(before, misfit)), reports, expected, weights)

    voice = trust.voice(course, standing, now)
    # Any few ranges or bearings cross somewhere.
    shared = expected.shape[2] * anywhere(reports[:, KIND] >= RAY)
    is_heard = (voice.proposes & trust.may_win(standing, voice, shared)) | ~exists
    return _Assessment((course, standing), evidence, weights > 0, fresh & ~standing.fits & is_heard)


class Track:
    """Its arrays with sources have the robot's own first, and the truth last."""

    def __init__(self, tuning: Tuning, briefing: Briefing, sources: int, lanes: int) -> None:
        width, dt, scale = briefing.dimensions, briefing.dt, briefing.scale
        self._lifetime, self._horizon = lifetime(dt), briefing.horizon
        self._imm = imm_for(width, dt, scale, tuning.modes)
        self.window = Window(self._imm, depth_of(dt), lanes)
        self.trust = Trust(tuning, dt, scale)
        self._record = self.trust.of_strangers(sources, width, lanes)
        self.exists = np.zeros(lanes, bool)
        self.seen_at = np.full(lanes, float(NEVER))
        """The time of the newest report behind it."""
        self.started_at = np.zeros(lanes, np.int64)

    def forget(self, strangers: Any) -> None:
        self._record = self.trust.forgotten(self._record, strangers)

    def credit(self) -> Floats:
        """How far each source is believed, from 0 to 1."""
        course, standing = self._record
        is_witness = self.trust.witnesses(course, self.window.step)
        credit: Floats = standing.weight * standing.agreement * is_witness
        return credit

    def update(self, step: int, reports: Floats, fresh: Any) -> None:
        """``reports`` has each source's newest, and ``fresh`` marks those not given before."""
        window, has_skipped = self.window, step - self.window.step > self.window.depth
        window.open(step)
        if some(ended := self.exists & ((step - self.seen_at > self._lifetime) | has_skipped)):
            self._end(np.flatnonzero(ended))
        if some(fresh):
            steps = np.maximum(np.rint(reports[:, TIME]), step - window.depth).astype(np.int64)
            given = reports, steps, window.expected(steps), fresh, self.exists
            found = _assess(self.trust, *given, np.array([float(step)]), self._record)
            self._record = found.record
            self._take(steps, reports, found.evidence, found.counts)
            if some(found.challengers):
                self._vote(step, reports, steps, found.challengers)
        window.settle()
        self.outlook = outlook((self._imm, self._horizon), window.belief)

    def _take(self, steps: Any, reports: Floats, evidence: Floats, counts: Any) -> None:
        self.window.add(steps + (reports[:, KIND] == NEXT_POINT), evidence, counts)
        newest = np.maximum.reduce(np.where(counts, reports[:, TIME], NEVER))
        self.seen_at = np.maximum(self.seen_at, newest)

    def _vote(self, step: int, reports: Floats, steps: Any, proposers: Any) -> None:
        """A proposal's lead is the votes that it would gain, less those that it would lose."""
        trust, (course, standing) = self.trust, self._record
        first_few = np.add.accumulate(proposers * 1) <= _MOST_PROPOSALS
        first_few[TRUTH] = True
        lanes, proposer = np.nonzero((proposers & first_few).T)
        voice, exists = trust.voice(course, standing, step), self.exists[lanes]
        votes = (voice.votes * (step - reports[:, TIME] <= self.window.depth))[:, lanes]
        votes[TRUTH] *= exists | self._is_truth_credible(reports, voice.votes > 0)[lanes]
        velocity, doubt = self._likely_velocity(reports, proposer, lanes)
        times = _times_described(reports)[:, lanes]
        ballot = Ballot(
            proposer, velocity, reports[..., lanes], times, course.noise[:, lanes], votes > 0
        )
        proposal = propose(ballot, trust.scale, trust.swerve, trust.tuning.gate)
        agreement, seconds = (
            standing.agreement[:, lanes] * exists,
            voice.seconds[:, lanes] | ~exists,
        )
        # A sensor's wide gate may take in an exact truth that fits the present track far better.
        allowed = dot(course.residual, course.residual) + trust.tuning.gate * course.noise
        fits = proposal.fits.copy()
        fits[TRUTH] &= (proposal.misses[TRUTH] <= allowed[TRUTH, lanes]) | ~exists
        leads = total(votes * np.where(fits, (1.0 - agreement) * seconds, -agreement))

        # Each lane's best proposal. Of equal ones it is the truth's, or else the first.
        order = np.lexsort((proposer != len(reports) - 1, -leads, lanes))
        best = order[np.diff(lanes[order], prepend=-1) > 0]
        if len(best := best[leads[best] > CLEAR_LEAD]):
            motion = np.concatenate([velocity, [doubt]])
            winner = Proposal(*(one[..., best] for one in proposal))
            self._restart(lanes[best], winner, motion[:, best], reports, steps)

    def _is_truth_credible(self, reports: Floats, present: Any) -> Any:
        """A first fix that is far from every sighting may be a receiver's zero, so must wait."""
        base = reports[:, vectors(self._imm.dimensions).base]
        apart = base[:TRUTH] - base[TRUTH]
        is_near = dot(apart, apart) < (_FARTHEST_FIRST_FIX * self.trust.scale) ** 2
        return anywhere(is_near & present[:TRUTH]) | ~anywhere(present[:TRUTH])

    def _likely_velocity(self, reports: Floats, proposer: Any, lanes: Any) -> tuple[Floats, Floats]:
        """For each proposal's track, with the ``doubt`` of ``Imm.start``."""
        window, (course, _), trust = self.window, self._record, self.trust
        # A settled track that is wrong about the place is probably right about the velocity.
        kept = window.expected(np.full((1, len(self.exists)), window.step))[0, 1][:, lanes]
        is_settled = (self.exists & (window.step - self.started_at > self._lifetime // 5))[lanes]
        is_settled &= dot(kept, kept) < trust.tuning.gate * trust.swerve

        # A new track's velocity could not catch up with a target that is far faster than S.
        shown = course.velocity[proposer, :, lanes].T
        usual = trust.swerve + course.noise[proposer, lanes] * trust.tuning.quick_rate**2
        is_fast = (dot(shown, shown) > trust.tuning.gate * usual) & (
            reports[proposer, KIND, lanes] < RAY
        )
        doubt = np.where(is_settled & ~is_fast, _SETTLED_DOUBT, 1.0)
        return np.where(is_fast, shown, kept * is_settled), doubt

    def _restart(
        self, lanes: Any, winner: Proposal, motion: Floats, reports: Floats, steps: Any
    ) -> None:
        """From the oldest report that backs the winner."""
        window = self.window
        first = np.minimum.reduce(np.where(winner.fits, steps[:, lanes], window.step))
        position = winner.position + motion[:-1] * (first - winner.time)
        window.restart(lanes, first, np.concatenate([position, motion]), winner.variance)
        self.exists, self.started_at = self.exists.copy(), self.started_at.copy()
        self.exists[lanes], self.started_at[lanes], self.seen_at[lanes] = True, window.step, NEVER

        backers, restarted = np.zeros(steps.shape, bool), np.zeros(len(self.exists), bool)
        backers[:, lanes], restarted[lanes] = winner.fits, True
        expected = window.expected(steps)
        misfit = _compare(reports, steps, expected, self.trust)
        evidence = _evidence(
            with_real_noise(misfit, self._record[0]), reports, expected, backers * 1.0
        )
        self._take(steps, reports, evidence, backers)
        self._record = started_over(self._record, restarted, backers, misfit)

    def _end(self, lanes: Any) -> None:
        """The filter rests where the target was lost, until a vote starts it again."""
        self.exists = self.exists.copy()
        self.exists[lanes] = False
        position, steps = self.outlook.state[0][:, lanes], np.full(len(lanes), self.window.step)
        motion = np.concatenate([position, position * 0.0, np.ones((1, len(lanes)))])
        self.window.restart(lanes, steps, motion, np.zeros(len(lanes)))


def _compare(reports: Floats, steps: Any, expected: Floats, trust: Trust) -> Misfit:
    """With what was ``expected`` of the step nearest to each, moved to its very time."""
    lead = np.maximum(_times_described(reports) - steps, -1.0)
    position = expected[:, 0] + expected[:, 1] * lead[:, None]
    moved = np.maximum(reports[:, TIME] - steps, -1.0) * (_VELOCITY_DOUBT * trust.scale * trust.dt)
    return compare(reports, position, expected[:, 2:], trust.scale).noisier(moved * moved)


def _evidence(misfit: Misfit, reports: Floats, expected: Floats, weights: Floats) -> Floats:
    """About the step that each is filed under: for a prediction, the one after its own."""
    is_next = reports[:, KIND, None] == NEXT_POINT
    return misfit.evidence(expected[:, 0] + expected[:, 1] * is_next, weights)


def _times_described(reports: Floats) -> Floats:
    times: Floats = reports[:, TIME] + (reports[:, KIND] == NEXT_POINT)
    return times
