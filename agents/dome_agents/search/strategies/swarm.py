"""Particle swarm: particles fly over the territory, pulled to bests that are scored afresh."""

import numpy as np

from dome_agents.search.strategies.base import (
    Crew,
    Strategy,
    Survey,
    anywhere,
    on_map,
    territory,
    worth,
)
from dome_bus.draws import Floats
from dome_bus.draws.compiled import kernel, uniform

PARTICLES = 3
INERTIA = 0.73
PULL = 1.5
"""With the inertia, Clerc and Kennedy's constriction values."""
LIFE = 4 * PARTICLES
"""In steps. Particles start again elsewhere in turn, or all would settle on one peak for good."""


class ParticleSwarm(Strategy):
    def __init__(self, crew: Crew) -> None:
        super().__init__(crew)
        # For each particle: its place, its velocity and the best place it has been.
        self._particles = np.full((len(crew.robots), PARTICLES, 3, 2), np.nan)

    def pick(self, step: int, weights: Floats, positions: Floats) -> None:
        _fly(self.survey, step, self._particles, self.goals)


@kernel
def _fly(survey: Survey, step: int, particles: Floats, goals: Floats) -> None:
    """The goal is the swarm's best. The map changes, so every best is scored again each step."""
    for k in range(len(goals)):
        own, goal = territory(survey, k, step), goals[k]
        fresh = np.isnan(particles[k, 0, 0, 0])
        if fresh:
            goal[0], goal[1] = on_map(own, own.x, own.y)
        goal_value = worth(own, goal[0], goal[1])
        for particle in range(PARTICLES):
            state, draw = particles[k, particle], 4 * particle
            place, velocity, best = state[0], state[1], state[2]
            if fresh or step % LIFE == particle * LIFE // PARTICLES:
                place[0], place[1] = anywhere(own, draw)
                velocity[0] = velocity[1] = 0.0
                best_value = -1.0
            else:
                for axis in range(2):
                    to_best = uniform(own.stream, draw + axis) * (best[axis] - place[axis])
                    to_goal = uniform(own.stream, draw + 2 + axis) * (goal[axis] - place[axis])
                    velocity[axis] = INERTIA * velocity[axis] + PULL * (to_best + to_goal)
                place[0], place[1] = on_map(own, place[0] + velocity[0], place[1] + velocity[1])
                best_value = worth(own, best[0], best[1])
            value = worth(own, place[0], place[1])
            if value > best_value:
                best[0], best[1], best_value = place[0], place[1], value
            if best_value > goal_value:
                goal[0], goal[1], goal_value = best[0], best[1], best_value
