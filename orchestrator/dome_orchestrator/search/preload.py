"""Importing this loads every kernel, once, in the process that a run's robots are forked from."""

import numpy as np

import dome_broker.search.world  # noqa: F401
from dome_agents.search.rehearsal import rehearse
from dome_agents.search.strategies import STRATEGIES
from dome_broker.search.sensors import Sensors
from dome_bus.settings.search import Search

for _method in STRATEGIES:
    rehearse(_method)
Sensors(Search(), 0, 1).scan(0, np.zeros((1, 2)), np.zeros((1, 2)))
