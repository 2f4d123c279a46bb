import numpy as np
import pytest
from numba import njit
from scipy import stats

from dome_broker.worlds.search.sensors import Detectors
from dome_broker.worlds.search.targets import Targets
from dome_bus.draws import Draws, compiled
from dome_bus.settings.search import Search


def scans(search, targets, robots=4000):
    detections, stops = Detectors(search, 1, robots).scan(0, np.full((robots, 2), 50.0), targets)
    return detections[: stops[-1]], np.diff(stops, prepend=0)


def test_kernels_draw_what_the_rest_of_the_project_draws():
    draws, (stream,) = Draws(5, "any", 3), compiled.streams(5, "any", 3)
    in_a_kernel = njit(lambda bits, n: (compiled.uniform(bits, n), compiled.normal(bits, n)))
    for counter in (0, 1, 10**9):
        uniform, normal = in_a_kernel(stream, counter)
        assert uniform == draws.uniform(counter)[0]
        assert normal == pytest.approx(np.ravel(draws.normal(counter, 2)))


def test_the_sensor_misses_and_blurs_targets_in_view_and_sees_no_others():
    targets = np.array([[53.0, 53.9], [53.0, 54.1]])
    detections, counts = scans(Search(clutter=0.0, targets=2), targets)
    assert counts.max() == 1
    assert counts.mean() == pytest.approx(0.8, abs=0.02)
    assert detections.mean(axis=0) == pytest.approx([3.0, 3.9], abs=0.03)
    assert np.cov(detections.T) == pytest.approx(0.25 * np.eye(2), abs=0.02)


@pytest.mark.parametrize("clutter", [3.66e-3, 1.2])
def test_false_detections_are_poisson_and_fill_the_view_evenly(clutter):
    detections, counts = scans(Search(clutter=clutter, targets=0), np.empty((0, 2)))
    assert [counts.mean(), counts.var()] == pytest.approx([clutter * np.pi * 25] * 2, rel=0.1)
    assert stats.kstest((detections**2).sum(axis=1) / 25, "uniform").pvalue > 0.001


def test_one_robots_scan_does_not_depend_on_where_the_others_are():
    search = Search(radius=20.0)
    targets, seen = Targets(search, 1, 0.5).at(0), []
    for other in (10.0, 70.0):
        positions = np.array([[other, other], [50.0, 50.0]])
        detections, stops = Detectors(search, 1, 2).scan(3, positions, targets)
        seen.append(detections[stops[0] : stops[1]].tolist())
    assert seen[0] == seen[1] != []


@pytest.mark.parametrize("speed", [0.0, 1.0])
def test_targets_stay_evenly_spread_over_their_own_square(speed):
    targets = Targets(Search(targets=2000, target_area=400.0, target_speed=speed), 1, 0.5)
    for step in (0, 300):
        for axis in targets.at(step).T:
            assert axis.min() >= 40
            assert axis.max() <= 60
            assert stats.kstest(axis, "uniform", (40, 20)).pvalue > 0.001


def test_moving_targets_keep_to_their_speed_or_are_born_on_the_boundary():
    targets = Targets(Search(target_speed=1.0), 1, 0.5)
    path = np.array([targets.at(step) for step in range(300)])
    strides = np.linalg.norm(np.diff(path, axis=0), axis=-1)
    born = path[1:][strides > 0.5]
    assert 0.2 < np.median(strides) < 0.3
    assert len(born) > 10
    assert (np.abs(born - 50).max(axis=1) == 50).all()
    assert (targets.at(120) == path[120]).all()
