import numpy as np
import pytest
from scipy.stats import multivariate_normal

from dome_agents.search.phd import Map
from dome_broker.worlds.search.sensors import Detectors
from dome_bus.settings.search import Search
from search.stone_soup import stone_soup_update


def centres(search):
    axis = (np.arange(search.cells) + 0.5) * search.cell_side
    return np.stack(np.meshgrid(axis, axis), axis=-1)


def scan(phd, position, *detections):
    relative = np.array(detections, float).reshape(-1, 2) - position
    phd.update(np.array([position], float), relative, np.array([len(relative)]))


def textbook_update(search, weights, position, detections):
    places = centres(search)
    detect = (1 - search.miss) * (np.linalg.norm(places - position, axis=-1) <= search.radius)
    factor = 1 - detect
    for detection in detections:
        spread = search.noise**2 + search.cell_side**2 / 12
        seen = detect * multivariate_normal(detection, spread).pdf(places)
        factor = factor + seen / (search.clutter + (seen * weights).sum())
    return weights * factor


@pytest.mark.parametrize("keys", [{}, {"cell": 0.4, "miss": 0.5}, {"noise": 1.5, "radius": 9.0}])
def test_scans_in_order_follow_the_update_equation(keys):
    search, random = Search(robot_area=400.0, **keys), np.random.default_rng(1)
    phd = Map(search, 0.5)
    expected = phd.weights.copy()
    positions = random.uniform(0, 20, (6, 2))
    detections = random.uniform(-3.5, 3.5, (12, 2))
    stops = np.array([3, 3, 4, 8, 10, 12])
    phd.update(positions, detections, stops)
    for position, relative in zip(positions, np.split(detections, stops[:-1]), strict=True):
        expected = textbook_update(search, expected, position, position + relative)
    # The likelihood's tail is cut off, which is all that differs.
    assert phd.weights == pytest.approx(expected, rel=0.02, abs=1e-4)
    assert phd.weights.sum() == pytest.approx(expected.sum(), rel=1e-3)


def test_an_update_agrees_with_stone_soup():
    search, position = Search(robot_area=400.0), np.array([10.2, 9.7])
    detections = np.array([[11.3, 8.1], [11.9, 8.8], [6.0, 11.5]])
    phd = Map(search, 0.5)
    phd.weights *= np.random.default_rng(2).uniform(1, 20, phd.weights.shape)
    in_view = np.linalg.norm(centres(search) - position, axis=-1) <= search.radius
    update = stone_soup_update(search, centres(search)[in_view], phd.weights[in_view], detections)
    expected = np.zeros(in_view.sum())
    for component in update():
        expected[component.tag - 1] += float(component.weight)
    scan(phd, position, *detections)
    assert phd.weights[in_view] == pytest.approx(expected, abs=2e-4)


@pytest.mark.parametrize("noise", [0.0, 0.5, 1.0])
def test_targets_are_placed_far_finer_than_the_grid(noise):
    search = Search(robot_area=900.0, radius=14.0, noise=noise, miss=0.0, targets=4)
    targets = np.array([[9.05, 9.9], [20.0, 10.0], [10.85, 20.1], [19.1, 19.15]])
    phd, sensors, position = Map(search, 0.5), Detectors(search, 1, 1), np.array([[15.0, 15.0]])
    for step in range(300):
        phd.update(position, *sensors.scan(step, position, targets))
    errors = np.linalg.norm(phd.estimates()[:, None] - targets, axis=-1)
    assert errors.shape == (4, 4)
    # The nearest cell centres are all more than 0.5 m off.
    assert errors.min(axis=0).max() < 0.05 + 0.2 * noise


def test_equal_neighbours_make_one_target_and_low_peaks_none():
    phd = Map(Search(robot_area=100.0), 0.5)
    phd.weights[:] = 0
    phd.weights[0, 0:2], phd.weights[7, 7] = 0.5, 0.04
    assert phd.estimates() == pytest.approx(np.array([[1.0, 0.5]]))


def test_weights_survive_thousands_of_misses():
    phd = Map(Search(robot_area=100.0, clutter=0.0), 0.5)
    for _ in range(2000):
        scan(phd, (5, 5))
    assert phd.weights.min() > 0
    scan(phd, (5, 5), (6.5, 4.5))
    assert phd.estimates() == pytest.approx(np.array([[6.5, 4.5]]))


@pytest.mark.parametrize("far", [-1e29, -40.0, 1e6, 1e29])
def test_scans_from_off_the_map_change_nothing(far):
    phd = Map(Search(robot_area=400.0), 0.5)
    scan(phd, (far, 5), (far, 5), (5, 5))
    scan(phd, (5, far), (5, far), (5, 5))
    assert (phd.weights == 1 / 400).all()


@pytest.mark.parametrize("speed", [1.0, 8.0])
def test_prediction_spreads_a_moving_target_and_adds_births(speed):
    search = Search(robot_area=1600.0, target_speed=speed, birth_rate=0.0)
    phd = Map(search, 0.5)
    phd.weights[:] = 0
    phd.weights[20, 20] = 1
    phd.predict()
    spread = (phd.weights[..., None] * (centres(search) - 20.5) ** 2).sum(axis=(0, 1))
    assert phd.weights.sum() == pytest.approx(1)
    assert spread.sum() == pytest.approx((speed * 0.5) ** 2)

    phd = Map(Search(target_speed=speed, birth_rate=0.3), 0.5)
    phd.weights[:] = 0
    phd.predict()
    assert phd.weights.sum() == pytest.approx(0.15)
    assert phd.weights[0, 50] > 10 * phd.weights[50, 50]


def test_a_perfect_sensor_does_not_rule_out_a_target_just_beyond_its_rim():
    phd = Map(Search(robot_area=400.0, miss=0.0), 0.5)
    scan(phd, (5.6, 10.5))
    for _ in range(4):
        scan(phd, (7.0, 10.5), (10.7, 10.5))
    assert phd.weights[10, 10] == phd.weights.max() > 0.5
