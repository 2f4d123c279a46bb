"""What a robot learns of each source of reports: its real noise, its bias, and its standing."""

from typing import Any

import numpy as np

from dome_agents.filtering.arrays import TINY, dot
from dome_agents.filtering.misfit import LEAST_NOISE, Misfit
from dome_agents.fusion.plus.tuning import Tuning
from dome_agents.lanes import NEVER
from dome_bus.draws import Floats
from dome_bus.settings.briefing import Briefing

OWN, TRUTH = 0, -1
"""Their places among the sources."""
CONVINCING = 3
"""Reports that follow on from each other. Two can be chance."""
_NEW_LEVEL = 3.0
"""The logarithm of a ratio of variances that is seldom chance twice in a row."""
_TRUTHS_VOTE = 1e4
"""More than any team's."""


class Trust:
    """Arrays have the axes (source, lane)."""

    def __init__(self, tuning: Tuning, briefing: Briefing, sources: int, lanes: int) -> None:
        self._tuning, self._dt, self._scale = tuning, briefing.dt, briefing.scale
        self.swerve = (tuning.swerve * briefing.scale * briefing.dt) ** 2
        """The variance that a sudden manoeuvre may add in a step."""
        self._is_truth = (np.arange(sources) == sources - 1)[:, None]
        self._votes = np.ones((sources, 1))
        self._votes[OWN], self._votes[TRUTH] = tuning.own_vote, _TRUTHS_VOTE
        # A stranger's claim to be precise waits for its second report. The truth's does not.
        self._least = (LEAST_NOISE * briefing.scale) ** 2
        self._first_noise = np.where(self._is_truth, self._least, self.swerve)

        numbers = np.zeros((9, sources, lanes))
        self.time, self._gap, self._count, self._doubt, self._streak, self._steady_since = numbers[
            :6
        ]
        self.agreement, self._defected, self.weight = numbers[6:]
        """The part of its last reports that fitted the track; whether it left the others; and its
        weight by its bias."""
        self._residual, self._bias = np.zeros((2, sources, briefing.dimensions, lanes))
        self.noise, self._delay, self._surprise = np.zeros((3, sources, lanes))
        self.fits = np.zeros((sources, lanes), bool)
        """Whether its newest report passed the gate."""
        self.forget(~self.fits)

    def forget(self, strangers: Any) -> None:
        self.time[strangers] = NEVER
        for learned in (
            self._gap,
            self._count,
            self._streak,
            self.agreement,
            self._defected,
            self._surprise,
        ):
            learned[strangers] = 0.0
        self._bias = self._bias * ~strangers[:, None]
        self.noise = np.where(strangers, self._first_noise, self.noise)

    def witnesses(self, step: int) -> Any:
        """The sources that are still reporting: within a second, or three of their usual gaps."""
        return step - self.time <= np.maximum(3.0 * self._gap, 1.0 / self._dt) + self._delay

    def with_real_noise(self, misfit: Misfit) -> Misfit:
        """A source is as noisy as it says or as it has shown itself, whichever is more."""
        excess = np.maximum(self.noise - misfit.mean_of(misfit.noise), 0.0)
        return misfit._replace(noise=misfit.noise + excess[:, None])

    def judge(
        self, step: int, misfit: Misfit, times: Floats, fresh: Any, has_track: Any
    ) -> tuple[Misfit, Floats]:
        """Learn from the fresh reports. Returns them with their real noise, and their weights."""
        tuning = self._tuning
        rate = np.maximum(tuning.quick_rate, 1.0 / (self._count + 1.0)) * fresh
        jolt = self._learn_noise(misfit, times, fresh)
        self._delay = np.where(fresh, step - times, self._delay)
        misfit = self.with_real_noise(misfit)
        fits = (misfit.distance(self.swerve) < tuning.gate) & has_track
        self.fits = np.where(fresh, fits, self.fits)

        whitened = misfit.whitened()
        distance = dot(whitened, whitened)
        clipped = np.sqrt(tuning.gate / np.maximum(distance, tuning.gate))
        pull = whitened * clipped[:, None] - self._bias
        self._bias = self._bias + pull * (tuning.quick_rate * (fresh & has_track))[:, None]
        tolerated = tuning.tolerated_bias * (misfit.measured[:, 0] + misfit.measured[:, 1])
        self.weight = tolerated / (tolerated + dot(self._bias, self._bias) * ~self._is_truth)

        agreed = self.agreement > 0.5
        self.agreement = self.agreement + (fits - self.agreement) * rate
        witnesses = self.witnesses(step)
        backing = witnesses & self.fits
        has_left = agreed & (self.agreement <= 0.5) & np.logical_or.reduce(backing)
        forgiven = self._defected * (1.0 - tuning.slow_rate * (fresh & fits))
        self._defected = np.where(has_left & ~self._is_truth, 1.0, forgiven)

        # If all sources are off alike, it is the track that lags.
        best = np.maximum.reduce(self.weight * backing)
        misfit.noise[TRUTH] += jolt[TRUTH]
        return misfit, self.weight / (best + TINY) * (fresh & fits)

    def _learn_noise(self, misfit: Misfit, times: Floats, fresh: Any) -> Floats:
        """From the change in the residual, which neither a bias nor a lagging track affects.

        Returns the variance of the newest change beyond what any manoeuvre explains.
        """
        tuning = self._tuning
        gap, change = times - self.time, misfit.residual - self._residual
        follows = fresh & (self._count > 0)
        squared, doubt = dot(change, change), misfit.mean_of(misfit.doubt)
        numbers = misfit.measured[:, 0] + misfit.measured[:, 1]
        unexplained = doubt + self._doubt

        allowed = (
            np.maximum(misfit.mean_of(misfit.noise), self.noise) * 2.0
            + unexplained
            + self.swerve * gap * gap
        )
        has_jumped = fresh & ~(follows & (squared < allowed * tuning.gate))
        self._streak = np.where(has_jumped, 1.0, self._streak + fresh)
        self._steady_since = np.where(has_jumped, times, self._steady_since)

        # The track's own error may be in the change, so the noise is only known to lie in a span.
        # The mean is geometric, so that one jump counts for little.
        most = squared / (2.0 * numbers) + self._least
        sample = np.minimum(np.maximum(self.noise, most - unexplained), most)
        surprise = np.log(sample / self.noise)
        is_new_level = np.minimum(np.abs(surprise), np.abs(self._surprise)) > _NEW_LEVEL
        self._surprise = np.where(follows, surprise, self._surprise)
        pace = np.where(is_new_level, tuning.quick_rate, tuning.steady_rate)
        rate = np.maximum(pace, 1.0 / np.maximum(self._count, 1.0)) * follows
        self.noise = self.noise * np.exp(surprise * rate)

        self._gap = self._gap + (gap - self._gap) * rate
        self._count = self._count + fresh
        self.time, self._doubt = (
            np.where(fresh, times, self.time),
            np.where(fresh, doubt, self._doubt),
        )
        self._residual = np.where(fresh[:, None], misfit.residual, self._residual)
        jolt: Floats = np.maximum(most - unexplained - self.swerve / 2.0, 0.0) * follows
        return jolt

    def votes(self, step: int) -> Floats:
        votes: Floats = self._votes * (1.0 - (1.0 - self._tuning.defector_vote) * self._defected)
        return np.where(self.witnesses(step), votes, 0.0)

    def steadiness(self) -> tuple[Any, Any]:
        """The sources that may second a new track, and those that may propose one.

        The truth outvotes everyone, so after a jump it must first hold its course: for a second
        for each factor of ten by which it is further off than a tenth of S.
        """
        off = dot(self._residual[TRUTH], self._residual[TRUTH]) * (10.0 / self._scale) ** 2
        held = (self.time[TRUTH] - self._steady_since[TRUTH]) * self._dt
        proposes = (self._streak >= CONVINCING) & (
            self.agreement < 1.0 - 1.5 * self._tuning.quick_rate
        )
        proposes[TRUTH] &= held >= np.log(off + 1.0) / np.log(100.0)
        seconds = self._streak >= CONVINCING - 1
        seconds[TRUTH] = proposes[TRUTH]
        return seconds, proposes

    def start_over(self, restarted: Any, fits: Any, misfit: Misfit) -> None:
        """In these lanes there is a new track, which these sources fit."""
        self.fits = np.where(restarted, fits, self.fits)
        self.agreement = np.where(restarted, fits, self.agreement)
        self.weight = np.where(restarted, 1.0, self.weight)
        self._bias = self._bias * ~restarted
        self._residual = np.where(restarted, misfit.residual, self._residual)
        self._doubt = np.where(restarted, misfit.mean_of(misfit.doubt), self._doubt)
