"""Whole runs, held against the distances in their telemetry."""

import math

import numpy as np
import pytest

import dome
from dome_agents.fusion.base import Fused
from dome_agents.motion.bodies import Holonomic, Unicycle
from dome_agents.motion.drive import Drive
from dome_broker.broker import Broker
from dome_broker.worlds.proximity import nearest_others
from dome_bus.errors import BadInput
from dome_bus.shapes import Shape
from dome_bus.vectors import Pose, Vec
from dome_bus.wire.tick import Sighted
from dome_orchestrator.missions import load_job
from motion.scenes import Car, Heavy, Late, Truck, closest_pair, paths, write_track
from support import assert_same_telemetry, briefing, run, world, write_helix

QUICK = {"fusion.method": "dead-reckoning", "truth.source": "broadcast", "steps": 250}
FAULTS = [
    {"kind": "partition", "robots": [0, 1], "at": 3.0, "until": 9.0},
    {"kind": "crash", "robots": [2], "at": 12.0, "until": 14.0},
    {"kind": "pause", "robots": [0], "at": 16.0, "until": 18.0},
    {"kind": "crash", "robots": [1], "at": 20.0},
]


def test_the_published_law_alone_lets_robots_meet(tmp_path):
    finished = run(tmp_path, QUICK, swarm__robots=20, control__min_separation=0)
    assert closest_pair(paths(finished)[0]) < 1
    assert finished["breaches"] is None


@pytest.mark.parametrize("is_flying", [False, True])
@pytest.mark.parametrize("body", ["holonomic", "unicycle"])
@pytest.mark.parametrize("scenario", ["default", "pursuit"])
def test_a_crowd_under_faults_keeps_its_separation(scenario, body, is_flying, tmp_path):
    track = write_helix(tmp_path / "helix.csv", 10, seconds=26) if is_flying else None
    keys = QUICK | {"swarm.robots": 20, "control.body": body, "faults": FAULTS}
    finished = run(tmp_path / "run", scenario, track=track, **keys)
    least = finished.scenario.control.min_separation
    assert least == pytest.approx(3, abs=0.1)
    assert least <= finished["least_distance"] < 1.5 * least
    assert finished["breaches"] == 0


def test_no_two_robots_come_closer_between_steps(tmp_path):
    robots, target = paths(run(tmp_path, QUICK, swarm__robots=30, dt=0.5, horizon=2))
    assert 3 <= closest_pair(robots) < 6
    assert np.linalg.norm(robots[-1] - target[-1], axis=1).mean() < 50


def test_a_crowd_stays_about_as_near_as_without_the_filter_and_clear_of_the_target(tmp_path):
    keys = QUICK | {"swarm.robots": 25, "steps": 600}
    distances = [
        np.linalg.norm(robots - target[:, None], axis=2)[300:]
        for robots, target in (
            paths(run(tmp_path / str(gap), keys, control__min_separation=gap)) for gap in (3, 0)
        )
    ]
    assert distances[0].mean() < 1.25 * distances[1].mean()
    assert distances[0].min() > 3


def test_a_robot_with_nothing_near_it_is_not_touched(tmp_path):
    keys = QUICK | {"swarm.robots": 1, "swarm.start": "behind"}
    one, other = (run(tmp_path / str(gap), keys, control__min_separation=gap) for gap in (1, 0))
    assert paths(one)[0] == pytest.approx(paths(other)[0], abs=1e-6)


def test_a_robot_gets_out_of_the_way_of_a_target_that_turns_on_it(tmp_path):
    track = write_track(tmp_path / "track.csv", lambda t: (50 * np.sin(t / 4), 0.0))
    keys = QUICK | {"swarm.robots": 1, "swarm.start": "behind", "control.min_separation": 6.0}
    robots, target = paths(run(tmp_path / "run", keys, track=track, control__stand_off=2.0))
    assert np.linalg.norm(robots[:, 0] - target, axis=1).min() > 6


@pytest.mark.parametrize("body", ["examples.my_body:Hovercraft", Heavy, Truck, Late])
@pytest.mark.parametrize("scenario", ["default", "pursuit"])
def test_a_users_body_that_brakes_slowly_is_allowed_for_unasked(scenario, body, tmp_path):
    keys = QUICK | {"control.body": body, "faults": FAULTS, "control.max_yaw_rate": 2.0}
    finished = run(tmp_path, scenario, **keys)
    assert finished["breaches"] == 0
    robots, _ = paths(finished)
    assert np.median(np.linalg.norm(robots[-1] - robots[0], axis=1)) > 50, "and they get on"


def test_a_body_that_understates_its_braking_is_named_in_a_note(tmp_path):
    class Liar(Heavy):
        braking_time = 0.0

    finished = run(tmp_path, QUICK, control__body=Liar, swarm__robots=10)
    assert finished["breaches"] == (world(finished).closest < 3).sum() > 0
    assert "closer than control.min_separation" in finished["notes"][-1]


@pytest.mark.parametrize("seconds", [-1, math.nan, "1"])
def test_a_braking_time_that_is_no_time_is_named(seconds, tmp_path):
    class Odd(Heavy):
        braking_time = seconds

    failure, *_ = run(tmp_path, steps=11, control__body=Odd)["failures"]
    assert "Odd" in failure and "braking_time must be a number of seconds" in failure


@pytest.mark.parametrize("scenario", ["default", "pursuit"])
def test_a_bound_on_speed_that_is_never_reached_keeps_no_robot_away(scenario, tmp_path):
    finished = run(tmp_path, scenario, **QUICK, control__max_speed=1e4)
    robots, target = paths(finished)
    distances = np.linalg.norm(robots[-1] - target[-1], axis=1)
    assert np.median(distances) == pytest.approx(finished.scenario.control.stand_off, abs=4)


def test_surround_keeps_to_its_top_speed_in_any_direction(tmp_path):
    robots, _ = paths(run(tmp_path, "pursuit", steps=100, horizon=1))
    assert np.linalg.norm(np.diff(robots, axis=0), axis=2).max() == pytest.approx(2.0)


def drive_to(goals, starts, body, obstacles=(), seconds=40):
    """Robots with goals of their own. Gives their positions, by step."""
    told = briefing("default", control__stand_off=4.0, control__max_yaw_rate=2.0)
    drives, path = [Drive(told, body(told)) for _ in starts], []
    for drive, start, goal in zip(drives, starts, goals, strict=True):
        drive.next_pose = Pose(Vec(start), math.atan2(goal[1] - start[1], goal[0] - start[0]))
    for _ in range(10 * seconds):
        path.append(places := [drive.next_pose.position for drive in drives])
        for drive, place, goal in zip(drives, places, map(Vec, goals), strict=True):
            others = sorted(places, key=lambda other, place=place: math.dist(other, place))[1:13]
            near = sorted(obstacles, key=lambda shape, place=place: shape.gap_from(place))
            drive.open_step(None, [Sighted(other, 0.0) for other in others], near)
            drive.steer(goal, Fused(goal, goal), None)
    return np.array(path)


@pytest.mark.parametrize("body", [Holonomic, Unicycle])
@pytest.mark.parametrize("robots", [2, 4, 16])
def test_robots_that_all_meet_in_the_middle_get_through(robots, body):
    angles = np.arange(robots) * math.tau / robots
    starts = 60 * np.column_stack([np.cos(angles), np.sin(angles)])
    path = drive_to((-starts).tolist(), starts.tolist(), body)
    assert closest_pair(path) >= 3
    assert np.linalg.norm(path[-1] + starts, axis=1).max() < 8


@pytest.mark.parametrize("body", [Holonomic, Unicycle])
@pytest.mark.parametrize(
    "obstacles",
    [
        [(20, 0, 20, 0, 5)],
        [(20, 4.4, 20, 4.4, 3), (20, -4.4, 20, -4.4, 3)],
        [(20, -60, 20, 60, 0)],
        [(20, -15, 20, 15, 0), (20, 15, 8, 15, 0), (20, -15, 8, -15, 0)],
        [(20, -9000, 20, 20, 0)],
    ],
    ids=["pillar", "narrow gap", "long wall", "pocket", "endless on the right"],
)
def test_a_robot_finds_its_way_round(obstacles, body):
    shapes = [Shape(*map(float, one)) for one in obstacles]
    path = drive_to([(50.0, 0.0)], [(0.0, 0.0)], body, shapes, 90)[:, 0]
    assert min(shape.gap_from(place) for shape in shapes for place in path) >= 1.5
    assert math.dist(path[-1], (50, 0)) < 8


def test_a_unicycle_turns_to_a_target_that_is_far_to_its_side(tmp_path):
    keys = QUICK | {"swarm.robots": 1, "swarm.spacing": 200.0, "control.body": "unicycle"}
    robots, target = paths(run(tmp_path, keys, seed=9235))
    assert math.dist(robots[-1, 0], target[-1]) < 30


def test_a_car_that_has_driven_up_to_a_pillar_backs_out():
    path = drive_to([(50.0, 0.0)], [(10.0, 0.0)], Car, [Shape(22.0, 1.0, 22.0, 1.0, 10.0)])
    assert math.dist(path[-1, 0], (50, 0)) < 8


@pytest.mark.parametrize("body", ["holonomic", "unicycle"])
@pytest.mark.parametrize("scenario", ["default", "pursuit"])
def test_a_stack_moves_as_its_robots_do(scenario, body, tmp_path):
    outage = {"kind": "sensor-outage", "at": 3.0, "until": 6.0}
    keys = {"steps": 80, "swarm.robots": 16, "control.body": body, "swarm.start": "behind"}
    keys["faults"] = [outage, {"kind": "crash", "robots": [2], "at": 1.0, "until": 2.0}]
    engines = ("batch", "processes")
    assert_same_telemetry(*(run(tmp_path / one, scenario, one, **keys) for one in engines))


class Gliding(Holonomic):
    stackable = True
    has_wheels = braking_time = None
    velocity = Vec((0.0, 0.0))

    def move(self, pose, command):
        self.velocity = self.velocity * 0.7 + command.velocity * 0.3
        return super().move(pose, command._replace(velocity=self.velocity))


def test_a_stack_learns_a_users_body_as_its_robots_do(tmp_path):
    keys = {"steps": 80, "control.body": Gliding}
    stacked = dome.compare("pursuit", set=keys, methods="dome-plus", runs=3).outcomes["dome-plus"]
    assert stacked[0].figures["mean_error"] == pytest.approx(
        run(tmp_path, "pursuit", **keys)["mean_error"], rel=1e-12
    )


def test_robots_stand_still_while_the_broker_is_away(tmp_path):
    fault = {"kind": "broker-crash", "at": 5.0, "until": 7.0}
    robots, _ = paths(run(tmp_path, steps=90, faults=[fault]))
    strides = np.linalg.norm(np.diff(robots, axis=0), axis=2)
    assert strides[51:69].max() == 0 < strides[80].min()


def test_in_real_time_a_late_robots_place_has_an_age():
    broker = Broker(load_job(None, None, {"clock": "realtime", "swarm.robots": 2}).plan)
    for step in range(3):
        ticks = broker.open_step()
        broker.accept(0, step, None, broker.poses[0])
    assert [tick.others[0].age for tick in ticks] == pytest.approx([0.2, 0])


def test_a_robot_keeps_further_from_one_that_is_silent():
    def advance(age):
        told = briefing("default", control__stand_off=0.0)
        drive, goal = Drive(told, Holonomic(told)), Vec((100.0, 0.0))
        drive.steer(goal, Fused(goal, goal), None)
        drive.open_step(None, [Sighted(Vec((8.0, 0.0)), age)])
        return drive.next_pose.position[0]

    assert advance(0.0) > advance(0.1) > 0 >= advance(0.2) == advance(9.0)


@pytest.mark.parametrize("start", ["row", "behind"])
def test_no_run_starts_in_breach(start, tmp_path):
    keys = {"steps": 11, "swarm.robots": 30, "swarm.spacing": 0.1, "swarm.start": start}
    assert run(tmp_path, QUICK | keys, control__stand_off=1.0)["breaches"] == 0


@pytest.mark.parametrize("robots", [1, 2, 13, 64, 65, 300])
def test_the_proximity_sensor_finds_the_nearest(robots):
    positions = np.random.default_rng(robots).normal(size=(2, robots, 3))
    apart = np.linalg.norm(positions[:, None] - positions[:, :, None], axis=3)
    assert np.array_equal(nearest_others(positions), np.argsort(apart)[..., 1:13])


@pytest.mark.parametrize("law", ["chase", "surround"])
def test_drones_follow_at_their_height(law, tmp_path):
    track = write_track(tmp_path / "track.csv", lambda t: (10 * t, 0.0, t / 10))
    keys = QUICK | {"control.height": 15.0, "control.law": law}
    robots, target = paths(run(tmp_path / "run", keys, track=track))
    offsets = robots[-1] - target[-1]
    assert offsets[:, 2] == pytest.approx(15, abs=0.5)
    assert np.hypot(*offsets[:, :2].T) == pytest.approx(11, abs=3)


@pytest.mark.parametrize(
    ("dimensions", "keys", "cause"),
    [
        (2, {}, "is for a run in 3-D"),
        (3, {"control.body": "unicycle"}, "a unicycle keeps the height"),
        (3, {"control.height": 50.0}, r"beyond sensors\.range"),
    ],
)
def test_a_height_that_cannot_work_is_refused(dimensions, keys, cause, tmp_path):
    track = write_helix(tmp_path / "helix.csv", 10, dimensions=dimensions)
    with pytest.raises(BadInput, match=cause):
        load_job("pursuit", track, {"control.height": 2.0} | keys)
