"""One robot, free of I/O and clocks: ticks and inboxes go in, shares and telemetry come out.

A step opens with a tick, which the robot answers with its share. It closes with the inbox, when
the robot finishes fusing and adds a row of telemetry. Simulations, real robots and replays all
drive this class.
"""

from collections.abc import Callable
from math import nan
from typing import Any

from dome_agents.mailbox import Mailbox
from dome_agents.mission import RobotMission
from dome_agents.motion.bodies import Body
from dome_agents.plugins import Plugins
from dome_agents.telemetry import telemetry_columns, whole_row
from dome_agents.tracking.tracker import build_tracker
from dome_bus.settings.briefing import Briefing
from dome_bus.wire.rows import RowWriter
from dome_bus.wire.tick import Tick


def _build_searcher(briefing: Briefing, plugins: Plugins, body: Body | None) -> RobotMission:
    from dome_agents.search.searchers import build_searcher  # It needs Numba, which is an extra.

    return build_searcher(briefing, plugins, body)


MISSIONS: dict[str, Callable[[Briefing, Plugins, Body | None], RobotMission]] = {
    "track": build_tracker,
    "search": _build_searcher,
}


class Robot:
    def __init__(self, briefing: Briefing, mission: RobotMission) -> None:
        self.briefing, self.mission = briefing, mission
        self.telemetry = RowWriter(*telemetry_columns(mission.columns, mission.list_columns))
        self.step = -1
        """The newest step opened."""
        self.is_open = False
        self._layout = mission.layout
        self._mailbox = Mailbox(self._layout, briefing.robot, briefing.robots)

    @classmethod
    def simulated(cls, briefing: Briefing, plugins: Plugins, body: Body | None = None) -> "Robot":
        """With the parts that its briefing names, unless a body is given."""
        return cls(briefing, MISSIONS[briefing.mission](briefing, plugins, body))

    def read_tick(self, step: int, items: list[Any]) -> Tick:
        """Check a tick as it came over the wire."""
        return self.mission.reader.read(step, items, self.mission.pose)

    def open_step(self, tick: Tick) -> bytes | None:
        """Returns the share."""
        share = self.mission.sense(tick)
        self.step, self.is_open = tick.step, True
        if share is None:
            return None
        return self._layout.pack(self.briefing.robot, tick.step, share, self.mission.staleness)

    def deliver(self, step: int, inbox: list[Any]) -> None:
        """Take the inbox of a step."""
        self._mailbox.deliver(inbox, step)

    def close_step(self, latency: Callable[[], float] | None = None) -> None:
        """``latency`` gives the seconds since the tick, and is asked once the fusing is done."""
        if not self.is_open:
            return
        self.is_open = False
        neighbours = self._mailbox.neighbours(self.step, self.mission.max_age)
        row = self.mission.act(neighbours)
        counts, seconds = self._mailbox.take_counts(), latency() if latency else nan
        heard, ages = [], []
        for one in neighbours:
            heard.append(one.key)
            ages.append(one.age)
        for sighting, _ in self.mission.sightings_to_keep():
            self.telemetry.add_sighting(sighting)
        self.telemetry.add(*whole_row(row, self.step, counts, seconds, heard, ages))

    def finish_with(self, inbox: list[Any] | None) -> None:
        """In lockstep, where an inbox always belongs to the open step."""
        if self.is_open:
            self._mailbox.deliver(inbox or [], self.step)
            self.close_step()
