"""A user's body asks for the stages between the control law and itself."""

import math

import numpy as np
import pytest

from dome_agents.fusion.base import Fused
from dome_agents.motion.bodies import Body, Status
from dome_agents.motion.drive import Drive
from dome_agents.tracking.tracker import build_body
from dome_bus.settings.field import Limits
from dome_bus.vectors import Vec
from dome_bus.wire.tick import Sighted
from support import assert_same_telemetry, briefing, run, telemetry

NAME = "motion.test_drive:Cart"
FENCE = ((-500, -500), (500, -500), (500, 500), (-500, 500))


class Cart(Body):
    """It goes only forward or back, and is told that it takes 0.7 s to brake."""

    has_wheels, braking_time = True, 0.7

    def __init__(self, briefing, max_speed=10.0, fence=FENCE, late=0.0):
        self.limits = Limits(max_speed=max_speed, max_yaw_rate=0.25, fence=fence, deceleration=100)
        self.dt, self.late, self.states = briefing.dt, late, []

    def status(self, pose):
        return Status(pose, step_age=self.late)

    def obey(self, pose, command, state):
        self.states.append(state)
        return self.move(pose, command)

    def move(self, pose, command):
        (x, y), stride = pose.position, command.velocity[0] * self.dt
        position = x + stride * math.cos(pose.heading), y + stride * math.sin(pose.heading)
        return position, pose.heading + command.yaw_rate * self.dt


def one_step(target=(52.0, 0.0), sight_age=0, gap=100.0, **options):
    """The speed, the yaw rate and the reason, of a cart at the origin that faces east.

    A vehicle is parked ``gap`` metres ahead of it.
    """
    told = briefing(control={"body": NAME, "options": options, "stand_off": 50.0})
    body, target = build_body(told, {NAME: Cart}), Vec(target)
    drive = Drive(told, body)
    drive.steer(target, Fused(target, target), None)
    drive.close_step(sight_age)
    drive.open_step(None, gap and [Sighted(Vec((gap, 0.0)), 0.0)])
    return drive.next_pose.position[0] * 10, drive.next_pose.heading * 10, *body.inner.states


@pytest.mark.parametrize(
    ("given", "speed", "state"),
    [
        ({}, 8.0, "moving"),
        # Half of the 10 m to spare in the second that it takes to stop, less 7% of its top speed.
        ({"gap": 13.0}, 4.3, "moving"),
        ({"gap": None}, 0.0, "others unknown"),
        ({"max_speed": 2.0}, 2.0, "moving"),
        ({"max_speed": 2.0, "gap": 4.0}, 0.36, "moving"),
        ({"fence": [[-9, -9], [1.95, -9], [1.95, 9], [-9, 9]]}, 3.3, "moving"),
        ({"sight_age": 9}, 8.0, "moving"),
        ({"sight_age": 9, "late": 0.2}, 0.0, "stale prediction"),
        ({"sight_age": 11}, 0.0, "stale prediction"),
    ],
    ids=str,
)
def test_each_stage_has_its_say(given, speed, state):
    found, _, why = one_step(**given)
    assert (found, why) == (pytest.approx(speed, abs=1e-4), state)


def test_the_limits_come_last_and_bound_a_turn():
    assert one_step(target=(30.0, 45.0))[1] == pytest.approx(0.25)


def test_wheels_turn_towards_a_wish_to_go_sideways():
    told = briefing(control__body=NAME)
    drive = Drive(told, build_body(told, {NAME: Cart}))
    drive.steer(Vec((12.0, 0.0)), Fused(Vec((0.0, 12.0)), Vec((0.0, 12.0))), None)
    drive.close_step(0)
    drive.open_step(None, ())
    assert drive.next_pose.numbers == pytest.approx([0, 0, 0.025])


def test_both_engines_take_a_users_body_through_the_stages(tmp_path):
    keys = {"steps": 60, "swarm.robots": 2, "fusion.method": "dome", "control.body": Cart}
    keys["control.options"] = {"max_speed": 2.0}
    batch, processes = (run(tmp_path / e, keys, engine=e) for e in ("batch", "processes"))
    assert_same_telemetry(batch, processes)
    poses = telemetry(batch)[["x", "y", "heading"]].to_numpy().reshape(60, 2, 3)
    (east, north, turn), heading = np.diff(poses, axis=0).T * 10, poses[:-1, :, 2].T
    forward = east * np.cos(heading) + north * np.sin(heading)
    assert 1.5 < np.abs(forward).max() <= 2.0
    assert np.abs(turn).max() == pytest.approx(0.25)
