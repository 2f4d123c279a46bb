import motmetrics
import numpy as np
import pytest
from scipy.spatial.distance import cdist

from dome_orchestrator.search.identities import Identities
from dome_orchestrator.search.ospa import Ospa
from search.stone_soup import stone_soup_gospa


def tracks_at(names, places, ahead=None, radius=1.0):
    rows = np.zeros((len(names), 9))
    rows[:, 0], rows[:, 2:4], rows[:, 8] = names, places, radius
    rows[:, 6:8] = places if ahead is None else ahead
    return rows


@pytest.mark.parametrize(("seed", "people", "side"), [(1, 6, 4), (2, 25, 10), (3, 220, 40)])
def test_idf1_and_switches_agree_with_motmetrics(seed, people, side):
    random = np.random.default_rng(seed)
    ours, theirs = Identities(1.0, 1), motmetrics.MOTAccumulator(auto_id=True)
    places, names = random.uniform(0, side, (people, 2)), np.arange(people) * 1_000_000
    for step in range(40):
        places += random.normal(0, 0.3, places.shape)
        names[random.random(people) < 0.04] += 1
        there, tracked = (np.flatnonzero(random.random(people) < 0.8 * (step != 7)) for _ in "ab")
        guesses = places[tracked] + random.normal(0, 0.4, (len(tracked), 2))
        ours.add(step, places[there], there, tracks_at(names[tracked], guesses))
        distances = cdist(places[there], guesses)
        theirs.update(there, names[tracked], np.where(distances <= 1, distances, np.nan))
    expected = motmetrics.metrics.create().compute(theirs, metrics=["idf1", "num_switches"])
    assert ours.figures()["idf1"] == pytest.approx(expected["idf1"][0])
    assert ours.figures()["identity_switches"] == expected["num_switches"][0] > 3


def test_a_forecast_is_held_against_its_own_target_at_the_horizon():
    scores = Identities(1.0, 3)
    for step in range(10):
        places = np.array([[step, 0.0], [step, 10.0]])[: 1 + (step < 5)]
        ahead = places + np.array([[3, 0.5], [3, 2.0]])[: len(places)]
        order = np.arange(len(places))
        scores.add(step, places[::-1].copy(), order[::-1].copy(), tracks_at(order, places, ahead))
    assert scores.figures()["horizon_error"] == pytest.approx((7 * 0.5 + 2 * 2.0) / 9)
    assert scores.figures()["radius_coverage"] == pytest.approx(7 / 9)


@pytest.mark.parametrize("order", [1, 2])
def test_gospa_agrees_with_stone_soup(order):
    random = np.random.default_rng(order)
    for _ in range(15):
        first, second = (random.uniform(0, 12, (random.integers(1, 9), 2)) for _ in "ab")
        expected = stone_soup_gospa(first, second, 3, order)
        assert Ospa(3, order).with_gospa(first, second)[1] == pytest.approx(expected, rel=1e-4)


def test_ospa_of_many_points_is_the_best_assignment():
    from scipy.optimize import linear_sum_assignment

    random = np.random.default_rng(5)
    first = random.uniform(0, 100, (400, 2))
    second = np.concatenate([first[:330] + random.normal(0, 1, (330, 2)), first[:20] + 7])
    costs = np.minimum(cdist(first, second), 10)
    total = costs[linear_sum_assignment(costs)].sum() + 10 * 50
    assert Ospa(10, 1)(first, second) == pytest.approx(total / 400)
