from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from dome_agents.search.strategies import STRATEGIES
from dome_agents.search.strategies.base import Crew
from dome_bus.settings.search import Search

SEARCH = Search(robot_area=1600.0)
CELLS = np.stack(np.meshgrid(np.arange(40), np.arange(40)), axis=-1).reshape(-1, 2)
TEAM = np.array([[10.2, 10.1], [30.3, 10.4], [20.1, 30.2]])


def goals_over_time(method, weights, steps, team=TEAM, seed=1):
    strategy = STRATEGIES[method](Crew(SEARCH, seed, range(len(team)), len(team)))
    return np.array([strategy.plan(step, weights, team).copy() for step in range(steps)])


@pytest.mark.parametrize("explored", [1.0, 1e-7, 1e-13, 1e-150])
def test_lloyds_goal_is_the_weighted_centroid_however_small_the_weights(explored):
    random = np.random.default_rng(1)
    weights, team = random.uniform(0, 1, (40, 40)), random.uniform(0, 40, (12, 2))
    weights[8:] *= explored
    owners, flat = cdist(CELLS + 0.5, team).argmin(axis=1), weights.ravel()
    expected = [
        np.average(CELLS[owners == k], axis=0, weights=flat[owners == k]) for k in range(12)
    ]
    assert goals_over_time("lloyd", weights, 1, team)[0] == pytest.approx(
        np.array(expected), abs=1e-4
    )


# These robots never move, so a patrol would give up each goal in turn.
@pytest.mark.parametrize("method", sorted(STRATEGIES.keys() - {"patrol"}))
def test_each_robot_goes_to_the_peak_in_its_own_territory_not_the_highest(method):
    peaks, weights = np.array([[4, 15], [35, 3], [25, 36]]), np.full((40, 40), 1e-6)
    weights[peaks[:, 1], peaks[:, 0]] = 3.0, 0.3, 0.1
    distances = np.linalg.norm(goals_over_time(method, weights, 150)[-30:] - peaks, axis=-1)
    assert np.median(distances, axis=0).max() < 0.75 * SEARCH.radius


@pytest.mark.parametrize("method", STRATEGIES)
def test_goals_stay_on_the_map_for_a_robot_with_no_territory(method):
    goals = goals_over_time(method, np.full((40, 40), 1e-200), 30, np.full((2, 2), 40.0))
    assert (np.abs(goals - 19.5) <= 20).all()


def test_the_five_strategies_pick_different_goals():
    weights = np.random.default_rng(2).uniform(0, 1e-3, (40, 40))
    paths = [goals_over_time(method, weights, 20) for method in STRATEGIES]
    for first, second in combinations(paths, 2):
        assert np.linalg.norm(first - second, axis=-1).mean() > 1
