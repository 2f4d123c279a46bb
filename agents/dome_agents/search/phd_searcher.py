"""The paper's search, on one robot: scan, share, update its own map, and pick its own goal."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from dome_agents.mailbox import OLDEST
from dome_agents.mission import Neighbour
from dome_agents.motion.bodies import Body
from dome_agents.plugins import Plugins
from dome_agents.search.legs import build_legs
from dome_agents.search.phd import Map
from dome_agents.search.strategies import build_strategy
from dome_agents.telemetry import Row
from dome_bus.draws import Floats
from dome_bus.draws.compiled import Ints
from dome_bus.settings.briefing import Briefing
from dome_bus.vectors import Points, Pose, Vec
from dome_bus.wire.reports import layout_of
from dome_bus.wire.sighting import OFFSET
from dome_bus.wire.tick import Tick, TickReader


class Scan(NamedTuple):
    """A searching robot's share."""

    position: Vec
    looked: float
    """0 if the sensor gave no reading, which says nothing about the ground, and otherwise 1."""
    detections: Points
    """Relative to the position."""


class FreshScans:
    """Picks out the scans that a map has not had yet. A late one counts, but only once."""

    def __init__(self) -> None:
        self._newest: dict[int, int] = {}

    def pick(self, step: int, heard: Sequence[Neighbour[Scan]]) -> tuple[Floats, Floats, Ints]:
        """The arguments of ``Map.update``, in robot order."""
        positions: list[float] = []
        detections: list[Vec] = []
        stops = []
        for robot, scan, age, *_ in sorted(heard, key=lambda neighbour: neighbour.key):
            if scan.looked and step - age > self._newest.get(robot, -1):
                self._newest[robot] = int(step - age)
                positions.extend(scan.position)
                detections.extend(scan.detections)
                stops.append(len(detections))
        flat = [number for detection in detections for number in detection]
        return _pairs(positions), _pairs(flat), np.array(stops, np.int64)


def _pairs(numbers: Sequence[float]) -> Floats:
    return np.array(numbers, float).reshape(-1, 2)


class PhdSearcher:
    layout = layout_of(Scan, 2)
    staleness = 0
    timed_answer = None
    columns: Sequence[str] = ("x", "y", "looked")
    list_columns: Sequence[str] = ("detections", "estimates")
    """Both are flat: x, y, x, y and so on."""

    def __init__(self, briefing: Briefing, plugins: Plugins, body: Body | None = None) -> None:
        search = briefing.search
        self.max_age = int(min(search.forget_after / briefing.dt, OLDEST - 1))
        self._robot, self._team = briefing.robot, briefing.robots
        self._strategy = build_strategy([briefing], plugins)
        self._legs, self._map = build_legs(briefing, plugins, body), Map(search, briefing.dt)
        self.drive = self._legs.drive
        self.reader = TickReader(briefing, OFFSET, search.noise**2)
        self._fresh = FreshScans()

    @property
    def pose(self) -> Pose:
        return self._legs.next_pose

    def sense(self, tick: Tick) -> Scan:
        self._step = tick.step
        self._legs.open_step(tick)
        detections = Points(Vec(one.values) for one in tick.sightings or () if one.kind == OFFSET)
        self._own = Scan(self._legs.pose.position, float(tick.sightings is not None), detections)
        return self._own

    def sightings_to_keep(self) -> Sequence[Any]:
        return ()

    def act(self, neighbours: Sequence[Neighbour[Scan]]) -> Row:
        team = [*neighbours, Neighbour(self._robot, self._own, 0)]
        phd, strategy = self._map, self._strategy
        estimates = phd.observe(*self._fresh.pick(self._step, team))
        positions = np.full((self._team, 2), np.nan)
        positions[[robot.key for robot in team]] = _pairs(
            [number for robot in team for number in robot.share.position]
        )
        goals = strategy.plan(self._step, phd.map(strategy.goes_by_need), positions)
        self._legs.head_for(goals, 0.0, np.empty((0, 4)), 0)
        seen = [number for detection in self._own.detections for number in detection]
        return Row((*self._own.position, self._own.looked), (seen, estimates.ravel().tolist()))
