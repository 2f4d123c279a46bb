"""Loads every kernel once, in the process that a run's robots are forked from."""

import numpy as np

from dome_broker.plan import Plan
from dome_bus.settings.search import Search


def preload(plan: Plan) -> None:
    import dome_broker.worlds.search.world  # noqa: F401
    from dome_agents.search.strategies import STRATEGIES
    from dome_agents.search.warm_up import warm_up
    from dome_broker.worlds.search.sensors import Detectors

    for method in STRATEGIES:
        warm_up(method)
    Detectors(Search(), 0, 1).scan(0, np.zeros((1, 2)), np.zeros((1, 2)))
