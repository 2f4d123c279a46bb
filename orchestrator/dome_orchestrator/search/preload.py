"""Loads every kernel once, in the process that a run's robots are forked from."""

import numpy as np

from dome_broker.plan import Plan
from dome_bus.settings.search import Search


def preload(plan: Plan) -> None:
    import dome_broker.worlds.search.world  # noqa: F401
    from dome_agents.search.searchers import warm_up
    from dome_broker.worlds.search.sensors import Detectors

    warm_up(plan.briefing(0))
    Detectors(Search(), 0, 1).scan(0, np.zeros((1, 2)), np.zeros((1, 2)))
