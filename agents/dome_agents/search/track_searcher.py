"""A search with tracks, on one robot: scan, pass on news, update its picture, and pick a goal."""

import math
from collections.abc import Iterable, Sequence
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
from dome_bus.wire.tick import Lie, Tick, TickReader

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
        search, self._robot = briefing.search, briefing.robot
        self._legs = build_legs(briefing, plugins, body)
        self.drive = self._legs.drive
        self._strategy = build_strategy([briefing], plugins)
        self._scanner, self._relay = Scanner(briefing), Relay(briefing.robots)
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
        self._own: Floats | None = None
        if not math.isfinite(sum(legs.believed.numbers)):
            return None
        scan = self._scanner.of_tick(tick, legs.pose, legs.believed)
        self._own = np.concatenate([[FIRST_SCAN + len(scan), 0, 0], scan])
        if tick.sightings is not None:
            self._looked_at = tick.step
        return self._lying(scan, tick.lie) if tick.lie else self._share(scan)

    def _share(self, scan: Floats) -> Floats:
        share, start = np.empty(news.MOST_NUMBERS), FIRST_SCAN + len(scan)
        share[FIRST_SCAN:start] = scan
        share[SCANS_STOP] = self._relay.fill(share, start, _ROOM_FOR_SCANS)
        return self.picture.offer(share)

    def _lying(self, scan: Floats, lie: Lie) -> Floats:
        x, y = map(float, lie.next)
        if lie.invents:
            return self._share(lies.with_invention(scan, x, y))
        share = self._share(scan)
        lies.shift(share, x, y, bool(lie.relays))
        return share

    def sightings_to_keep(self) -> Iterable[tuple[Sequence[Any], Any]]:
        return sighting_rows(self._tick, 2)

    def act(self, neighbours: Sequence[Neighbour[Floats]]) -> Row:
        step, picture, strategy = self._tick.step, self.picture, self._strategy
        picture.predict(step)
        self._hear(step, self._fresh_shares(step, neighbours))
        self.tracks = picture.report() + self._corner
        positions = picture.positions()
        if self._own is not None:
            positions[self._robot] = self._own[FIRST_SCAN:][[news.X, news.Y]]
            strategy.plan(step, picture.map(strategy.goes_by_need), positions)
        blind_for = step - self._looked_at
        self._legs.head_for(strategy.goals, strategy.stand_off, self.tracks[:, 2:6], blind_for)
        return self._row()

    def _fresh_shares(self, step: int, neighbours: Sequence[Neighbour[Floats]]) -> list[Floats]:
        """In robot order, with this robot's own scan among them."""
        shares = {} if self._own is None else {self._robot: self._own}
        for robot, share, age, *_ in neighbours:
            if step - age > self._newest.get(robot, -1):
                self._newest[robot], shares[robot] = int(step - age), share
        return [shares[robot] for robot in sorted(shares)]

    def _hear(self, step: int, shares: list[Floats]) -> None:
        picture, numbers = self.picture, np.concatenate([*shares, []])
        stops = np.cumsum([len(share) for share in shares], dtype=np.int64)
        late, timely, is_believed = self._relay.sift(step, picture.team, numbers, stops)
        picture.settle_trust()
        if len(late):
            picture.update(late)
        picture.catch_up(self._robot, numbers, stops, is_believed)
        picture.update(timely)
        picture.settle_trust()

    def _row(self) -> Row:
        pose, tracks, seen = self._legs.pose, self.tracks, []
        if self._own is not None:
            seen = detections_of(self._own[FIRST_SCAN:], 1)[1].tolist()
        lists = (
            seen,
            tracks[:, 2:4].ravel().tolist(),
            tracks.ravel().tolist() if self._records_tracks else (),
            self.picture.distrusted().tolist(),
        )
        return Row((*pose.position, float(self._looked_at == self._tick.step), pose.heading), lists)
