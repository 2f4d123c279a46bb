"""The ring and the search, held against the geometry of whole runs."""

import math

import numpy as np
import pytest

import dome
from motion.scenes import paths, write_track
from support import run, world

OPEN_GROUND = {"obstacles.cover": 0, "sensors.biased": 0, "steps": 300}


def gaps_in_degrees(robots, target):
    x, y = (robots - target).T
    angles = np.sort(np.degrees(np.arctan2(y, x)))
    return np.sort(np.diff(angles, append=angles[0] + 360))


@pytest.mark.parametrize(
    ("robots", "expected"), [(2, [120, 240]), (3, [120] * 3), (6, [60] * 6), (10, [36] * 10)]
)
def test_a_team_spreads_round_the_target_at_its_stand_off(robots, expected, tmp_path):
    keys = OPEN_GROUND | {"swarm.robots": robots, "swarm.radio_range": 60.0}
    places, target = paths(run(tmp_path, "pursuit", **keys))
    assert gaps_in_degrees(places[-1], target[-1]) == pytest.approx(expected, abs=10)
    assert np.linalg.norm(places[-1] - target[-1], axis=1) == pytest.approx(20, abs=2.5)


def test_the_others_close_the_gap_that_dead_robots_leave(tmp_path):
    crash = {"kind": "crash", "robots": [1, 2], "at": 12.0}
    places, target = paths(run(tmp_path, "pursuit", **OPEN_GROUND, faults=[crash]))
    assert gaps_in_degrees(places[-1, [0, 3, 4, 5]], target[-1]) == pytest.approx(90, abs=10)


def test_a_short_radio_keeps_the_team_on_an_arc(tmp_path):
    keys = OPEN_GROUND | {"swarm.robots": 3, "swarm.radio_range": 15.0}
    places, target = paths(run(tmp_path, "pursuit", **keys))
    in_range = math.degrees(2 * math.asin(15 / 40))
    assert all(
        0.7 * in_range < gap < in_range for gap in gaps_in_degrees(places[-1], target[-1])[:2]
    )


def test_wheels_with_a_narrow_view_stay_behind_and_go_on_seeing(tmp_path):
    finished = run(tmp_path, "pursuit", **OPEN_GROUND, swarm__robots=3, control__body="unicycle")
    assert world(finished).seeing[50:].mean() > 2.5


@pytest.mark.parametrize("obstacle", [{"pillars": [[92, 0, 3]]}, {"walls": [[92, -3, 92, 9]]}])
def test_a_robot_moves_to_see_a_target_that_has_stopped_behind_something(obstacle, tmp_path):
    track = write_track(tmp_path / "track.csv", lambda t: (np.minimum(10 * t, 102), 0.0))
    keys = {"swarm.robots": 1, "obstacles": obstacle, "truth.source": "broadcast", "steps": 250}
    seeing = {
        law: world(run(tmp_path / law, "pursuit", track=track, **keys, control__law=law)).seeing
        for law in ("chase", "surround")
    }
    assert seeing["chase"][-50:].mean() == 0 and seeing["surround"][-50:].mean() > 0.8


def test_bearings_cross_better_from_all_round():
    keys = {"sensors.kind": "bearing", "control.avoid_gain": "0.1 S^2", "steps": 300}
    chase, surround = (
        dome.compare("pursuit", set=keys | {"control.law": law}, methods="dome-plus", runs=10)
        for law in ("chase", "surround")
    )
    error = surround["methods"]["dome-plus"]["mean_error"]
    assert error < 0.75 * chase["methods"]["dome-plus"]["mean_error"]


def test_a_team_finds_the_target_after_ten_blind_seconds():
    def seen(law):
        keys = {"control.law": law, "steps": 300}
        keys["faults"] = [{"kind": "sensor-outage", "at": 8.0, "until": 18.0}]
        found = dome.compare("pursuit", set=keys, methods="dome-plus", runs=20)
        return (found["methods"]["dome-plus"]["seen"] * 30 - 8) / 12

    assert seen("chase") < 0.2 and seen("surround") > 0.75


def test_a_target_that_stopped_unseen_is_found_by_the_spiral(tmp_path):
    track = tmp_path / "track.csv"
    track.write_text("time,x,y\n" + "".join(f"{t},{min(10 * t, 200)},0\n" for t in range(200)))
    outage = {"kind": "sensor-outage", "at": 15.0, "until": 35.0}
    finished = run(
        tmp_path / "run", "pursuit", track=track, **OPEN_GROUND | {"steps": 1900}, faults=[outage]
    )
    seeing = world(finished).seeing
    assert seeing[350:400].max() == 0 and seeing[-50:].mean() > 2


def test_robots_that_start_facing_away_come_to_see(tmp_path):
    finished = run(tmp_path, "pursuit", **OPEN_GROUND | {"steps": 80}, swarm__start="row", seed=3)
    seeing = world(finished).seeing
    assert seeing[0] < 3 and seeing[-10:].mean() > 4
