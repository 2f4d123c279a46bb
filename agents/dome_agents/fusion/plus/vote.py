"""Finds the place that most sources agree on, by trying each one's report, as RANSAC would.

A gate keeps a track safe from bad reports, and as safe from good ones once it is lost. The vote is
how a robot finds that it, and not the team, is wrong.
"""

from typing import Any, NamedTuple

import numpy as np

from dome_agents.filtering.arrays import dot, some, total
from dome_agents.filtering.imm import START_SPREADS
from dome_agents.filtering.kalman import condition, triangle
from dome_agents.filtering.misfit import Misfit, compare
from dome_bus.draws import Floats
from dome_bus.wire.reports import KIND, RAY, vectors

_NARROWING = (1.0, 1.0, 1 / 4, 1 / 16, 1 / 64)
"""The variance within which each round of Gauss and Newton's method moves a guess."""


class Ballot(NamedTuple):
    """One lane for each proposal. Arrays but the first two have the sources as their first axis."""

    proposer: Any
    velocity: Floats
    reports: Floats
    times: Floats
    """Of the position that each report describes."""
    least_noise: Floats
    present: Any


class Proposal(NamedTuple):
    position: Floats
    time: Floats
    variance: Floats
    fits: Any
    misses: Floats
    """By source: whether it fits, and its squared distance."""


def propose(ballot: Ballot, scale: float, swerve: float, gate: float) -> Proposal:
    """Where each proposer's report puts the target, and who else fits that."""
    lanes, width = np.arange(len(ballot.proposer)), len(ballot.velocity)
    (base, offset, _), own = vectors(width), ballot.reports[ballot.proposer, :, lanes].T
    position = own[base] + own[offset]
    time = ballot.times[ballot.proposer, lanes]
    apart = ballot.times - time
    moved, allowance = ballot.velocity * apart[:, None], (swerve * (apart * apart + 1.0))[:, None]
    identity = np.eye(width)[:, :, None]

    def misfit_at(position: Floats, covariance: Floats) -> Misfit:
        misfit = compare(ballot.reports, position + moved, covariance[None], scale)
        return misfit._replace(noise=np.maximum(misfit.noise, ballot.least_noise[:, None]))

    exact = misfit_at(position, identity * np.zeros(len(lanes)))
    variance = exact.mean_of(exact.noise)[ballot.proposer, lanes]
    covariance = identity * variance
    if some(is_guess := own[KIND] >= RAY):
        # One range or bearing leaves the place open, so the others' must cross it.
        guess, wide = position, (START_SPREADS[0] * scale) ** 2 * np.ones(len(lanes))
        rows, columns, places = triangle(width)
        for part in _NARROWING:
            mean, within = guess[None].copy(), identity[None, rows, columns] * (wide * part)
            misfit = misfit_at(guess, within[0, places] / gate)
            weights = ballot.present / (1.0 + misfit.distance(allowance))
            weights[ballot.proposer, lanes] = 1.0
            misfit = misfit._replace(noise=misfit.noise + allowance)
            condition(mean, within, total(misfit.evidence(guess, weights)))
            guess = mean[0]
        position = np.where(is_guess, guess, position)
        covariance = np.where(is_guess, within[0, places], covariance)
        variance = np.where(is_guess, swerve, variance)
    misfit = misfit_at(position, covariance)
    fits = ballot.present & (misfit.distance(allowance) < gate)
    return Proposal(position, time, variance, fits, dot(misfit.residual, misfit.residual))
