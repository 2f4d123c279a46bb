from itertools import permutations

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from dome_orchestrator.missions import load_job
from dome_orchestrator.search.exploration import Exploration
from dome_orchestrator.search.ospa import Ospa
from search.stone_soup import stone_soup_ospa


def point_sets(count, most):
    random = np.random.default_rng(most)
    for _ in range(count):
        side = random.choice([4, 25, 100])
        sets = [random.uniform(0, side, (random.integers(1, most + 1), 2)) for _ in range(2)]
        # Whole numbers bring ties and repeated points.
        yield [np.round(points) for points in sets] if random.random() < 0.3 else sets


def test_empty_sets():
    ospa, none = Ospa(10, 2), np.empty((0, 2))
    assert ospa(none, none) == 0
    assert ospa(none, np.ones((3, 2))) == ospa(np.ones((1, 2)), none) == 10


@pytest.mark.parametrize("order", [1, 2, 3.5])
def test_ospa_is_the_least_over_all_assignments(order):
    ospa = Ospa(10, order)
    for first, second in point_sets(100, 5):
        few, many = sorted([first, second], key=len)
        costs = np.minimum(cdist(few, many), 10) ** order
        choices = list(permutations(range(len(many)), len(few)))
        least = costs[np.arange(len(few)), choices].sum(axis=1).min()
        expected = ((least + 10**order * (len(many) - len(few))) / len(many)) ** (1 / order)
        assert ospa(first, second) == pytest.approx(expected, abs=1e-12)


def test_large_sets_agree_with_scipys_assignment():
    ospa = Ospa(7, 1)
    for first, second in point_sets(100, 200):
        costs = np.minimum(cdist(first, second), 7)
        total = costs[linear_sum_assignment(costs)].sum() + 7 * abs(len(first) - len(second))
        assert ospa(first, second) == pytest.approx(total / max(costs.shape), abs=1e-12)


def test_ospa_agrees_with_stone_soup():
    for first, second in point_sets(10, 25):
        assert Ospa(10, 1)(first, second) == pytest.approx(stone_soup_ospa(first, second, 10)())


def test_ei_counts_the_cells_that_no_robot_has_seen():
    keys = {"search.robot_area": 1600.0, "search.radius": 3.3, "search.cell": 0.5}
    plan, random = load_job("search", settings=keys).plan, np.random.default_rng(3)
    axis = np.arange(0.25, 40, 0.5)
    centres = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
    exploration, unseen = Exploration(plan), np.ones(len(centres), bool)
    for _ in range(40):
        positions = random.uniform(-2, 42, (3, 2))
        unseen &= cdist(centres, positions).min(axis=1) > 3.3
        assert exploration.after(range(3), positions) == unseen.mean()
