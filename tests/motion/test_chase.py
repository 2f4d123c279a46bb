import math

import numpy as np
import pytest

from dome_agents.fusion.base import Fused
from dome_agents.motion.chase import Chase
from dome_agents.tracking.tracker import build_tracker
from dome_bus.vectors import Pose, Vec
from dome_bus.wire.sighting import PREDICTION, Sighting
from dome_bus.wire.tick import Tick, Truth
from support import briefing, run, telemetry, world

FACING_NORTH = Pose(Vec((0.0, 0.0)), math.pi / 2)


def test_the_law_worked_by_hand():
    # Chase: 4 * (11 - 10) along (0.6, 0.8). Avoid: 10 / 5 away from the east. North is forward.
    fused = Fused(Vec((-0.3, 10.0)), Vec((30.0, 40.0)))
    command = Chase(briefing()).steer(FACING_NORTH, Vec((0.0, 11.0)), fused, Vec((5.0, 0.0)))
    assert command.velocity == pytest.approx((3.2, -0.4))
    assert command.yaw_rate == pytest.approx(10 * math.atan(0.03))


def test_inputs_are_bounded():
    far = Vec((500.0, -500.0))
    command = Chase(briefing()).steer(FACING_NORTH, far, Fused(far, far), None)
    assert command == ((-10, -10), -0.524)


def test_zero_distances_give_no_nan():
    here = FACING_NORTH.position
    assert Chase(briefing()).steer(FACING_NORTH, here, Fused(here, here), here)[0] == (0, 0)


@pytest.mark.parametrize(
    ("truth", "distance"),
    [(Truth(1, Vec((10.25, 0.0))), 10.25), (Truth(0, Vec((10.25, 0.0))), 11.0), (None, 11.0)],
    ids=["fresh", "late", "none"],
)
def test_without_a_fresh_truth_the_target_is_where_it_was_predicted_to_be_now(truth, distance):
    tracker = build_tracker(briefing(fusion__method="onboard"), {})
    for step, (told, next_, ahead) in enumerate([(None, 11.0, 12.0), (truth, 11.5, 12.25)]):
        tracker.sense(Tick(step, told, [Sighting(PREDICTION, step, [next_, 0, ahead, 0], [1, 1])]))
        tracker.act([])
    # Each command is 4 a second times the distance past the stand-off of 10, and acts a step late.
    first = 0.1 * 4 * (11.0 - 10)
    assert tracker.pose.position == pytest.approx((first, 0))
    tracker.sense(Tick(2))
    assert tracker.pose.position == pytest.approx((first + 0.1 * 4 * (distance - 10), 0))


@pytest.mark.parametrize("body", ["holonomic", "unicycle"])
def test_robots_follow_the_target(tmp_path, body):
    finished = run(tmp_path, steps=500, control__body=body, fusion__method="dome")
    rows = telemetry(finished)
    places = rows[["x", "y"]].to_numpy().reshape(500, 6, 2)
    apart = np.linalg.norm(places - world(finished)[["x", "y"]].to_numpy()[:, None], axis=-1)
    assert 8 < np.median(apart[200:]) < 16

    moves, heading = np.diff(places, axis=0), rows["heading"].to_numpy().reshape(500, 6)[:-1]
    sideways = moves[..., 1] * np.cos(heading) - moves[..., 0] * np.sin(heading)
    assert (np.abs(sideways).max() < 1e-9) == (body == "unicycle")
    # A command takes effect one step later.
    assert not moves[0].any()
    assert moves[1].any()
