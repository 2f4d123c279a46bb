"""What a robot learns of each source of reports: its real noise, its bias, and its standing."""

from typing import Any, NamedTuple

import numpy as np

from dome_agents.filtering.arrays import TINY, anywhere, dot, total
from dome_agents.filtering.misfit import LEAST_NOISE, Misfit
from dome_agents.fusion.plus.tuning import Tuning
from dome_agents.lanes import NEVER, where
from dome_bus.draws import Floats

OWN, TRUTH = 0, -1
"""Their places among the sources."""
CLEAR_LEAD = 0.1
"""Votes. With less, a tie could be won by rounding."""
_CONVINCING = 3
"""Reports that follow on from each other. Two can be chance."""
_NEW_LEVEL = 3.0
"""The logarithm of a ratio of variances that is seldom chance twice in a row."""
_ARITHMETIC = 1.6
"""A squared Gaussian's mean over its geometric mean: 1.8 in 2-D, 1.45 in 3-D. A sensor's stated
noise stands until it is clearly wrong, so only the truth's is scaled by it."""
_EVIDENT = 0.1
"""Of a swerve's variance: more jitter than an ordinary manoeuvre gives an exact truth."""
_STRAY = 12.0
"""A change of this many variances halves a sensor's say in what the target did."""
_TRUTHS_VOTE = 1e4
"""More than any team's."""


class Course(NamedTuple):
    """How a source's reports follow on from each other. Arrays have the axes (source, lane)."""

    heard: Floats
    """Its reports so far."""
    time: Floats
    delay: Floats
    gap: Floats
    """Its usual one."""
    residual: Floats
    slip: Floats
    """How far that moved in a step."""
    place: Floats
    velocity: Floats
    """By its own reports alone, for a target that is far faster than S."""
    doubt: Floats
    """The track's variance at its last report."""
    streak: Floats
    """Reports since its last jump."""
    steady_since: Floats
    noise: Floats
    """The variance on an axis that it has shown."""
    surprise: Floats
    """The logarithm of its last jitter over that."""


class Standing(NamedTuple):
    """How a source's reports stand to the track."""

    fits: Any
    """Whether its newest passed the gate."""
    agreement: Floats
    """The part of its last few that did."""
    bias: Floats
    """Its mean residual of late, in standard deviations."""
    weight: Floats
    defected: Floats
    """1 if it has just jumped off a track that others kept to. It fades while it agrees again."""


class Voice(NamedTuple):
    """What a source has to say in a vote."""

    votes: Floats
    seconds: Any
    """Whether it may back a new track."""
    proposes: Any


class Trust(NamedTuple):
    tuning: Tuning
    dt: float
    scale: float

    @property
    def swerve(self) -> float:
        """The variance that a sudden manoeuvre may add in a step."""
        return (self.tuning.swerve * self.scale * self.dt) ** 2

    def of_strangers(self, sources: int, dimensions: int, lanes: int) -> tuple[Course, Standing]:
        zero, nowhere = np.zeros((sources, lanes)), np.zeros((sources, dimensions, lanes))
        # A stranger's claim to be precise waits for its second report. The truth's does not.
        noise = zero + np.where(_is_truth(zero), (LEAST_NOISE * self.scale) ** 2, self.swerve)
        vectors = dict.fromkeys(("residual", "slip", "place", "velocity"), nowhere)
        course = Course._make([zero] * len(Course._fields))
        course = course._replace(time=zero + NEVER, noise=noise, **vectors)
        return course, Standing(zero > 0, zero, nowhere, zero + 1.0, zero)

    def forgotten(self, record: tuple[Course, Standing], strangers: Any) -> tuple[Course, Standing]:
        def either(fresh: Floats, kept: Floats) -> Floats:
            return np.where(strangers if kept.ndim == 2 else strangers[:, None], fresh, kept)

        course, standing = self.of_strangers(*record[0].residual.shape)
        return Course(*map(either, course, record[0])), Standing(*map(either, standing, record[1]))

    def follow(
        self, course: Course, misfit: Misfit, place: Floats, times: Floats, now: Any, fresh: Any
    ) -> Course:
        """Learn from the change in the residual, which a bias or a lagging track leaves alone."""
        tuning, gap, follows = self.tuning, times - course.time, fresh & (course.heard > 0)
        squared, doubt = _jitter(course, misfit)
        noise = np.maximum(misfit.mean_of(misfit.noise), course.noise)
        allowed = noise * 2.0 + doubt + course.doubt + self.swerve * gap * gap
        change = misfit.residual - course.residual
        bend = change - course.slip * gap[:, None]
        # A steady slip, however large, is the track's fault.
        is_racing = (squared >= allowed * tuning.gate) & (dot(bend, bend) * 9.0 < squared)
        has_jumped = fresh & ~(follows & ((squared < allowed * tuning.gate) | is_racing))

        # The track's own error may be in the change, so the noise is only known to lie in a span.
        # The mean is geometric, so that one jump counts for little.
        most = (
            squared * np.where(_is_truth(gap), _ARITHMETIC, 1.0) / (2.0 * misfit.numbers)
            + (LEAST_NOISE * self.scale) ** 2
        )
        least = most - doubt - course.doubt
        least[TRUTH] = np.minimum(least[TRUTH], _unshared(change, noise, gap, follows))
        sample = np.minimum(np.maximum(course.noise, least * ~is_racing), most)
        surprise = np.log(sample / course.noise)
        is_new_level = np.minimum(np.abs(surprise), np.abs(course.surprise)) > _NEW_LEVEL
        pace = np.where(is_new_level, tuning.quick_rate, tuning.steady_rate)
        rate = np.maximum(pace, 1.0 / np.maximum(course.heard, 1.0)) * follows
        # The truth is taken for exact until shown otherwise, so at first one sample is enough.
        is_shown = (course.heard < 1.0 / tuning.steady_rate) & (sample > self.swerve * _EVIDENT)
        is_refuted = follows & is_shown & (surprise > _NEW_LEVEL) & _is_truth(gap)
        moved = (place - course.place) / np.maximum(gap, TINY)[:, None]
        trend = (fresh & ~has_jumped) * tuning.quick_rate
        return Course(
            heard=course.heard + fresh,
            time=np.where(fresh, times, course.time),
            delay=np.where(fresh, now - times, course.delay),
            gap=course.gap + (gap - course.gap) * rate,
            residual=np.where(fresh[:, None], misfit.residual, course.residual),
            slip=np.where(follows[:, None], change / np.maximum(gap, TINY)[:, None], course.slip),
            place=np.where(fresh[:, None], place, course.place),
            velocity=course.velocity + (moved - course.velocity) * trend[:, None],
            doubt=np.where(fresh, doubt, course.doubt),
            streak=np.where(has_jumped, 1.0, course.streak + fresh),
            steady_since=np.where(has_jumped, times, course.steady_since),
            noise=course.noise * np.exp(surprise * np.where(is_refuted, 1.0, rate)),
            surprise=np.where(follows, surprise, course.surprise),
        )

    def jolt(self, before: Course, misfit: Misfit) -> Floats:
        """The variance of the truth's newest change beyond what a manoeuvre explains.

        An exact truth that turns noisy would throw the filter before any mean could show it.
        """
        squared, doubt = _jitter(before, misfit)
        excess = squared / (2.0 * misfit.numbers) - doubt - before.doubt - self.swerve / 2.0
        jolt: Floats = np.maximum(excess, 0.0) * (before.heard > 0) * _is_truth(excess)
        return jolt

    def judge(
        self, standing: Standing, course: Course, misfit: Misfit, now: Any, fresh: Any, exists: Any
    ) -> tuple[Standing, Floats]:
        """Also the weight of each fresh report."""
        tuning, is_truth = self.tuning, _is_truth(fresh)
        fits = np.where(fresh, (misfit.distance(self.swerve) < tuning.gate) & exists, standing.fits)
        whitened = misfit.whitened()
        clipped = np.sqrt(tuning.gate / np.maximum(dot(whitened, whitened), tuning.gate))
        pull = whitened * clipped[:, None] - standing.bias
        bias = standing.bias + pull * (tuning.quick_rate * (fresh & exists))[:, None]
        # Between two that disagree a little, the track leans to the robot's own.
        tolerated = tuning.tolerated_bias * misfit.numbers
        tolerated[OWN] *= 2.0
        weight = tolerated / (tolerated + dot(bias, bias) * ~is_truth)

        rate = np.maximum(tuning.quick_rate, 1.0 / np.maximum(course.heard, 1.0)) * fresh
        agreement = standing.agreement + (fits - standing.agreement) * rate
        backs = self.witnesses(course, now) & fits
        # When two drift apart, it cannot be said which one left.
        has_jumped = (course.streak < course.heard) & (course.streak <= 1.0 / tuning.quick_rate)
        has_left = (standing.agreement > 0.5) & (agreement <= 0.5) & has_jumped
        has_left = has_left & anywhere(backs) & ~is_truth
        forgiven = standing.defected * (1.0 - tuning.slow_rate * (fresh & fits))
        # If all sources are off alike, it is the track that lags.
        weights = weight / (np.maximum.reduce(weight * backs) + TINY) * (fresh & fits)
        return Standing(fits, agreement, bias, weight, np.where(has_left, 1.0, forgiven)), weights

    def witnesses(self, course: Course, now: Any) -> Any:
        """The sources that are still reporting: within a second, or three of their usual gaps."""
        return now - course.time <= np.maximum(3.0 * course.gap, 1.0 / self.dt) + course.delay

    def voice(self, course: Course, standing: Standing, now: Any) -> Voice:
        """The truth outvotes everyone, so after a jump it must first hold its course: for a second
        for each factor of ten by which it is further off than a tenth of S."""
        tuning, is_truth = self.tuning, _is_truth(course.time)
        votes = np.ones(is_truth.shape)
        votes[OWN], votes[TRUTH] = tuning.own_vote, _TRUTHS_VOTE
        name = 1.0 - (1.0 - tuning.defector_vote) * standing.defected

        off = dot(course.residual[TRUTH], course.residual[TRUTH]) * (10.0 / self.scale) ** 2
        held = (course.time[TRUTH] - course.steady_since[TRUTH]) * self.dt
        has_held = held >= np.log(off + 1.0) / np.log(100.0)
        # One rejection takes the agreement down by the rate, and may be chance.
        dissents = standing.agreement < 1.0 - 1.5 * tuning.quick_rate
        proposes = (course.streak >= _CONVINCING) & dissents & (has_held | ~is_truth)
        seconds = np.where(is_truth, proposes, course.streak >= _CONVINCING - 1)
        return Voice(votes * name * self.witnesses(course, now), seconds, proposes)

    def may_win(self, standing: Standing, voice: Voice, shared: Any) -> Any:
        """Whether a vote is worth its time. So many ``shared`` votes may back both tracks."""
        against = total(voice.votes * voice.seconds * (1.0 - standing.agreement))
        return against + shared > total((voice.votes * standing.agreement)[:TRUTH]) + CLEAR_LEAD


def with_real_noise(misfit: Misfit, course: Course) -> Misfit:
    """A source is as noisy as it says or as it has shown itself, whichever is more."""
    return misfit.noisier(np.maximum(course.noise - misfit.mean_of(misfit.noise), 0.0))


def started_over(
    record: tuple[Course, Standing], lanes: Any, fits: Any, misfit: Misfit
) -> tuple[Course, Standing]:
    """For the lanes with a new track, which these sources fit."""
    course, standing = record
    fresh = (
        course._replace(residual=misfit.residual, doubt=misfit.mean_of(misfit.doubt)),
        Standing(fits, fits * 1.0, standing.bias * 0.0, np.ones(fits.shape), standing.defected),
    )
    either: tuple[Course, Standing] = where(lanes, fresh, record)
    return either


def _unshared(change: Floats, noise: Floats, gap: Floats, follows: Any) -> Floats:
    """The truth's jitter beyond that of the sensors. What they show too is the target's doing."""
    weights = (follows & (gap == gap[TRUTH]) & ~_is_truth(gap)) / (
        noise + dot(change, change) / _STRAY
    )
    weight = total(weights) + TINY
    apart = change[TRUTH] - total(change * weights[:, None]) / weight
    variance = total(noise * weights * weights) / (weight * weight)
    unshared: Floats = dot(apart, apart) * (_ARITHMETIC / (2.0 * len(apart))) - variance * 4.0
    return unshared


def _jitter(course: Course, misfit: Misfit) -> tuple[Floats, Floats]:
    """The squared change of each source's residual, and the track's variance now."""
    change = misfit.residual - course.residual
    return dot(change, change), misfit.mean_of(misfit.doubt)


def _is_truth(by_source: Any) -> Any:
    return (np.arange(len(by_source)) == len(by_source) - 1)[:, None]
