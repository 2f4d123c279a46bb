"""Loads the robots' and the broker's code once, in the process that they are forked from."""

import dome_broker.worlds.tracking.world  # noqa: F401
from dome_agents.fusion import RULES
from dome_agents.plugins import load_plugin
from dome_agents.predictors import PREDICTORS
from dome_bus.settings.scenario import Scenario


def preload(scenario: Scenario) -> None:
    for name in PREDICTORS.values():
        load_plugin(name)
    if scenario.fusion.method in RULES:
        load_plugin(RULES[scenario.fusion.method])
