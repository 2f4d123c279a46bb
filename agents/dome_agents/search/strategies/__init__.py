"""The built-in strategies, by the name that ``search.method`` gives them."""

from collections.abc import Sequence

from dome_agents.plugins import Plugins, find_class
from dome_agents.search.strategies.annealing import Annealing
from dome_agents.search.strategies.ants import AntColony
from dome_agents.search.strategies.base import Crew, Strategy
from dome_agents.search.strategies.immune import Immune
from dome_agents.search.strategies.lloyd import Lloyd
from dome_agents.search.strategies.patrol import Patrol
from dome_agents.search.strategies.plugin import PluggedIn
from dome_agents.search.strategies.swarm import ParticleSwarm
from dome_bus.settings.briefing import Briefing

STRATEGIES: dict[str, type[Strategy]] = {
    "patrol": Patrol,
    "lloyd": Lloyd,
    "sa": Annealing,
    "pso": ParticleSwarm,
    "aco": AntColony,
    "ais": Immune,
}


def build_strategy(briefings: Sequence[Briefing], plugins: Plugins) -> Strategy:
    """The strategy of a group of robots: a built-in one, or a plug-in loaded on this machine."""
    method = briefings[0].search.method
    if method in STRATEGIES:
        return STRATEGIES[method](Crew.briefed(briefings))
    return PluggedIn(briefings, find_class(method, {}, plugins))
