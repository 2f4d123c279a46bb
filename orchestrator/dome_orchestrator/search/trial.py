"""A whole search with perfect links. Every robot would hold the same map, so there is only one."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dome_agents.search.searchers import MakeStrategy, Searchers
from dome_broker.search.sensors import Sensors
from dome_broker.search.targets import Targets
from dome_bus.draws import Floats
from dome_bus.settings.search import Search
from dome_orchestrator.search.exploration import Exploration
from dome_orchestrator.search.ospa import Ospa


class Curves(NamedTuple):
    """A search's scores after each step."""

    ospa: Floats
    ei: Floats


def play(
    search: Search, seed: int, dt: float, steps: int, robots: int, strategy: MakeStrategy
) -> Iterator[tuple[Floats, Floats, Floats]]:
    """For each step: the robots' positions, the true targets and the estimated ones."""
    targets, sensors = Targets(search, seed, dt), Sensors(search, seed, robots)
    team = Searchers(search, seed, dt, np.arange(robots), robots, strategy)
    for step in range(steps):
        positions, truth = team.positions, targets.at(step)
        yield positions, truth, team.observe(positions, *sensors.scan(step, positions, truth))
        team.move(step, positions)


def trial(
    search: Search, seed: int, dt: float, steps: int, robots: int, strategy: MakeStrategy
) -> Curves:
    ospa, exploration = Ospa(search.ospa_cutoff, search.ospa_order), Exploration(search)
    scores = [
        (ospa(estimates, truth), exploration.after(positions))
        for positions, truth, estimates in play(search, seed, dt, steps, robots, strategy)
    ]
    return Curves(*np.array(scores).T)
