"""The default rule with the least that a robot could know, and with the most."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from dome_agents.filtering.arrays import Lanes
from dome_agents.fusion.base import Observation
from dome_agents.fusion.plus.course import OWN, TRUTH
from dome_agents.fusion.plus.rule import DomePlus
from dome_agents.sensing.reports import Reporter
from dome_bus.draws import Floats
from dome_bus.settings.briefing import Briefing
from dome_bus.wire.reports import Reports, columns
from dome_bus.wire.sighting import Sighting
from dome_bus.wire.tick import Truth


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
            self._news.hear(shares, heard, observation.step)
        return None


class AloneAndCentral(DomePlus):
    """Both at once, for a whole team's recorded sightings: a lane for each robot under each."""

    def __init__(self, briefings: Sequence[Briefing]) -> None:
        robots = np.arange(len(briefings))
        self._robots = np.concatenate([robots, robots])
        super().__init__(replace(briefings[0], robot=self._robots))
        self._reporters = [Reporter(briefing, Lanes(0.0)) for briefing in briefings]
        self._is_central = np.arange(len(self._robots)) >= len(robots)

    @staticmethod
    def sources(briefing: Briefing) -> int:
        return briefing.robots

    def step(self, step: int, given: Sequence[Sequence[Sighting | Truth]]) -> tuple[Floats, Any]:
        """Returns the horizon, with the axes (method, axis, robot), and who has a track."""
        news, width = self._news, self.briefing.dimensions
        sighted, told = np.zeros((2, columns(width), len(given)))
        for robot, (reporter, inputs) in enumerate(zip(self._reporters, given, strict=True)):
            report = reporter.report([one for one in inputs if isinstance(one, Sighting)], robot)
            if report is not None:
                sighted[:, robot : robot + 1] = report
            for truth in (one for one in inputs if isinstance(one, Truth)):
                told[:, robot : robot + 1] = reporter.of_truth(truth)
        news.open_step()
        news.note(TRUTH, told[:, self._robots], step)
        news.note(OWN, sighted[:, self._robots], step)
        shares = np.repeat(sighted.T[:, None, :, None], len(self._robots), axis=3)
        news.hear(list(shares), np.tile(self._is_central, (len(shares), 1)), step)
        ahead = self._predict(step).ahead
        return ahead.reshape(width, 2, -1).swapaxes(0, 1), self._track.exists.reshape(2, -1)
