"""The filter on one robot, against independent answers."""

import itertools

import numpy as np
import pytest

from dome_agents.filtering.kalman import condition, triangle
from dome_agents.search.tracks.picture import Picture
from dome_agents.search.tracks.scans import Scanner
from dome_bus.shapes import Shape
from dome_bus.vectors import Pose
from dome_bus.wire import news
from dome_bus.wire.sighting import OFFSET, Sighting
from dome_bus.wire.tick import Tick
from support import briefing

MIDDLE = 50.0, 50.0, 0.0


class Watcher:
    def __init__(self, **keys):
        self.told = told = briefing("search", **keys)
        self.picture = Picture(told.search, told.dt, told.horizon, told.robots)
        self.scanner, self.step = Scanner(told), -1

    def scan(self, offsets, pose=MIDDLE, step=None, obstacles=()):
        step = self.step if step is None else step
        seen = [Sighting(OFFSET, step, list(map(float, one))) for one in offsets]
        pose = Pose.of(pose)
        return self.scanner.of_tick(Tick(step, None, seen, obstacles=obstacles), pose, pose)

    def advance(self):
        self.step += 1
        self.picture.predict(self.step)

    def see(self, offsets, times=1, **where):
        for _ in range(times):
            self.advance()
            self.picture.update(self.scan(offsets, **where))
        return self.picture.report().copy()


def test_a_still_target_is_placed_at_the_mean_of_its_detections():
    watcher = Watcher(search__clutter=0, search__miss=0)
    offsets = np.random.default_rng(1).normal((1, 2), 0.5, (40, 2))
    for offset in offsets:
        tracks = watcher.see([offset])
    [[identity, existence, x, y, vx, vy, *ahead, radius]] = tracks
    assert (identity, vx, vy, ahead) == (0, 0, 0, [x, y])
    assert existence > 0.99
    assert (x, y) == pytest.approx(50 + offsets.mean(axis=0), abs=0.02)
    assert radius == pytest.approx(2.146 * 0.5 / 40**0.5, rel=0.05)


def test_a_sure_detection_gives_the_kalman_update_that_tracking_has():
    watcher = Watcher(search__target_speed=1, search__target_wander=0.2)
    for step in range(8):
        watcher.see([(0.3 * step - 1, 0.1 * step)])
    watcher.advance()
    track = watcher.picture.tracks[0]
    track["existence"], watcher.picture.undetected.weights[:] = 1.0, 0.0
    rows, columns, _ = triangle(4)
    mean, covariance = track["mean"].copy(), track["covariance"][rows, columns]
    evidence = np.array([[4.0, 0.0, 4 * 51.5], [0.0, 4.0, 4 * 50.75]])
    condition(mean[None, :, None], covariance[None, :, None], evidence[..., None])
    watcher.picture.update(watcher.scan([(1.5, 0.75)]))
    assert track["mean"] == pytest.approx(mean, abs=1e-3)
    assert track["covariance"][rows, columns] == pytest.approx(covariance, abs=1e-3)


def test_existence_is_close_to_that_of_all_assignments_counted_out():
    watcher, places = Watcher(search__clutter=0.02), np.array([(-1.0, 0.0), (1.0, 0.0)])
    watcher.see(places, times=12)
    watcher.advance()
    tracks = watcher.picture.tracks[:2]
    tracks["existence"] = before = np.array([0.6, 0.3])
    found = np.array([(-0.6, 0.3), (0.2, -0.2)])
    spreads = tracks["covariance"][:, 0, 0] + 0.25
    squares = ((tracks["mean"][:, None, :2] - 50 - found) ** 2).sum(axis=2)
    likelihood = np.exp(-squares / (2 * spreads[:, None])) / (2 * np.pi * spreads[:, None])
    exists, total = np.zeros(2), 0.0
    for picks in itertools.product((None, 0, 1), repeat=2):
        if picks[0] is None or picks[0] != picks[1]:
            hit = [
                None if j is None else 0.8 * likelihood[i, j] / 0.02 for i, j in enumerate(picks)
            ]
            weight = np.prod(
                [r * h if h else 1 - 0.8 * r for r, h in zip(before, hit, strict=True)]
            )
            total += weight
            exists += weight * np.where(
                [h is None for h in hit], 0.2 * before / (1 - 0.8 * before), 1
            )
    watcher.picture.update(watcher.scan(found))
    assert tracks["existence"] == pytest.approx(exists / total, abs=0.03)


def test_a_late_scan_gives_what_it_would_have_in_time():
    offsets = np.random.default_rng(2).normal(0, 0.3, (12, 2)) + np.outer(range(12), (0.4, 0)) - 2
    punctual, late = (Watcher(search__target_speed=1, search__clutter=0) for _ in range(2))
    for step, offset in enumerate(offsets):
        expected = punctual.see([offset])
        late.see([offset]) if step != 8 else late.advance()
    without = late.picture.report().copy()
    late.picture.update(late.scan([offsets[8]], step=8))
    assert late.picture.report() == pytest.approx(expected, abs=2e-3)
    assert without != pytest.approx(expected, abs=2e-2)


def test_a_track_outlasts_misses_out_of_view_and_two_in_it_but_not_many():
    watcher = Watcher()
    watcher.see([(2, 0)], times=8)
    assert len(watcher.see([], times=200, pose=(20.0, 20.0, 0.0))) == 1
    assert len(watcher.see([], times=2)) == 1
    assert len(watcher.see([], times=6)) == 0


@pytest.mark.parametrize("shape", [Shape(52, 50, 52, 50, 1.0), Shape(52, 45, 52, 55, 0.0)])
def test_an_obstacle_shields_the_track_and_the_ground_behind_it(shape):
    watcher = Watcher()
    watcher.see([(2, 0), (-8, 0)], times=8, pose=(52.0, 50.0, 0.0))
    unseen = watcher.picture.undetected.weights[50, 53] = 1.0
    [track] = watcher.see([], times=30, obstacles=[shape])[:1]
    assert track[2:4] == pytest.approx((54, 50))
    assert watcher.picture.undetected.weights[50, 53] == unseen
    assert watcher.picture.undetected.weights[50, 47] < 1e-12


def test_two_targets_that_cross_keep_their_identities():
    watcher, names = Watcher(search__target_speed=1, search__noise=0.1), set()
    random = np.random.default_rng(3)
    for way in np.linspace(-3, 3, 25):
        tracks = watcher.see(random.normal([(way, way), (way, -way)], 0.1))
        if abs(way) < 2 or way > 0:
            names.add(tuple(tracks[np.argsort(tracks[:, 5]), 0]))
    assert len(names) == 1
    assert len(names.pop()) == 2


def test_a_crowded_scan_keeps_the_nearest_and_claims_no_more_ground():
    offsets = np.random.default_rng(4).uniform(-3.5, 3.5, (300, 2))
    scan = Watcher().scan(offsets, step=0)
    assert scan[news.FOUND] == news.MOST_DETECTIONS
    assert (np.hypot(*offsets.T) < scan[news.RANGE] - 1e-6).sum() == news.MOST_DETECTIONS


def test_the_table_of_tracks_fills_up_and_makes_room_again():
    watcher, random = Watcher(search__robot_area=1e6, search__cell=2), np.random.default_rng(5)
    for _ in range(150):
        watcher.see(random.uniform(-3.5, 3.5, (100, 2)), pose=(*random.uniform(0, 1000, 2), 0.0))
    assert len(watcher.see([(0, 0)], times=9, pose=(500.5, 999.0, 0.0))[-1:]) == 1
    assert watcher.picture.report()[-1, 2:4] == pytest.approx((500.5, 999))
