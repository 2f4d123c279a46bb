"""Compiles or loads the kernels ahead of a run, so that no step has to wait for them."""

from functools import cache

import numpy as np

from dome_agents.search.group import Group
from dome_agents.search.strategies import STRATEGIES
from dome_agents.search.strategies.base import Crew
from dome_bus.settings.search import Search


@cache
def warm_up(method: str) -> None:
    """One step in a tiny world. A plug-in needs no kernel that Lloyd's strategy lacks."""
    search, place = Search(robot_area=4.0, target_speed=1.0), np.ones((1, 2))
    strategy = STRATEGIES.get(method, STRATEGIES["lloyd"])(Crew(search, 0, [0], 1))
    group = Group(search, 1.0, place, strategy)
    group.observe(place, place, np.ones(1, np.int64))
    group.plan(0, place)
    group.move()
