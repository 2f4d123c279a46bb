"""Ticks on the wire, and what a robot makes of several sightings or late ones."""

import math
from dataclasses import replace

import pytest

from dome_agents.fusion.onboard import OnboardOnly
from dome_agents.predictors.base import Prediction
from dome_agents.robot import Robot
from dome_agents.sensing.background import BackgroundOnboard
from dome_agents.sensing.onboard import Onboard
from dome_bus.errors import BadMessage
from dome_bus.settings.sensors import POSITION
from dome_bus.vectors import Pose, Vec
from dome_bus.wire.messages import decode, encode
from dome_bus.wire.sighting import OFFSET, PREDICTION, Sighting
from dome_bus.wire.tick import Lie, Tick, TickReader, Truth
from support import briefing

HERE, THERE = Pose(Vec((1.0, 2.0)), 0.5), Pose(Vec((-3.0, 4.0)), -1.5)
FULL = Tick(
    7,
    Truth(5, Vec((8.0, 9.0))),
    [
        Sighting(POSITION, 4, [1.5, 2.5], 0.25, THERE),
        Sighting(PREDICTION, 6, [1.0, 2.0, 3.0, 4.0], [0.5, 2.0]),
        Sighting(OFFSET, 7, [-1.0, 0.0], 0.75, HERE),
    ],
    Vec((0.0, 6.0)),
    Lie(Vec((1.0, -1.0)), Vec((2.0, -2.0)), True),
    0.125,
    THERE,
)


def received(items, kind=POSITION, step=7):
    *_, items = decode(encode(["step", step, None, items]))
    return TickReader(briefing(steps=10), kind, 0.04).read(step, items, HERE)


def test_a_full_tick_goes_to_the_wire_and_back():
    # Recordings hold this form, so it must not change.
    sightings = [
        ["position", 4, [1.5, 2.5], 0.25, [-3, 4, -1.5]],
        ["prediction", 6, [1, 2, 3, 4], [0.5, 2], None],
        ["offset", 7, [-1, 0], 0.75, [1, 2, 0.5]],
    ]
    items = [[5, 8, 9], sightings, [0, 6], [1, -1, 2, -2, 1], 0.125, [-3, 4, -1.5]]
    assert received(items) == FULL
    assert received(FULL.to_wire(in_full=True)) == FULL


@pytest.mark.parametrize("in_full", [False, True])
@pytest.mark.parametrize("sightings", [None, []])
def test_no_reading_is_told_from_one_that_saw_nothing(sightings, in_full):
    tick = Tick(7, sightings=sightings)
    assert received(tick.to_wire(in_full)) == tick


@pytest.mark.parametrize(
    ("numbers", "sightings"),
    [
        ([1, 2], [Sighting(POSITION, 7, [1, 2], 0.04, HERE)]),
        ([1, 2, 3, 4, 5, 6], [Sighting(PREDICTION, 7, [1, 2, 3, 4], [5, 6], HERE)]),
        ([1, 2, 3, 4], [Sighting(OFFSET, 7, seen, 0.04, HERE) for seen in ([1, 2], [3, 4])]),
    ],
)
def test_plain_numbers_were_seen_now_and_from_the_robots_own_pose(numbers, sightings):
    items = [None, numbers, None, None, None]
    assert Tick(7, sightings=sightings).to_wire() == items
    assert received(items, sightings[0].kind).sightings == sightings
    with pytest.raises(BadMessage):
        received([None, [*numbers, 0], None, None, None], sightings[0].kind)


@pytest.mark.parametrize(
    "fields",
    [
        ["bearing", 7, [1, 2], 0.1, None],
        [["position"], 7, [1, 2], 0.1, None],
        ["position", 8, [1, 2], 0.1, None],
        ["position", 7.5, [1, 2], 0.1, None],
        ["position", 7, [1, 2, 3], 0.1, None],
        ["position", 7, [1, math.nan], 0.1, None],
        ["position", 7, None, 0.1, None],
        ["position", 7, [1, 2], -0.1, None],
        ["bearing", 7, [1], 0.1, None],
        ["range-bearing", 7, [1, 2], 0.1, [0, 0, 0]],
        ["position", 7, [1, 2], math.inf, None],
        ["position", 7, [1, 2], [0.1, 0.1], None],
        ["position", 7, [1, 2], 0.1, [0, 0]],
        ["position", 7, [1, 2], 0.1, [0, 0, math.nan]],
        ["position", 7, [1, 2], 0.1],
        ["position", 7, [1, 2], 0.1, None, None],
        ["prediction", 7, [1, 2], [0.1, 0.1], None],
        ["prediction", 7, [1, 2, 3, 4], 0.1, None],
        ["prediction", 7, [1, 2, 3, 4], [0.1], None],
        1.0,
    ],
    ids=str,
)
def test_one_malformed_sighting_spoils_the_tick(fields):
    good = ["position", 7, [1, 2], 0.1, None]
    with pytest.raises(BadMessage):
        received([None, [good, fields], None, None, None, None])


@pytest.mark.parametrize(
    ("place", "item"),
    [(0, [8, 0, 0]), (0, [7, 0]), (2, [1]), (3, [0] * 4), (4, "1"), (5, [0, 0]), (5, "abc")],
)
def test_a_malformed_item_spoils_the_tick(place, item):
    items = FULL.to_wire(in_full=True)
    items[place] = item
    with pytest.raises(BadMessage):
        received(items)


@pytest.mark.parametrize(("step", "length"), [(7, 4), (7, 7), (10, 6), (-1, 5)])
def test_a_tick_of_another_length_or_outside_the_run_is_refused(step, length):
    with pytest.raises(BadMessage):
        TickReader(briefing(steps=10), POSITION, 0.04).read(step, [None] * length, HERE)


def test_sightings_that_come_late_and_together_count_as_if_each_came_in_its_step():
    def last_prediction(arrivals):
        robot = Robot.simulated(briefing("default", fusion__method="onboard"), {})
        for step, made in arrivals:
            sightings = [Sighting(POSITION, at, [at, at**2 / 10], 0.25) for at in made]
            items = Tick(step, sightings=sightings).to_wire(in_full=True)
            robot.open_step(robot.read_tick(step, items))
            robot.close_step()
        return [*robot.mission.fused.next, *robot.mission.fused.ahead]

    one_by_one = [(step, [step] if step < 6 else []) for step in range(8)]
    assert last_prediction([(3, [0, 1, 2]), (7, [3, 4, 5])]) == last_prediction(one_by_one)
    assert last_prediction([(3, [2]), (7, [5])]) != last_prediction(one_by_one)


def test_a_late_prediction_is_moved_on_to_the_present():
    onboard = Onboard(briefing(horizon=5), None)
    # It goes one metre east a step.
    found = onboard.at(7, [Sighting(PREDICTION, 4, [5.0, 1.0, 9.0, 1.0], [0.5, 2.0])])
    assert (found, onboard.age) == (Prediction((8, 1), (12, 1), 0.5, 2.0), 3)


@pytest.mark.parametrize(("dt", "last"), [(0.1, 50), (2.0, 5)])
def test_a_prediction_lasts_five_seconds_and_at_least_five_steps(dt, last):
    onboard = Onboard(briefing(dt=dt), None)
    onboard.at(0, [Sighting(PREDICTION, 0, [0.0] * 4, [1.0, 1.0])])
    assert onboard.at(last, None)
    assert onboard.at(last + 1, None) is None


@pytest.mark.parametrize("kind", [Onboard, BackgroundOnboard])
def test_a_predictor_gets_every_sighting_that_was_not_overtaken(kind):
    steps = []

    class Parked:
        def predict(self, step, reading):
            steps.append(step)
            return Prediction(Vec(reading), Vec(reading))

    told = briefing()
    onboard = kind(replace(told, timeouts=replace(told.timeouts, share=1e3)), Parked())
    onboard.at(6, [Sighting(POSITION, step, [step, 0], 0.1) for step in (6, 4)])
    found = onboard.at(7, [Sighting(POSITION, 2, [2, 0], 0.1)])
    assert (steps, found.next, onboard.age) == ([4, 6], (6, 0), 1)


def test_a_rule_learns_from_each_truth_once_and_never_from_an_older_one():
    learned = []

    class Learner(OnboardOnly):
        def learn(self, truth):
            learned.append(truth.step)

    told = briefing()
    told = replace(told, fusion=replace(told.fusion, method="mine:Learner"))
    robot = Robot.simulated(told, {"mine:Learner": Learner})
    for step, described in enumerate([0, 0, 2, 1, 2, 3]):
        seen = Sighting(PREDICTION, step, [0.0] * 4, [1.0, 1.0])
        robot.open_step(Tick(step, Truth(described, Vec((0.0, 0.0))), [seen]))
        robot.close_step()
    assert learned == [0, 2, 3]
