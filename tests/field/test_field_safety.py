import math

import numpy as np
import pytest
from matplotlib.path import Path as Polygon

from dome_agents.motion.command import Command
from dome_agents.motion.safety import Ages, Arming, Safety
from dome_bus.errors import BadInput
from dome_bus.settings.field import Limits
from dome_bus.vectors import Pose, Vec

L_SHAPE = (0, 0), (6, 0), (6, 2), (2, 2), (2, 6), (0, 6)
FRESH = Ages(0.0, 0.0, 0.0)
FORWARD, INSIDE = Command(Vec((0.5, 0.0)), 0.2), Pose(Vec((1.0, 1.0)), 0.0)


def rules(dimensions=2, **keys):
    return Safety(Limits(**{"max_speed": 1.0, "fence": L_SHAPE} | keys), dimensions)


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ({"armed": False}, "disarmed"),
        ({"ages": Ages(0.51, 0, 0)}, "stale pose"),
        ({"ages": Ages(math.nan, 0, 0)}, "stale pose"),
        ({"pose": None}, "stale pose"),
        ({"pose": INSIDE._replace(heading=math.nan)}, "stale pose"),
        ({"ages": Ages(0, 1.01, 0)}, "stale prediction"),
        ({"ages": Ages(0, 0, math.inf)}, "no operator"),
        ({"pose": Pose(Vec((4.0, 4.0)), 0.0)}, "outside the fence"),
        ({"pose": Pose(Vec((math.nan, 1.0)), 0.0)}, "outside the fence"),
        ({"wish": Command(Vec((math.inf, 0.0)), 0.0)}, "no command"),
        ({"wish": FORWARD._replace(yaw_rate=math.nan)}, "no command"),
    ],
)
def test_each_hazard_alone_stops_the_robot(change, why):
    well = {"wish": FORWARD, "pose": INSIDE, "ages": FRESH, "armed": True}
    assert rules().allow(**well) == (FORWARD, "moving")
    assert rules().allow(**well | change) == (((0.0, 0.0), 0.0), why)


def test_the_cap_keeps_the_direction():
    command, _ = rules().allow(Command(Vec((30.0, 40.0)), -9.0), INSIDE, FRESH, True)
    assert command == (pytest.approx((0.6, 0.8)), -1.0)


@pytest.mark.parametrize("seed", range(4))
def test_a_reckless_driver_stays_inside_although_commands_run_to_their_expiry(seed):
    chance, safety, fence = np.random.default_rng(seed), rules(), Polygon(L_SHAPE)
    place, heading, path, reasons = np.array([1.0, 1.0]), 0.0, [], set()
    for step in range(600):
        if step % 15 == 0:
            wish = Command(Vec(chance.normal(0, 3, 2).tolist()), chance.normal(0, 0.7))
        pose = Pose(Vec(place.tolist()), heading)
        ((forward, left), yaw_rate), why = safety.allow(wish, pose, FRESH, True)
        reasons.add(why)
        for _ in range(30):
            way = complex(forward, left) * np.exp(1j * heading) * 0.01
            place, heading = np.add(place, (way.real, way.imag)), heading + yaw_rate * 0.01
            path.append(place)
    assert fence.contains_points(path).all()
    assert reasons == {"moving", "at the fence"}
    assert np.ptp(path, axis=0).max() > 2


def test_a_robot_at_the_fence_may_turn_and_leave_but_not_go_on():
    facing_out = Pose(Vec((5.8, 1.0)), 0.0)
    assert rules().allow(FORWARD, facing_out, FRESH, True) == (((0, 0), 0.2), "at the fence")
    assert rules().allow(FORWARD, facing_out._replace(heading=3.0), FRESH, True)[1] == "moving"


def test_an_older_pose_keeps_the_robot_further_from_the_fence():
    pose = Pose(Vec((5.3, 1.0)), 0.0)
    assert rules().allow(FORWARD, pose, FRESH, True)[1] == "moving"
    assert rules().allow(FORWARD, pose, Ages(0.4, 0, 0), True)[1] == "at the fence"


def test_a_drone_stops_under_the_ceiling():
    safety, pose = rules(3, heights=(0, 2)), Pose(Vec((1.0, 1.0, 1.6)), 0.0)
    assert safety.allow(Command(Vec((0, 0, 1.0)), 0), pose, FRESH, True)[1] == "at the fence"
    assert safety.allow(Command(Vec((0, 0, -1.0)), 0), pose, FRESH, True)[1] == "moving"
    with pytest.raises(BadInput, match="heights"):
        rules(3)


@pytest.mark.parametrize("fence", [((0, 0), (1, 1)), ((0, 0), (1, 1), (1, 0), (0, 1))])
def test_a_fence_that_is_no_area_is_refused(fence):
    with pytest.raises(BadInput, match="fence"):
        rules(fence=fence)


def test_a_robot_arms_only_on_an_order_that_it_hears_being_given():
    arming = Arming(disarm_after=3.0)

    def hears(order, sent, now=None):
        arming.hear(order, sent, now or sent)
        return arming.is_armed(now or sent)

    assert not hears(7, 1.0), "it started in an armed swarm"
    assert not hears(7, 1.1)
    assert hears(8, 1.2)
    assert hears(8, 3.0), "a short silence"
    assert not hears(None, 3.1)
    assert hears(9, 3.2)
    assert not arming.is_armed(6.3)
    assert not hears(10, 4.0, now=20.0), "an order that an outage held up"
    assert not hears(10, 20.0)
    assert not hears(10, 20.1)
    assert hears(11, 20.2)
