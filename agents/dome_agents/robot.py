"""One robot, free of I/O and clocks: ticks and inboxes go in, replies and telemetry come out.

A step opens with a tick, which the robot answers with its share. It closes with the inbox, when
the robot finishes fusing and adds a row of telemetry. Both engines drive this class.
"""

from collections.abc import Callable, Sequence
from math import nan
from pkgutil import resolve_name
from typing import Any

from dome_agents.mailbox import Mailbox
from dome_agents.mission import Lie, RobotMission, Tick, Truth
from dome_agents.plugins import Plugins
from dome_bus.errors import BadMessage
from dome_bus.settings.briefing import Briefing
from dome_bus.settings.tracking import DRIFT
from dome_bus.vectors import Vec
from dome_bus.wire.messages import check_numbers
from dome_bus.wire.rows import RowWriter
from dome_bus.wire.shares import ShareLayout

MISSIONS = {
    "track": "dome_agents.tracking.tracker:build_tracker",
    "search": "dome_agents.search.searcher:Searcher",
}


def telemetry_columns(
    columns: Sequence[str], list_columns: Sequence[str]
) -> tuple[Sequence[str], Sequence[str]]:
    """A mission's columns, with those that every robot reports."""
    return ("step", *columns, *Mailbox.COUNTS, "latency"), ("heard", "ages", *list_columns)


class Robot:
    def __init__(self, briefing: Briefing, plugins: Plugins) -> None:
        self.briefing = briefing
        self.mission: RobotMission = resolve_name(MISSIONS[briefing.mission])(briefing, plugins)
        self.telemetry = RowWriter(
            *telemetry_columns(self.mission.columns, self.mission.list_columns)
        )
        self.step = -1
        """The newest step opened."""
        self.is_open = False
        self._layout = ShareLayout(self.mission.Share, briefing.dimensions)
        self._mailbox = Mailbox(self._layout, briefing.robot, briefing.robots, self.mission.max_age)
        width = briefing.dimensions
        tracking_size = 2 * width + 2 if briefing.predictor == DRIFT else width
        self._reading_size = tracking_size if briefing.mission == "track" else None

    def deliver(self, step: int, inbox: list[Any]) -> None:
        """Take the inbox of a step."""
        self._mailbox.deliver(inbox, step)

    def finish_with(self, inbox: list[Any] | None) -> None:
        """In lockstep, where an inbox always belongs to the open step."""
        if self.is_open:
            self._mailbox.deliver(inbox or [], self.step)
            self.close_step()

    def open_step(self, step: int, tick: list[Any]) -> tuple[str, int, bytes | None, Any]:
        """Take a tick as it came over the wire, and return the reply."""
        share = self.mission.sense(self._checked(step, tick))
        self.step, self.is_open = step, True
        data = None
        if share is not None:
            data = self._layout.pack(self.briefing.robot, step, share, self.mission.staleness)
        return "reply", step, data, self.mission.pose

    def close_step(self, latency: Callable[[], float] | None = None) -> None:
        """``latency`` gives the seconds since the tick, and is asked once the fusing is done."""
        if not self.is_open:
            return
        self.is_open = False
        neighbours = self._mailbox.neighbours(self.step)
        values, lists = self.mission.act(neighbours)
        self.telemetry.add(
            (self.step, *values, *self._mailbox.take_counts(), latency() if latency else nan),
            ([n.key for n in neighbours], [n.age for n in neighbours], *lists),
        )

    def _checked(self, step: int, tick: list[Any]) -> Tick:
        if len(tick) != 5 or not 0 <= step < self.briefing.steps:
            raise BadMessage("malformed")
        truth, reading, nearest, lie, _ = tick
        width = self.briefing.dimensions
        if truth is not None:
            check_numbers(truth, width + 1)
            if type(truth[0]) is not int or truth[0] > step:
                raise BadMessage("from the future")
            truth = Truth(truth[0], Vec(truth[1:]))
        if reading is not None:
            check_numbers(reading, self._reading_size)
        if nearest is not None:
            check_numbers(nearest, width)
            nearest = Vec(nearest)
        if lie is not None:
            check_numbers(lie, 2 * width + 1)
            lie = Lie(Vec(lie[:width]), Vec(lie[width:-1]), bool(lie[-1]))
        return Tick(step, truth, reading, nearest, lie)
