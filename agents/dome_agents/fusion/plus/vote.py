"""Finds the place that most sources agree on, by trying each one's report, as RANSAC would.

A gate keeps a track safe from bad reports, and as safe from good ones once it is lost. The vote is
how a robot finds that it, and not the team, is wrong. Here each proposal has a lane of its own.
"""

from typing import Any, NamedTuple, TypeVar

import numpy as np

from dome_agents.filtering.arrays import anywhere, dot, some, total
from dome_agents.filtering.imm import START_SPREADS
from dome_agents.filtering.kalman import condition, triangle
from dome_agents.filtering.misfit import Misfit, compare, times_described
from dome_agents.fusion.plus.course import TRUTH, Course
from dome_agents.fusion.plus.trust import Standing, Voice, voice_of
from dome_agents.fusion.plus.tuning import Setting
from dome_bus.draws import Floats
from dome_bus.wire.reports import KIND, RAY, TIME, vectors

_CLEAR_LEAD = 0.1
"""Votes. With less, a tie could be won by rounding."""
_MOST_PROPOSALS = 8
"""For one robot. It keeps a vote's cost in proportion to the sources."""
_NARROWING = (1.0, 1.0, 1 / 4, 1 / 16, 1 / 64)
"""The variance within which each round of Gauss and Newton's method moves a guess."""
_FARTHEST_FIRST_FIX = 30.0
"""In S."""
_SETTLED_DOUBT = 0.1
"""Of a new track's variance in velocity, where an old one hands that on."""


class Incumbent(NamedTuple):
    exists: Any
    is_settled: Any
    velocity: Floats


class Proposal(NamedTuple):
    position: Floats
    velocity: Floats
    doubt: Floats
    """As ``Imm.start`` takes it."""
    time: Floats
    variance: Floats
    fits: Any
    """By source."""
    is_crossed: Any
    """Whether it takes several reports to place it."""


Arrays = TypeVar("Arrays", Course, Standing, Incumbent, Proposal)


def may_win(standing: Standing, voice: Voice, reports: Floats, dimensions: int) -> Any:
    """Whether a vote is worth its time. A few ranges or bearings may back both tracks."""
    against = total(voice.votes * voice.seconds * (1.0 - standing.agreement))
    shared = dimensions * anywhere(reports[:, KIND] >= RAY)
    return against + shared > total((voice.votes * standing.agreement)[:TRUTH]) + _CLEAR_LEAD


def elect(
    setting: Setting,
    record: tuple[Course, Standing],
    reports: Floats,
    proposers: Any,
    incumbent: Incumbent,
    steps: range,
) -> tuple[Any, Proposal]:
    """The robots, by lane, in which a proposal gains more votes than it loses; and the winners.

    ``steps`` are those whose reports still count, up to the present one.
    """
    first_few = np.add.accumulate(proposers * 1) <= _MOST_PROPOSALS
    first_few[TRUTH] = True
    lanes, proposer = np.nonzero((proposers & first_few).T)
    course, standing = _taken(record[0], lanes), _taken(record[1], lanes)
    incumbent = _taken(incumbent, lanes)
    reports, voice = reports[..., lanes], voice_of(setting, course, standing, steps[-1])
    votes = voice.votes * (reports[:, TIME] >= steps[0])
    bases = reports[:, vectors(len(incumbent.velocity)).base]
    votes[TRUTH] *= incumbent.exists | _is_near_a_sighting(bases, votes > 0, setting.scale)

    motion = _likely_velocity(setting, course, reports, proposer, incumbent)
    proposal, misses = _propose(setting, reports, proposer, *motion, course.noise, votes > 0)
    # A sensor's wide gate may take in an exact truth that fits the present track far better.
    allowed = dot(course.residual, course.residual) + setting.tuning.gate * course.noise
    fits = proposal.fits.copy()
    fits[TRUTH] &= (misses <= allowed)[TRUTH] | ~incumbent.exists
    agreement, seconds = standing.agreement * incumbent.exists, voice.seconds | ~incumbent.exists
    leads = total(votes * np.where(fits, (1.0 - agreement) * seconds, -agreement))

    # Each robot's best proposal. Of equal ones it is the truth's, or else the first.
    order = np.lexsort((proposer != len(reports) - 1, -leads, lanes))
    best = order[np.diff(lanes[order], prepend=-1) > 0]
    best = best[leads[best] > _CLEAR_LEAD]
    return lanes[best], _taken(proposal, best)


def _taken(arrays: Arrays, lanes: Any) -> Arrays:
    return type(arrays)(*(one[..., lanes] for one in arrays))


def _is_near_a_sighting(bases: Floats, present: Any, scale: float) -> Any:
    """A first fix of the truth that is far from all of them may be a receiver's zero."""
    apart = bases[:TRUTH] - bases[TRUTH]
    is_near = dot(apart, apart) < (_FARTHEST_FIRST_FIX * scale) ** 2
    return anywhere(is_near & present[:TRUTH]) | ~anywhere(present[:TRUTH])


def _likely_velocity(
    setting: Setting, course: Course, reports: Floats, proposer: Any, incumbent: Incumbent
) -> tuple[Floats, Floats]:
    """And its doubt. A settled track that is wrong about the place is likely right about this."""
    gate, lanes, kept = setting.tuning.gate, np.arange(len(proposer)), incumbent.velocity
    is_kept = incumbent.is_settled & (dot(kept, kept) < gate * setting.swerve)
    # A track that starts at rest could not catch up with a target that is far faster than S.
    shown = course.velocity[proposer, :, lanes].T
    usual = setting.swerve + course.noise[proposer, lanes] * setting.tuning.quick_rate**2
    is_fast = (dot(shown, shown) > gate * usual) & (reports[proposer, KIND, lanes] < RAY)
    return np.where(is_fast, shown, kept * is_kept), np.where(
        is_kept & ~is_fast, _SETTLED_DOUBT, 1.0
    )


def _propose(
    setting: Setting,
    reports: Floats,
    proposer: Any,
    velocity: Floats,
    doubt: Floats,
    least_noise: Floats,
    present: Any,
) -> tuple[Proposal, Floats]:
    """Where each proposer's report puts the target, and each source's squared distance from it."""
    lanes, width, gate = np.arange(len(proposer)), len(velocity), setting.tuning.gate
    (base, offset, _), own, times = (
        vectors(width),
        reports[proposer, :, lanes].T,
        times_described(reports),
    )
    position, time = own[base] + own[offset], times[proposer, lanes]
    apart, identity = times - time, np.eye(width)[:, :, None]
    moved = velocity * apart[:, None]
    allowance = (setting.swerve * (apart * apart * doubt + 1.0))[:, None]

    def misfit_at(position: Floats, covariance: Floats) -> Misfit:
        misfit = compare(reports, position + moved, covariance[None], setting.scale)
        return misfit._replace(noise=np.maximum(misfit.noise, least_noise[:, None]))

    exact = misfit_at(position, identity * np.zeros(len(lanes)))
    noises = exact.mean_of(exact.noise)
    # With its own variance, a vague proposal would fit everyone.
    covariance = identity * np.minimum.reduce(np.where(present, noises, noises[proposer, lanes]))
    if some(is_crossed := own[KIND] >= RAY):
        # One range or bearing leaves the place open, so the others' must cross it.
        guess, wide = position, (START_SPREADS[0] * setting.scale) ** 2 * np.ones(len(lanes))
        rows, columns, places = triangle(width)
        for part in _NARROWING:
            mean, within = guess[None].copy(), identity[None, rows, columns] * (wide * part)
            misfit = misfit_at(guess, within[0, places] / gate)
            weights = present / (1.0 + misfit.distance(allowance))
            weights[proposer, lanes] = 1.0
            condition(mean, within, total(misfit.noisier(allowance[:, 0]).evidence(guess, weights)))
            guess = mean[0]
        position = np.where(is_crossed, guess, position)
        covariance = np.where(is_crossed, within[0, places], covariance)
    misfit = misfit_at(position, covariance)
    fits = present & (misfit.distance(allowance) < gate)
    variance = np.where(is_crossed, setting.swerve, noises[proposer, lanes])
    proposal = Proposal(position, velocity, doubt, time, variance, fits, is_crossed)
    return proposal, dot(misfit.residual, misfit.residual)
