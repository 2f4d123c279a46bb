"""Obstacles against brute force: lines of sight sampled finely, and every pair's distance."""

import numpy as np
import pandas as pd
import pytest

from dome_broker.worlds.tracking.obstacles import shapes_of
from dome_broker.worlds.tracking.target import TargetPath
from support import run, telemetry, world, write_helix


def shapes_in(finished):
    plan = finished.plan
    path = TargetPath(plan, np.array([plan.scenario.seed])).positions[:, :2, 0, 0]
    return shapes_of(plan, plan.scenario.seed, path)


def clearance(points, pillars):
    gaps = np.linalg.norm(points[..., None, :] - pillars[:, :2], axis=-1) - pillars[:, 4]
    return gaps.min(axis=-1)


@pytest.mark.parametrize("seed", [1, 2])
def test_pillars_block_the_view_and_the_way_but_not_the_target(seed, tmp_path):
    keys = {"steps": 150, "seed": seed, "obstacles.cover": 0.2, "truth.source": "broadcast"}
    keys |= {"sensors.detection": 1, "sensors.field_of_view": 6.2832, "sensors.range": 1e3}
    keys |= {"control.law": "chase", "control.min_separation": 0}
    finished = run(tmp_path, "pursuit", **keys, fusion__method="dead-reckoning")
    pillars, rows = shapes_in(finished), telemetry(finished)
    targets, places = world(finished)[["x", "y"]].to_numpy(), rows[["x", "y"]].to_numpy()
    assert clearance(targets, pillars).min() > 1.99
    assert 0.19 < clearance(places, pillars).min() < 0.25, "robots come up to them, and no further"
    assert np.linalg.norm(places - targets[rows.step], axis=1)[-6:].max() < 40, "none is stuck"

    along = np.linspace(0, 1, 200)[:, None]
    lines = zip(places, targets[rows.step], strict=True)
    room = np.array([clearance(a + (b - a) * along, pillars).min() for a, b in lines])
    seen = pd.read_parquet(finished.folder / "sightings").query("is_truth == 0")
    has_seen = np.isin(rows.step * 6 + rows.robot, seen.step * 6 + seen.robot)
    assert 0.05 < (room < 0).mean() < 0.9
    assert np.array_equal(has_seen[abs(room) > 0.01], room[abs(room) > 0.01] > 0)


def test_the_cover_is_the_share_of_the_ground(tmp_path):
    finished = run(tmp_path, "pursuit", steps=11, fusion__method="onboard", obstacles__cover=0.25)
    start = world(finished)[["x", "y"]].to_numpy()[0]
    points = start + np.random.default_rng(0).uniform(-55, 55, (20_000, 2))
    assert (clearance(points, shapes_in(finished)) < 0).mean() == pytest.approx(0.235, abs=0.025)


def test_a_wall_hides_the_target_and_holds_the_robots_in_3d(tmp_path):
    track = write_helix(tmp_path / "helix.csv", speed=10)
    keys = {"obstacles.walls": [[-900, 5, 900, 5], [-8, 5, -8, -900]], "swarm.robots": 3}
    keys |= {"control.min_separation": 0}
    finished = run(tmp_path, keys | {"fusion.method": "dead-reckoning"}, track=track)
    rows, target = telemetry(finished), world(finished)
    assert (rows.y.max(), rows.x.min()) == pytest.approx((4.8, -7.8), abs=0.002)
    assert rows.z.max() > 100
    assert np.array_equal(target.seeing == 3, (target.y < 5) & (target.x > -8))
    assert set(target.seeing) == {0, 3}
