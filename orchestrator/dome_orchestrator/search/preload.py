"""Importing this loads every kernel, once, in the process that a run's robots are forked from."""

import numpy as np

import dome_broker.worlds.search.world  # noqa: F401
from dome_agents.search.strategies import STRATEGIES
from dome_agents.search.warm_up import warm_up
from dome_broker.worlds.search.sensors import Detectors
from dome_bus.settings.search import Search

for _method in STRATEGIES:
    warm_up(_method)
Detectors(Search(), 0, 1).scan(0, np.zeros((1, 2)), np.zeros((1, 2)))
