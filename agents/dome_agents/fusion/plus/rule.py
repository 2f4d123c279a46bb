"""DOME's idea on raw sightings: learn online whom to trust, and fuse whatever there is.

A robot shares its newest sighting and passes on the others' (``news``). One filter takes them all,
and the truth if there is one (``track``). Then it weighs forecasts of the horizon (``horizon``).
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dome_agents.filtering.arrays import TINY, Lanes, anywhere, some, total
from dome_agents.fusion.base import Fused, Observation, SightingRule
from dome_agents.fusion.plus.course import OWN, TRUTH
from dome_agents.fusion.plus.foresight import Foresight
from dome_agents.fusion.plus.horizon import PREDICTORS, Forecast, Horizon
from dome_agents.fusion.plus.news import MOST_SOURCES, News
from dome_agents.fusion.plus.track import Track, depth_of
from dome_agents.fusion.plus.tuning import Tuning
from dome_agents.mission import Neighbour
from dome_agents.predictors import has_black_box
from dome_agents.sensing.reports import Reporter, falsified
from dome_bus.settings.briefing import Briefing
from dome_bus.vectors import Number, Vec
from dome_bus.wire.reports import FORESEES, KIND, Reports
from dome_bus.wire.tick import Lie, Truth


class DomePlus(SightingRule[Reports]):
    Share = Reports
    stackable = True
    tuning = Tuning()

    def __init__(self, briefing: Briefing) -> None:
        self.briefing, self._lanes = briefing, Lanes(briefing.robot)
        self.max_age = depth_of(briefing.dt)
        places, robot = self.sources(briefing), self._lanes.flat(briefing.robot)
        self._reporter = Reporter(briefing, self._lanes)
        self._news = News(briefing, robot, places, self.max_age)
        self._track = Track(self.tuning, briefing, places + 1, self._lanes.count)
        self._foresight: Foresight | None = None
        self._has_black_box = has_black_box(briefing)
        self._horizon = Horizon(self._track)

    @staticmethod
    def sources(briefing: Briefing) -> int:
        """The most robots that it follows at a time."""
        return min(briefing.robots, MOST_SOURCES)

    @classmethod
    def warm_up(cls, briefing: Briefing) -> None:
        """Unroll its code now. That takes a tenth of a second, which a first step cannot spare."""
        rule, here = cls(briefing), Vec([0.0] * briefing.dimensions)
        for step in range(briefing.horizon + 2):
            rule.observe(Observation(step, (), Truth(step, here), None, False))
            rule.fuse(())

    def observe(self, observation: Observation) -> Reports | None:
        step, sightings, truth, onboard, is_recent = self._observation = observation
        news = self._news
        news.open_step()
        if truth:
            news.note(TRUTH, self._reporter.of_truth(truth), step)
        foreseen = (step, onboard, is_recent) if onboard and self._has_black_box else None
        own_sightings = [one for one in sightings if one.robot is None]
        own = self._reporter.report(own_sightings, self.briefing.robot, foreseen)
        if own is not None:
            news.note(OWN, own, step)
        return self._share(step)

    def _share(self, step: int) -> Reports | None:
        rows = self._news.to_share(step)
        self._news.note_sent(rows[0])
        has_news = anywhere(rows[:, KIND] > 0)
        self.is_sharing = self._lanes.number(has_news)
        if not some(has_news):
            return None
        return Reports(rows.reshape(*rows.shape[:2], *self._lanes.shape))

    def falsify(self, share: Reports, lie: Lie) -> Reports:
        false = falsified(share, lie, self._lanes)
        self._news.note_sent(false.rows[0].reshape(false.rows.shape[1], -1))
        return false

    def fuse(self, neighbours: Sequence[Neighbour[Reports]]) -> Fused | None:
        step, news, track, lanes = self._observation.step, self._news, self._track, self._lanes
        senders = counts = np.zeros((0, lanes.count), np.int64)
        if neighbours:
            shares = [one.share.rows.reshape(*one.share.rows.shape[:2], -1) for one in neighbours]
            heard = lanes.stacked([one.heard for one in neighbours]) > 0
            senders, counts = news.hear(shares, heard, step)
        forecast = self._predict(step)
        position, velocity, acceleration = track.outlook.state
        next_ = position + velocity + acceleration
        self.is_predicting = lanes.number(track.exists)
        self.news_age = lanes.number(step - track.seen_at)
        if not some(track.exists):
            return None
        return Fused(
            lanes.vector(forecast.ahead if self.briefing.horizon == 1 else next_),
            lanes.vector(forecast.ahead),
            self._weights(senders, counts),
            lanes.number(forecast.weights[PREDICTORS]),
            lanes.number(forecast.radius),
        )

    def _predict(self, step: int) -> Forecast:
        track, news = self._track, self._news
        if some(news.strangers):
            track.forget(news.strangers)
            if self._foresight:
                self._foresight.forget(news.strangers)
        track.update(step, news.reports, news.fresh)
        if self._foresight is None and some(news.reports[:, FORESEES]):
            self._foresight = Foresight(self.tuning, self.briefing, track)
        if self._foresight is None:
            return self._horizon.forecast(step, None)
        return self._horizon.forecast(step, self._foresight.update(step, news.reports, news.fresh))

    def _weights(self, senders: Any, counts: Any) -> list[Number]:
        """The credit of the robot's own sightings and of each neighbour's, summing to 1."""
        credit = self._track.credit()
        weights = np.concatenate([credit[:1] + TINY, credit.take(senders) * counts])
        return list(self._lanes.vector(weights / total(weights)))
