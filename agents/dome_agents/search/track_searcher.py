"""A search with tracks, on one robot: scan, pass on news, update its picture, and pick a goal."""

import math
from array import array
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from dome_agents.mission import Neighbour
from dome_agents.motion.bodies import Body
from dome_agents.plugins import Plugins
from dome_agents.search.legs import build_legs
from dome_agents.search.strategies import build_strategy
from dome_agents.search.tracks import lies
from dome_agents.search.tracks.picture import Picture
from dome_agents.search.tracks.relay import OLDEST, Relay
from dome_agents.search.tracks.scans import Scanner, detections_of
from dome_agents.search.tracks.table import COLUMNS
from dome_agents.telemetry import Row
from dome_bus.draws import Floats
from dome_bus.settings.briefing import Briefing
from dome_bus.vectors import Pose
from dome_bus.wire import news
from dome_bus.wire.news import FIRST_SCAN, SCANS_STOP
from dome_bus.wire.shares import Layout
from dome_bus.wire.sighting import OFFSET
from dome_bus.wire.sighting_rows import sighting_rows
from dome_bus.wire.tick import Tick, TickReader

MOST_RECORDING = 16
"""In a larger team only so many robots record their tracks, as each has nearly the same."""
_ROOM_FOR_SCANS = news.MOST_NUMBERS - news.MOST_TRACKS * news.TRACK_SIZE - news.TILE**2


def records_tracks(robot: Any, robots: int) -> Any:
    return robot % math.ceil(robots / MOST_RECORDING) == 0


class TrackSearcher:
    layout: Layout = news.NEWS
    staleness = 0
    max_age = OLDEST - 1
    timed_answer = None
    columns: Sequence[str] = ("x", "y", "looked", "heading")
    list_columns: Sequence[str] = ("detections", "estimates", "tracks", "distrusted")
    """All are flat. The first two have x and y for each point, and a track has ``COLUMNS``."""

    def __init__(self, briefing: Briefing, plugins: Plugins, body: Body | None = None) -> None:
        self._search = search = briefing.search
        self._robot = briefing.robot
        self._legs = build_legs(briefing, plugins, body)
        self.drive = self._legs.drive
        self._strategy = build_strategy([briefing], plugins)
        self._scanner, self._relay = Scanner(briefing), Relay(self._robot, briefing.robots)
        self.picture = Picture(search, briefing.dt, briefing.horizon, briefing.robots)
        self.reader = TickReader(briefing, OFFSET, search.noise**2)
        self.tracks = np.empty((0, len(COLUMNS)))
        """As of the last step, in the world's frame."""
        self._corner = np.array([0, 0, *search.corner, 0, 0, *search.corner, 0])
        self._records_tracks = records_tracks(briefing.robot, briefing.robots)
        self._newest: dict[int, int] = {}
        self._looked_at = -OLDEST

    @property
    def pose(self) -> Pose:
        return self._legs.next_pose

    def sense(self, tick: Tick) -> Floats | None:
        self._tick, legs = tick, self._legs
        legs.open_step(tick)
        self._scan: Floats | None = None
        self._own_share: dict[int, Floats] = {}
        if not math.isfinite(sum(legs.believed.numbers)):
            return None
        self._scan = scan = self._scanner.of_tick(tick, legs.pose, legs.believed)
        if tick.sightings is not None:
            self._looked_at = tick.step
        scan = lies.falsified(scan, tick.lie, self._search) if tick.lie else scan
        share, start = np.empty(news.MOST_NUMBERS), FIRST_SCAN + len(scan)
        share[SCANS_STOP], share[FIRST_SCAN:start] = start, scan
        self._own_share[self._robot] = share[:start].copy()
        share[SCANS_STOP] = self._relay.fill(share, start, _ROOM_FOR_SCANS)
        share = self.picture.offer(share)
        if tick.lie:
            lies.falsify_the_rest(share, tick.lie)
        return share

    def sightings_to_keep(self) -> Iterable[tuple[Sequence[Any], Any]]:
        return sighting_rows(self._tick, 2)

    def act(self, neighbours: Sequence[Neighbour[Floats]]) -> Row:
        step, picture, strategy = self._tick.step, self.picture, self._strategy
        picture.predict(step)
        self._hear(step, self._fresh_shares(step, neighbours))
        self.tracks = picture.report() + self._corner
        positions = picture.positions()
        if self._scan is not None:
            positions[self._robot] = self._scan[news.X : news.Y + 1]
            strategy.plan(step, picture.map(strategy.goes_by_need), positions)
        blind_for = step - self._looked_at
        self._legs.head_for(strategy.goals, strategy.stand_off, self.tracks[:, 2:6], blind_for)
        return self._row()

    def _fresh_shares(self, step: int, neighbours: Sequence[Neighbour[Floats]]) -> list[Floats]:
        """In robot order, with this robot's own scan among them."""
        shares = self._own_share
        for robot, share, age, *_ in neighbours:
            if step - age > self._newest.get(robot, -1):
                self._newest[robot], shares[robot] = int(step - age), share
        return [shares[robot] for robot in sorted(shares)]

    def _hear(self, step: int, shares: list[Floats]) -> None:
        picture, numbers = self.picture, np.concatenate([*shares, []])
        stops = np.fromiter(accumulate(map(len, shares)), np.int64, len(shares))
        late, timely, is_believed = self._relay.sift(step, picture.team, numbers, stops)
        if self._tick.lie and self._scan is not None:
            timely = lies.with_true_scan(timely, self._scan)
        picture.settle_trust()
        if len(late):
            picture.update(late)
        picture.catch_up(self._robot, numbers, stops, is_believed)
        picture.update(timely)
        picture.conclude(step)

    def _row(self) -> Row:
        pose, tracks, seen = self._legs.pose, self.tracks, []
        if self._scan is not None:
            seen = detections_of(self._scan, 1)[1].tolist()
        lists = (
            seen,
            array("d", tracks[:, 2:4].tobytes()),
            array("d", tracks.tobytes()) if self._records_tracks else (),
            self.picture.distrusted().tolist(),
        )
        return Row((*pose.position, float(self._looked_at == self._tick.step), pose.heading), lists)
