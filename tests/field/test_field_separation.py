"""Rovers with mass, late news and dropouts, under the rules that a real robot enforces."""

import math
import time
from collections import deque
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial.distance import pdist

from dome_adapters.field.broker import FieldBroker
from dome_adapters.field.readiness import checked_state, readiness
from dome_adapters.field.truth import LiveTruth
from dome_agents.fusion.base import Fused
from dome_agents.motion.barriers import Barrier, allowed_part, projected
from dome_agents.motion.bodies import Body, Status
from dome_agents.motion.command import Command
from dome_agents.motion.drive import Drive
from dome_bus.settings.field import Limits
from dome_bus.vectors import Pose, Vec
from dome_bus.wire.tick import MOST_OTHERS, Sighted
from dome_orchestrator.deploy.field.job import load_role_job
from support import briefing, write_helix

FENCE = (-6, -6), (6, -6), (6, 6), (-6, 6)
LIMITS = Limits(max_speed=0.8, fence=FENCE, heights=(0.0, 5.0))
DT, PARTS = 0.1, 4


class Rover(Body):
    """Its velocity follows its command no quicker than the limits' deceleration."""

    is_real, limits = True, LIMITS

    def __init__(self, told, position, heading, has_wheels):
        self.position, self.heading, self.has_wheels = np.array(position), heading, has_wheels
        self.velocity, self.command = self.position * 0, Command.still(len(position))
        self.sighted, self.state, self.drive = (), None, Drive(told, self)

    def status(self, pose):
        return Status(pose, others=self.sighted)

    def obey(self, pose, command, state):
        self.command, self.state = command, state
        return pose

    def follow(self, target):
        target = Vec(map(float, target))
        self.drive.open_step(Pose(Vec(self.position.tolist()), self.heading))
        self.drive.steer(target, Fused(target, target), None)
        self.drive.close_step(0)

    def roll(self, seconds):
        def turned(vector):
            level = complex(*vector[:2]) * np.exp(1j * self.heading)
            return np.array([level.real, level.imag, *vector[2:]])

        wanted = self.command.velocity if self.has_wheels else turned(self.command.velocity)
        change, most = wanted - self.velocity, LIMITS.deceleration * seconds
        self.velocity = self.velocity + change * min(most / (np.linalg.norm(change) + 1e-12), 1)
        self.position = self.position + seconds * (
            turned(self.velocity) if self.has_wheels else self.velocity
        )
        self.heading += self.command.yaw_rate * seconds


def team(robots, has_wheels, track=None, height=()):
    told = briefing(
        "default",
        track,
        control__stand_off=1.0,
        control__max_speed=0.8,
        control__max_yaw_rate=1.0,
        **({} if track else {"target__speed": 0.5}),
    )
    angles = np.arange(robots) * math.tau / robots
    return [
        Rover(told, [4 * math.cos(a), 4 * math.sin(a), *height], a + math.pi, has_wheels)
        for a in angles
    ]


def day(rovers, goal, seconds, seed=0, dies_at=math.inf):
    """Positions, with the axes (time, robot, axis). News is up to 0.3 s old. Robot 0 may die."""
    dice, path, past = np.random.default_rng(seed), [], deque(maxlen=4)
    for step in range(round(seconds / DT)):
        past.appendleft([Vec(rover.position.tolist()) for rover in rovers])
        ages = dice.integers(0, len(past), len(rovers))
        news = [Sighted(past[age][n], age * DT) for n, age in enumerate(ages.tolist())]
        if (silent := step * DT - dies_at) <= 0:
            last_heard = past[0][0]
        else:
            news[0] = Sighted(last_heard, silent + DT)
        for n, rover in enumerate(rovers):
            others = sorted(
                news[:n] + news[n + 1 :],
                key=lambda one: math.dist(one[0], past[0][n]) - 0.8 * min(one.age, 2),
            )
            if n or silent <= 0:
                rover.sighted = others[:MOST_OTHERS]
                rover.follow(goal(step * DT, n))
            elif silent > LIMITS.command_expiry:
                rover.command = Command.still(len(rover.position))
        for _ in range(PARTS):
            for rover in rovers:
                rover.roll(DT / PARTS)
            path.append([rover.position for rover in rovers])
    return np.array(path)


def circling(time, robot):
    return 2 * math.cos(time / 4), 2 * math.sin(time / 4)


@pytest.mark.parametrize("has_wheels", [True, False])
@pytest.mark.parametrize(("robots", "dies_at"), [(2, math.inf), (6, math.inf), (6, 6.0), (16, 9.0)])
def test_a_team_follows_and_never_touches(robots, dies_at, has_wheels):
    path = day(team(robots, has_wheels), circling, 30, robots, dies_at)
    assert min(pdist(places).min() for places in path) >= 2 * LIMITS.radius
    assert np.linalg.norm(path[-1] - circling(30, 0), axis=1).min() < 2


@pytest.mark.parametrize("has_wheels", [True, False])
@pytest.mark.parametrize("robots", [2, 4])
def test_robots_that_meet_head_on_get_past(robots, has_wheels):
    rovers = team(robots, has_wheels)
    goals = [-rover.position for rover in rovers]
    path = day(rovers, lambda time, robot: goals[robot], 40)
    assert min(pdist(places).min() for places in path) >= 2 * LIMITS.radius
    assert np.linalg.norm(path[-1] - goals, axis=1) == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("has_wheels", [True, False])
def test_a_robot_slides_along_its_fence(has_wheels):
    path = day(team(1, has_wheels), lambda time, robot: (8, min(0.25 * time, 4)), 25)
    assert np.abs(path).max() < 6 - LIMITS.radius
    assert path[-1, 0, 1] > 3


def test_a_drone_that_follows_a_target_on_the_ground_goes_on_above_its_floor(tmp_path):
    drones = team(1, False, write_helix(tmp_path / "track.csv"), height=[2.0])
    path = day(drones, lambda time, robot: (*circling(time, robot), -1.0), 30)
    assert path[..., 2].min() > LIMITS.radius
    assert math.dist(path[-1, 0, :2], circling(30, 0)) < 1.5


def test_without_word_of_the_others_a_robot_stands_still():
    [rover] = team(1, True)
    rover.sighted = None
    rover.follow((0, 0))
    assert (rover.command, rover.state) == (Command.still(2), "others unknown")


def test_a_slide_is_near_the_least_change_and_always_allowed():
    dice, excess = np.random.default_rng(0), []
    for _ in range(100):
        ways, speeds, wish = (
            dice.normal(size=(3, 3)),
            dice.uniform(0.3, 1, 3),
            dice.normal(0, 0.6, 3),
        )
        ways /= np.linalg.norm(ways, axis=1, keepdims=True)
        barriers = list(map(Barrier, map(Vec, ways.tolist()), speeds, strict=True))
        ours = projected(Vec(wish.tolist()), barriers)
        ours *= allowed_part(ours, barriers)
        assert (ways @ ours <= speeds + 1e-9).all()
        bounds = {"type": "ineq", "fun": lambda v, ways=ways, speeds=speeds: speeds - ways @ v}
        least = minimize(
            lambda v, wish=wish: np.square(v - wish).sum(), wish * 0, constraints=bounds
        )
        excess.append(math.dist(ours, wish) - math.sqrt(least.fun))
    assert max(excess) < 0.1


def test_a_new_broker_still_knows_where_a_silent_robot_stands():
    truth = {"address": "-", "frame": "world", "latency": 0.0}
    keys = {"target": {"speed": 0.5}, "swarm": {"robots": 3}, "field": {"truth": truth}}
    plan = load_role_job(keys, None, None).plan

    def broker(checkpoint):
        return FieldBroker(
            plan, checkpoint, LiveTruth(plan.scenario.field, 3, Path()), lambda: None
        )

    first = broker(None)
    first.open_step(0.0)
    first.accept(1, 0, None, [2.0, 3.0, 0.0])
    [(position, age)] = broker(first.take_report()["checkpoint"]).open_step(0.0)[0].others
    assert position == (2.0, 3.0)
    assert age > 60


def test_rovers_with_weak_brakes_stay_apart_and_inside_while_they_turn(monkeypatch):
    monkeypatch.setitem(globals(), "LIMITS", replace(LIMITS, deceleration=0.15))
    monkeypatch.setattr(Rover, "limits", LIMITS)
    path = day(team(4, True), lambda time, robot: np.multiply(circling(2 * time, robot), 3.5), 60)
    assert min(pdist(places).min() for places in path) >= 2 * LIMITS.radius
    assert 4 < np.abs(path).max() < 6 - LIMITS.radius


@pytest.mark.parametrize(("separation", "is_named"), [(0.5, True), (0.8, False)])
def test_a_check_names_a_robot_that_takes_the_others_for_smaller(separation, is_named):
    keys = {"target": {"speed": 0.5}, "swarm": {"robots": 2}, "field": {}}
    plan = load_role_job(keys, None, {"control.min_separation": separation}).plan
    said = {"inputs": {}, "motion": None, "hindrance": None, "unreached": [], "armed": False}
    states = {
        robot: checked_state(said | {"faults": None, "radius": radius}, time.monotonic())
        for robot, radius in enumerate((0.25, 0.4))
    }
    report = readiness(plan, LiveTruth(plan.scenario.field, 2, Path()), states, {}, True)
    assert ["robot 0: its safety.radius" in one for one in report["problems"]] == [True] * is_named


def test_no_message_makes_a_robot_keep_less_than_its_own_radius():
    told = briefing(
        "default", target__speed=0.5, control__min_separation=0.0, control__stand_off=0.0
    )
    rovers = [Rover(told, [side * 2.0, 0.0], 0.0, False) for side in (-1, 1)]
    path = day(rovers, lambda time, robot: (0.0, 0.6), 10)
    assert 2 * LIMITS.radius <= min(pdist(places).min() for places in path) < 1.2
