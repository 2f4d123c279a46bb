"""How each source's reports follow on from each other, which shows its real noise and its jumps.

It all goes by the change in the source's residual, which a bias or a lagging track leaves alone.
"""

from typing import Any, NamedTuple

import numpy as np

from dome_agents.filtering.arrays import TINY, dot, total
from dome_agents.filtering.misfit import LEAST_NOISE, Misfit
from dome_agents.fusion.plus.tuning import Setting
from dome_agents.lanes import NEVER
from dome_bus.draws import Floats

OWN, TRUTH = 0, -1
"""Their places among the sources."""
_NEW_LEVEL = 3.0
"""The logarithm of a ratio of variances that is seldom chance twice in a row."""
_ARITHMETIC = 1.6
"""A squared Gaussian's mean over its geometric mean: 1.8 in 2-D, 1.45 in 3-D. A sensor's stated
noise stands until it is clearly wrong, so only the truth's is scaled by it."""
_WILDEST = 10.0
"""In S. A larger jitter is a fault, for the gate to deal with."""
_EVIDENT = 0.1
"""Of a swerve's variance: more jitter than an ordinary manoeuvre gives an exact truth."""


class Course(NamedTuple):
    """Arrays begin with the sources."""

    heard: Floats
    """Its reports so far."""
    time: Floats
    delay: Floats
    gap: Floats
    """Its usual one."""
    residual: Floats
    slip: Floats
    """How far that last moved in a step."""
    place: Floats
    velocity: Floats
    """By its own reports alone."""
    doubt: Floats
    """The track's variance at its last report."""
    streak: Floats
    """Reports since its last jump."""
    steady_since: Floats
    noise: Floats
    """The variance on an axis that it has shown."""
    surprise: Floats
    """The logarithm of its last jitter over that."""

    def is_reporting(self, now: Any, dt: float) -> Any:
        """Within a second, or three of its usual gaps."""
        return now - self.time <= np.maximum(3.0 * self.gap, 1.0 / dt) + self.delay

    def with_real_noise(self, misfit: Misfit) -> Misfit:
        """A source is as noisy as it says or as it has shown itself, whichever is more."""
        return misfit.noisier(np.maximum(self.noise - misfit.mean_of(misfit.noise), 0.0))


class _Change(NamedTuple):
    """From each source's last report to its newest."""

    counts: Any
    gap: Floats
    vector: Floats
    squared: Floats
    noise: Floats
    """The source's variance on an axis."""
    doubt: Floats
    """What the track's own error may add to that of the change."""


def of_strangers(setting: Setting, sources: int, dimensions: int, lanes: int) -> Course:
    zero, nowhere = np.zeros((sources, lanes)), np.zeros((sources, dimensions, lanes))
    # A stranger's claim to be precise waits for its second report. The truth's does not.
    noise = zero + np.where(is_truth(zero), (LEAST_NOISE * setting.scale) ** 2, setting.swerve)
    vectors = dict.fromkeys(("residual", "slip", "place", "velocity"), nowhere)
    blank = Course._make([zero] * len(Course._fields))
    return blank._replace(time=zero + NEVER, noise=noise, **vectors)


def follow(
    setting: Setting,
    course: Course,
    misfit: Misfit,
    place: Floats,
    times: Floats,
    now: Any,
    fresh: Any,
) -> tuple[Course, Floats]:
    """Learn from the fresh reports. Also returns a further variance for this step's truth.

    That is its change beyond what a manoeuvre explains. An exact truth that turns noisy would throw
    the filter before any mean could show it.
    """
    tuning, doubt, vector = (
        setting.tuning,
        misfit.mean_of(misfit.doubt),
        misfit.residual - course.residual,
    )
    change = _Change(
        counts=fresh & (course.heard > 0),
        gap=np.maximum(times - course.time, TINY),
        vector=vector,
        squared=dot(vector, vector),
        noise=np.maximum(misfit.mean_of(misfit.noise), course.noise),
        doubt=doubt + course.doubt,
    )
    allowed = change.noise * 2.0 + change.doubt + setting.swerve * change.gap * change.gap
    is_small = change.squared < allowed * tuning.gate
    # A steady slip, however large, is the track's fault.
    bend = vector - course.slip * change.gap[:, None]
    is_slipping = ~is_small & (dot(bend, bend) * tuning.gate < change.squared)
    follows_on = change.counts & (is_small | is_slipping)
    has_jumped = fresh & ~follows_on

    jitter = change.squared / (2.0 * misfit.numbers)
    noise, surprise = _noise(setting, course, change, jitter, is_slipping)
    gap_rate = np.maximum(tuning.steady_rate, 1.0 / np.maximum(course.heard, 1.0)) * change.counts
    velocity = (place - course.place) / change.gap[:, None]
    followed = Course(
        heard=course.heard + fresh,
        time=np.where(fresh, times, course.time),
        delay=np.where(fresh, now - times, course.delay),
        gap=course.gap + (change.gap - course.gap) * gap_rate,
        residual=np.where(fresh[:, None], misfit.residual, course.residual),
        slip=np.where(change.counts[:, None], vector / change.gap[:, None], course.slip),
        place=np.where(fresh[:, None], place, course.place),
        velocity=course.velocity
        + (velocity - course.velocity) * (follows_on * tuning.quick_rate)[:, None],
        doubt=np.where(fresh, doubt, course.doubt),
        streak=np.where(has_jumped, 1.0, course.streak + fresh),
        steady_since=np.where(has_jumped, times, course.steady_since),
        noise=noise,
        surprise=np.where(change.counts, surprise, course.surprise),
    )
    jolt = np.maximum(jitter - change.doubt - setting.swerve / 2.0, 0.0)
    return followed, jolt * change.counts * is_truth(jolt)


def _noise(
    setting: Setting, course: Course, change: _Change, jitter: Floats, is_slipping: Any
) -> tuple[Floats, Floats]:
    """The new noise, and the surprise. The mean is geometric, so one jump counts for little."""
    tuning, of_truth = setting.tuning, is_truth(jitter)
    # The track's own error may be in the change, so the noise is only known to lie in a span.
    most = jitter * np.where(of_truth, _ARITHMETIC, 1.0) + (LEAST_NOISE * setting.scale) ** 2
    least = most - change.doubt
    least[TRUTH] = np.minimum(least[TRUTH], _truths_own_jitter(change, tuning.gate))
    sample = np.minimum(np.maximum(course.noise, least * ~is_slipping), most)

    surprise = np.log(sample / course.noise)
    is_new_level = np.minimum(np.abs(surprise), np.abs(course.surprise)) > _NEW_LEVEL
    rate = np.where(is_new_level, tuning.quick_rate, tuning.steady_rate)
    rate = np.maximum(rate, 1.0 / np.maximum(course.heard, 1.0))
    # The truth is taken for exact until shown otherwise, so at first one sample is enough.
    is_shown = (sample > setting.swerve * _EVIDENT) & (surprise > _NEW_LEVEL)
    rate = np.where(of_truth & is_shown & (course.heard < 1.0 / tuning.steady_rate), 1.0, rate)
    counts = change.counts & (jitter < (_WILDEST * setting.scale) ** 2)
    return course.noise * np.exp(surprise * rate * counts), surprise


def _truths_own_jitter(change: _Change, gate: float) -> Floats:
    """What the sensors show too, as far as their mean can tell, is the target's doing."""
    are_alike = change.counts & (change.gap == change.gap[TRUTH]) & ~is_truth(change.gap)
    weights = are_alike / (change.noise + change.squared / gate)
    weight = total(weights) + TINY
    apart = change.vector[TRUTH] - total(change.vector * weights[:, None]) / weight
    of_their_mean = total(change.noise * weights * weights) / (weight * weight)
    jitter: Floats = dot(apart, apart) * (_ARITHMETIC / (2.0 * len(apart))) - of_their_mean * 4.0
    return jitter


def is_truth(by_source: Any) -> Any:
    return (np.arange(len(by_source)) == len(by_source) - 1)[:, None]
