"""The default rule with the least that a robot could know, and with the most."""

import numpy as np

from dome_agents.fusion.base import Observation
from dome_agents.fusion.plus.rule import DomePlus
from dome_agents.sensing.reports import Reporter
from dome_bus.settings.briefing import Briefing
from dome_bus.wire.reports import Reports
from dome_bus.wire.sighting import Sighting


class Alone(DomePlus):
    """No robot shares, so each has only its own sightings, and the truth if there is one."""

    stackable = True

    @staticmethod
    def sources(briefing: Briefing) -> int:
        return 1

    def _share(self, step: int) -> Reports | None:
        return None


class Central(Alone):
    """Its tick has every robot's sightings, with no link between to drop, delay or falsify them."""

    stackable = True

    def __init__(self, briefing: Briefing) -> None:
        super().__init__(briefing)
        self._reporters = [Reporter(briefing, self._lanes) for _ in range(briefing.robots)]

    @staticmethod
    def sources(briefing: Briefing) -> int:
        return briefing.robots

    def observe(self, observation: Observation) -> Reports | None:
        by_robot: dict[int | None, list[Sighting]] = {}
        for sighting in observation.sightings:
            by_robot.setdefault(sighting.robot, []).append(sighting)
        super().observe(observation._replace(sightings=by_robot.pop(None, [])))
        made = (self._reporters[n].report(one, n) for n, one in by_robot.items() if n is not None)
        if shares := [report[None] for report in made if report is not None]:
            heard = np.ones((len(shares), self._lanes.count), bool)
            self._news.hear(shares, list(heard), observation.step)
        return None
