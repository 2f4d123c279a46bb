"""How each source's reports stand to the track: whether they fit, their bias, and their vote."""

from typing import Any, NamedTuple

import numpy as np

from dome_agents.filtering.arrays import TINY, anywhere, dot
from dome_agents.filtering.misfit import Misfit
from dome_agents.fusion.plus.course import OWN, TRUTH, Course, is_truth
from dome_agents.fusion.plus.tuning import Setting
from dome_bus.draws import Floats

_CONVINCING = 3
"""Reports that follow on from each other. Two can be chance."""
_TRUTHS_VOTE = 1e4
"""More than any team's."""


class Standing(NamedTuple):
    """Arrays begin with the sources."""

    fits: Any
    """Whether its newest report passed the gate."""
    agreement: Floats
    """The part of its last few that did."""
    bias: Floats
    """Its mean residual of late, in standard deviations."""
    weight: Floats
    defected: Floats
    """1 if it has just jumped off a track that others kept to. It fades while it agrees again."""

    @classmethod
    def on_new_track(cls, fits: Any, defected: Floats, dimensions: int) -> "Standing":
        no_bias = np.zeros((len(fits), dimensions, fits.shape[1]))
        return cls(fits, fits * 1.0, no_bias, np.ones(fits.shape), defected)


class Voice(NamedTuple):
    """What a source has to say in a vote."""

    votes: Floats
    seconds: Any
    """Whether it may back a new track."""
    proposes: Any


def judge(
    setting: Setting,
    standing: Standing,
    course: Course,
    misfit: Misfit,
    now: Any,
    fresh: Any,
    has_track: Any,
) -> tuple[Standing, Floats]:
    """Also the weight of each fresh report."""
    tuning, is_sensor = setting.tuning, ~is_truth(fresh)
    fits = np.where(
        fresh, (misfit.distance(setting.swerve) < tuning.gate) & has_track, standing.fits
    )
    whitened = misfit.whitened()
    clipped = np.sqrt(tuning.gate / np.maximum(dot(whitened, whitened), tuning.gate))
    pull = whitened * clipped[:, None] - standing.bias
    bias = standing.bias + pull * (tuning.quick_rate * (fresh & has_track))[:, None]
    # Between two that disagree a little, the track leans to the robot's own.
    tolerated = tuning.tolerated_bias * misfit.numbers
    tolerated[OWN] *= 2.0
    weight = tolerated / (tolerated + dot(bias, bias) * is_sensor)

    rate = np.maximum(tuning.quick_rate, 1.0 / np.maximum(course.heard, 1.0)) * fresh
    agreement = standing.agreement + (fits - standing.agreement) * rate
    backs = course.is_reporting(now, setting.dt) & fits
    # When two drift apart, it cannot be said which one left.
    has_jumped = (course.streak < course.heard) & (course.streak <= 1.0 / tuning.quick_rate)
    has_left = (standing.agreement > 0.5) & (agreement <= 0.5) & anywhere(backs)
    forgiven = standing.defected * (1.0 - tuning.slow_rate * (fresh & fits))
    defected = np.where(has_left & has_jumped & is_sensor, 1.0, forgiven)

    # If all sources are off alike, it is the track that lags.
    weights = weight / (np.maximum.reduce(weight * backs) + TINY) * (fresh & fits)
    return Standing(fits, agreement, bias, weight, defected), weights


def voice_of(setting: Setting, course: Course, standing: Standing, now: Any) -> Voice:
    tuning, of_truth = setting.tuning, is_truth(course.time)
    votes = np.ones(of_truth.shape)
    votes[OWN], votes[TRUTH] = tuning.own_vote, _TRUTHS_VOTE
    repute = 1.0 - (1.0 - tuning.defector_vote) * standing.defected

    # The truth outvotes everyone, so after a jump it must first hold its course: for a second for
    # each factor of ten by which it is further off than a tenth of S.
    off = dot(course.residual[TRUTH], course.residual[TRUTH]) * (10.0 / setting.scale) ** 2
    held = (course.time[TRUTH] - course.steady_since[TRUTH]) * setting.dt
    has_held = held >= np.log(off + 1.0) / np.log(100.0)
    # One rejection takes the agreement down by the rate, and may be chance.
    dissents = standing.agreement < 1.0 - 1.5 * tuning.quick_rate
    proposes = (course.streak >= _CONVINCING) & dissents & (has_held | ~of_truth)
    seconds = np.where(of_truth, proposes, course.streak >= _CONVINCING - 1)
    return Voice(votes * repute * course.is_reporting(now, setting.dt), seconds, proposes)
