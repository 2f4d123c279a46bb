"""What `dome gazebo` does before Gazebo starts. Runs in Gazebo itself are in check_gazebo.py."""

import itertools
import math
import os
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

from dome_adapters.gazebo import sdf
from dome_adapters.gazebo.process import environment
from dome_adapters.gazebo.target import TargetDriver
from dome_adapters.gazebo.world import MeasuredInputs, route_of
from dome_agents.motion.bodies import Unicycle
from dome_agents.motion.command import Command
from dome_agents.motion.wheels import steer_wheels
from dome_broker.faults.schedule import Schedule
from dome_broker.worlds.tracking.inputs import Inputs
from dome_bus.errors import BadInput
from dome_bus.vectors import Pose, Vec
from dome_orchestrator.deploy.gazebo import line_up, load_gazebo_job, obstacles_of
from support import briefing, command


def test_without_gazebo_the_command_says_what_to_install(tmp_path):
    done = command("gazebo", "--gazebo", tmp_path, "--out", tmp_path / "run")
    assert done.returncode == 2 and "conda-forge gz-sim" in done.stderr
    assert not (tmp_path / "run").exists()


def test_a_gazebo_without_its_bindings_gets_the_same_advice(tmp_path):
    (tmp_path / "bin").mkdir()
    for name in ("gz", "python3"):
        (tmp_path / "bin" / name).write_text(f'#!/bin/sh\nexec "{sys.executable}" -S "$@"\n')
        (tmp_path / "bin" / name).chmod(0o755)
    done = command("gazebo", "--gazebo", tmp_path, "--out", tmp_path / "run")
    assert done.returncode == 2 and "No module named 'gz'" in done.stderr
    assert "conda-forge gz-sim" in done.stderr and not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("scenario", "setting", "named"),
    [
        ("search", "seed=1", 'runs mission = "track"'),
        ("gazebo", "control.body=mine:Body", "control.body"),
        ("gazebo", "swarm.robots=101", "limit of 100"),
        ("gazebo", "swarm.spacing=0.2", "swarm.spacing = 0.2 m leaves no room"),
        ("gazebo", "obstacles.pillars=[[0,0,9]]", "robot 0 would start in an obstacle"),
        ("gazebo", "control.options.radius=-1", "control.options.radius"),
        ("gazebo", "control.options.radios=1", "did you mean control.options.radius"),
        ("gazebo", "control.options.safety.fence=[[0,0],[1,1]]", "three or more corners"),
        ("gazebo", "control.options.safety.fence=[[50,50],[60,50],[60,60]]", "outside"),
    ],
)
def test_a_scenario_that_gazebo_cannot_run_is_refused(scenario, setting, named):
    with pytest.raises(BadInput, match=named):
        load_gazebo_job(scenario, None, [setting])


@pytest.mark.parametrize("seed", range(1, 6))
def test_the_world_holds_each_vehicle_clear_of_the_others(seed):
    plan = load_gazebo_job("default", None, {"seed": seed}).plan
    text = sdf.world_file(line_up(plan), 1.5, 8, plan.scenario.dt, route_of(plan))
    models = ElementTree.fromstring(text).findall("world/model[plugin]")
    assert [model.get("name") for model in models] == ["target", *map(sdf.robot_name, range(6))]
    places = [[*map(float, model.findtext("pose").split()[:2])] for model in models]
    assert min(math.dist(*pair) for pair in itertools.combinations(places, 2)) > 9.99


def test_the_shell_cannot_take_discovery_off_loopback(monkeypatch, tmp_path):
    steering = "GZ_IP", "GZ_RELAY", "GZ_DISCOVERY_MULTICAST_IP", "IGN_RELAY", "IGN_IP"
    shell = dict.fromkeys(steering, "192.0.2.2") | {"GZ_SIM_RESOURCE_PATH": "models"}
    monkeypatch.setattr(os, "environ", shell)
    made = environment(tmp_path, "dome-1")
    assert "192.0.2.2" not in made.values()
    assert (made["GZ_IP"], made["GZ_SIM_RESOURCE_PATH"]) == ("127.0.0.1", "models")


@pytest.mark.parametrize(("scenario", "positions"), [("gazebo", 1), ("paper", 2)])
def test_readings_and_truth_follow_the_target_off_its_route(scenario, positions):
    plan = load_gazebo_job(scenario, None, None).plan
    schedule = Schedule((), plan.scenario, 2, np.array([plan.scenario.seed]))
    planned, measured = Inputs(plan, schedule), MeasuredInputs(plan, schedule)
    measured.path.positions[3, :, 0, 0] += [0.5, -2.0]
    [[before]], [[after]] = (
        one.sense(3, np.zeros((3, 1, 1))).sightings.values() for one in (planned, measured)
    )
    assert (after.values - before.values)[:, 0, 0] == pytest.approx([0.5, -2.0] * positions)
    assert np.array_equal(after.noise, before.noise)
    ((*_, truth),) = measured.truth.at(3)
    assert truth.ravel() == pytest.approx(route_of(plan)[3] + [0.5, -2.0])


@pytest.mark.parametrize("bearing", np.linspace(-3, 3, 13))
def test_wheels_come_round_to_any_velocity(bearing):
    about = briefing("gazebo")
    pose, body = Pose(Vec((0.0, 0.0)), 0.0), Unicycle(about)
    for _ in range(40):
        seen = bearing - pose.heading
        wish = Command(Vec((math.cos(seen), math.sin(seen))), 0.0)
        before, pose = pose, body.move(pose, steer_wheels(wish, about))
    velocity = (pose.position - before.position) * (1 / about.dt)
    assert velocity == pytest.approx((math.cos(bearing), math.sin(bearing)), abs=0.01)


def test_the_target_drives_round_a_robot_that_is_parked_on_its_route():
    plan = load_gazebo_job("gazebo", None, None).plan
    route, body = route_of(plan), Unicycle(plan.briefing(0))
    driver, parked, path = TargetDriver(plan, route), Vec(route[50].tolist()), []
    pose = Pose.of(line_up(plan)[0].pose)
    for step in range(150):
        pose = body.move(pose, driver.command(step, pose, [parked]))
        path.append(pose.position)
    assert min(math.dist(place, parked) for place in path) > 0.375
    assert math.dist(path[-1], route[150]) < 0.1


def test_pursuit_has_its_obstacles_at_a_speed_that_wheels_can_keep():
    job = load_gazebo_job("pursuit", None, {"obstacles.walls": [[30, 40, 33, 44]]})
    shapes = obstacles_of(job.plan)
    text = sdf.world_file(line_up(job.plan), 0.15, 4, 0.1, route_of(job.plan), shapes)
    solids = ElementTree.fromstring(text).findall("world/model[@name='obstacles']/link/collision")
    assert (job.plan.scale, len(solids)) == (1, len(shapes)) and len(shapes) > 100
    assert solids[-1].findtext("geometry/box/size").startswith("5 ")
    assert load_gazebo_job("pursuit", None, {"target.speed": 2}).plan.scale == 2
