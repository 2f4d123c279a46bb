"""The built-in strategies, by the name that ``search.method`` gives them."""

from dome_agents.search.strategies.annealing import Annealing
from dome_agents.search.strategies.ants import AntColony
from dome_agents.search.strategies.base import Strategy
from dome_agents.search.strategies.immune import Immune
from dome_agents.search.strategies.lloyd import Lloyd
from dome_agents.search.strategies.swarm import ParticleSwarm

STRATEGIES: dict[str, type[Strategy]] = {
    "lloyd": Lloyd,
    "sa": Annealing,
    "pso": ParticleSwarm,
    "aco": AntColony,
    "ais": Immune,
}
