"""Where is the target? One filter over all sources' reports, each weighed by the trust in it."""

from typing import Any, NamedTuple

import numpy as np

from dome_agents.filtering.arrays import dot, some
from dome_agents.filtering.imm import imm_for, outlook
from dome_agents.filtering.misfit import Misfit, compare, times_described
from dome_agents.filtering.unrolling import unrolled
from dome_agents.filtering.window import Window
from dome_agents.fusion.plus.course import Course, follow, is_truth, of_strangers
from dome_agents.fusion.plus.trust import Standing, judge, voice_of
from dome_agents.fusion.plus.tuning import Setting, Tuning
from dome_agents.fusion.plus.vote import Incumbent, Proposal, elect, may_win
from dome_agents.lanes import NEVER, where
from dome_agents.sensing.onboard import lifetime, recent_steps
from dome_bus.draws import Floats
from dome_bus.settings.briefing import Briefing
from dome_bus.wire.reports import KIND, NEXT_POINT, TIME, vectors

DEEPEST = 50
"""Steps. Later news would take too long to filter again."""
_FASTEST = 1.5
"""In S a second: the mean speed that a lost target is allowed."""
_VELOCITY_DOUBT = 0.1
"""In S a second. It keeps an exact report from between two steps from feeding back on itself."""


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
    setting: Setting,
    reports: Floats,
    steps: Any,
    expected: Floats,
    fresh: Any,
    exists: Any,
    seen_at: Floats,
    now: Floats,
    record: tuple[Course, Standing],
) -> _Assessment:
    (course, standing), width = record, expected.shape[2]
    base, offset, _ = vectors(width)
    misfit, place = (
        _compare(setting, reports, steps, expected),
        reports[:, base] + reports[:, offset],
    )
    is_soon = reports[:, TIME] - course.time <= lifetime(setting.dt)
    course, jolt = follow(setting, course, misfit, place, reports[:, TIME], now, fresh)
    misfit = course.with_real_noise(misfit)
    standing, weights = judge(setting, standing, course, misfit, now, fresh, exists)
    evidence = _evidence(misfit.noisier(jolt), reports, expected, weights)

    voice = voice_of(setting, course, standing, now)
    # One report finds a lost target again if it could have got there. Otherwise it takes two.
    reach = (now - seen_at) * (_FASTEST * setting.scale * setting.dt)
    noise = misfit.noise[:, 0] + misfit.noise[:, 1]
    is_near = dot(misfit.residual, misfit.residual) < reach * reach + setting.tuning.gate * noise
    finds = ~exists & (is_near | (is_soon & (course.streak > 1.0)) | is_truth(noise))
    is_heard = (voice.proposes & may_win(standing, voice, reports, width)) | finds
    return _Assessment((course, standing), evidence, weights > 0, fresh & ~standing.fits & is_heard)


class Track:
    """Its arrays with sources have the robot's own first, and the truth last."""

    def __init__(self, tuning: Tuning, briefing: Briefing, sources: int, lanes: int) -> None:
        width, dt, scale = briefing.dimensions, briefing.dt, briefing.scale
        self.setting, self._lifetime = Setting(tuning, dt, scale, briefing.horizon), lifetime(dt)
        is_coarse = (
            not briefing.has_truth and briefing.sensor.spread(scale) >= tuning.coarse * scale
        )
        self._imm = imm_for(width, dt, scale, tuning.coarse_modes if is_coarse else tuning.modes)
        self.window = Window(self._imm, depth_of(dt), lanes)
        self._record = self._strangers(sources, lanes)
        self.exists = np.zeros(lanes, bool)
        self.seen_at = np.full(lanes, float(NEVER))
        """The time of the newest report behind it."""
        self.started_at = np.zeros(lanes, np.int64)

    def forget(self, strangers: Any) -> None:
        def either(fresh: Floats, kept: Floats) -> Floats:
            return np.where(strangers if kept.ndim == 2 else strangers[:, None], fresh, kept)

        (course, standing), (blank, unjudged) = self._record, self._strangers(*strangers.shape)
        self._record = (
            Course(*map(either, blank, course)),
            Standing(*map(either, unjudged, standing)),
        )

    def credit(self) -> Floats:
        """How far each source is believed, from 0 to 1."""
        course, standing = self._record
        is_reporting = course.is_reporting(self.window.step, self.setting.dt)
        credit: Floats = standing.weight * standing.agreement * is_reporting
        return credit

    def update(self, step: int, reports: Floats, fresh: Any) -> None:
        """``reports`` has each source's newest, and ``fresh`` marks those not given before."""
        window, has_skipped = self.window, step - self.window.step > self.window.depth
        window.open(step)
        if some(ended := self.exists & ((step - self.seen_at > self._lifetime) | has_skipped)):
            self._end(np.flatnonzero(ended))
        if some(fresh):
            steps = np.maximum(np.rint(reports[:, TIME]), step - window.depth).astype(np.int64)
            given = reports, steps, window.expected(steps), fresh, self.exists, self.seen_at
            found = _assess(self.setting, *given, np.array([float(step)]), self._record)
            self._record = found.record
            self._take(steps, reports, found.evidence, found.counts)
            if some(found.challengers):
                self._vote(step, reports, steps, found.challengers)
        window.settle()
        self.outlook = outlook((self._imm, self.setting.horizon), window.belief)

    def _take(self, steps: Any, reports: Floats, evidence: Floats, counts: Any) -> None:
        self.window.add(steps + (reports[:, KIND] == NEXT_POINT), evidence, counts)
        newest = np.maximum.reduce(np.where(counts, reports[:, TIME], NEVER))
        self.seen_at = np.maximum(self.seen_at, newest)

    def _strangers(self, sources: int, lanes: int) -> tuple[Course, Standing]:
        zero, width = np.zeros((sources, lanes)), self._imm.dimensions
        standing = Standing.on_new_track(zero > 0, zero, width)
        return of_strangers(self.setting, sources, width, lanes), standing

    def _vote(self, step: int, reports: Floats, steps: Any, proposers: Any) -> None:
        velocity = self.window.expected(np.full((1, len(self.exists)), step))[0, 1]
        is_settled = self.exists & (step - self.started_at > recent_steps(self.setting.dt))
        incumbent = Incumbent(self.exists, is_settled, velocity)
        counted = range(step - self.window.depth, step + 1)
        lanes, winners = elect(self.setting, self._record, reports, proposers, incumbent, counted)
        if len(lanes):
            self._restart(lanes, winners, reports, steps)

    def _restart(self, lanes: Any, winners: Proposal, reports: Floats, steps: Any) -> None:
        """From the winner's report, or from the oldest of those that were crossed to place it."""
        window, (course, standing) = self.window, self._record
        oldest = np.minimum.reduce(np.where(winners.fits, steps[:, lanes], window.step))
        own_step = np.minimum(np.rint(winners.time), window.step).astype(np.int64)
        first = np.where(winners.is_crossed, oldest, np.maximum(own_step, oldest))
        position = winners.position + winners.velocity * (first - winners.time)
        motion = np.concatenate([position, winners.velocity, [winners.doubt]])
        window.restart(lanes, first, motion, winners.variance)
        self.exists = self.exists.copy()
        self.exists[lanes], self.started_at[lanes], self.seen_at[lanes] = True, window.step, NEVER

        backers, is_new = np.zeros(steps.shape, bool), np.zeros(len(self.exists), bool)
        backers[:, lanes], is_new[lanes] = winners.fits, True
        expected = window.expected(steps)
        misfit = _compare(self.setting, reports, steps, expected)
        evidence = _evidence(course.with_real_noise(misfit), reports, expected, backers * 1.0)
        self._take(steps, reports, evidence, backers)
        anew = (
            course._replace(residual=misfit.residual, doubt=misfit.mean_of(misfit.doubt)),
            Standing.on_new_track(backers, standing.defected, self._imm.dimensions),
        )
        self._record = where(is_new, anew, self._record)

    def _end(self, lanes: Any) -> None:
        """The filter rests where the target was lost, until a vote starts it again."""
        self.exists = self.exists.copy()
        self.exists[lanes] = False
        position, steps = self.outlook.state[0][:, lanes], np.full(len(lanes), self.window.step)
        motion = np.concatenate([position, position * 0.0, np.ones((1, len(lanes)))])
        self.window.restart(lanes, steps, motion, np.zeros(len(lanes)))


def _compare(setting: Setting, reports: Floats, steps: Any, expected: Floats) -> Misfit:
    """With what was ``expected`` of the step nearest to each, moved to its very time."""
    lead = np.maximum(times_described(reports) - steps, -1.0)
    position = expected[:, 0] + expected[:, 1] * lead[:, None]
    moved = np.maximum(reports[:, TIME] - steps, -1.0) * (
        _VELOCITY_DOUBT * setting.scale * setting.dt
    )
    return compare(reports, position, expected[:, 2:], setting.scale).noisier(moved * moved)


def _evidence(misfit: Misfit, reports: Floats, expected: Floats, weights: Floats) -> Floats:
    """About the step that each is filed under: for a prediction, the one after its own."""
    is_next = reports[:, KIND, None] == NEXT_POINT
    return misfit.evidence(expected[:, 0] + expected[:, 1] * is_next, weights)
