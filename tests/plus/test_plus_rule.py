"""``dome-plus`` on a few robots whose sightings and links the test decides."""

import math
import pickle
import zlib

import numpy as np
import pytest

from dome_agents.fuser import Fuser
from dome_bus.errors import BadInput, BadMessage
from dome_bus.wire.reports import ReportLayout


def target(step):
    angle = 0.02 * step
    return np.array([50 * math.cos(angle), 50 * math.sin(angle)])


class Team:
    """By default all see the target with 0.3 m of noise, and all hear each other."""

    def __init__(self, robots, **options):
        self.robots = [Fuser(n, robots, speed=10.0, noise=0.3, **options) for n in range(robots)]
        self.noise = np.random.default_rng(0).normal(size=(1000, robots, 2)) * 0.3
        self.offset = lambda step, robot: 0.0
        """Of a robot's sighting, or None if it has none."""
        self.hears = lambda robot, other: True
        self.truth = lambda step: None

    def fly(self, steps):
        self.fused = {}
        for step in steps:
            self.air = [self.share(step, n) for n in range(len(self.robots))]
            self.fused[step] = [
                robot.fuse([one for other, one in enumerate(self.air) if self.hears(n, other)])
                for n, robot in enumerate(self.robots)
            ]
        return self

    def share(self, step, robot):
        offset = self.offset(step, robot)
        seen = None if offset is None else target(step) + self.noise[step % 1000, robot] + offset
        return self.robots[robot].share(step, seen, self.truth(step))

    def errors(self, steps):
        """The mean over these steps, by robot."""
        misses = [[one.ahead - target(step + 10) for one in self.fused[step]] for step in steps]
        return np.linalg.norm(misses, axis=2).mean(axis=0)


def line(robot, other):
    return abs(robot - other) == 1


def test_news_counts_once_however_many_ways_it_comes():
    """One robot sees. Five that echo it to each other know no more than it does alone."""
    echoing, alone = Team(6), Team(6)
    echoing.offset = alone.offset = lambda step, robot: None if robot else 0.0
    alone.hears = lambda robot, other: False
    expected = alone.fly(range(80)).fused[79][0]
    for fused in echoing.fly(range(80)).fused[79]:
        assert (fused.ahead, fused.radius) == (expected.ahead, expected.radius)


def test_news_goes_down_a_line_a_hop_a_step():
    team = Team(15)
    team.offset, team.hears = lambda step, robot: None if robot else 0.0, line
    team.fly(range(120))
    assert [one is not None for one in team.fused[5]] == [True] * 7 + [False] * 8
    errors = team.errors(range(80, 120))
    assert errors[0] < errors[7] < errors[14] < 3.5


@pytest.mark.parametrize("biased", [[0], [2], [0, 5], [1, 2, 4]])
def test_the_others_agreement_shows_who_is_biased_from_the_start(biased):
    team = Team(6)
    team.hears = line
    team.offset = lambda step, n: 20 * np.array([math.cos(n), math.sin(n)]) * (n in biased)
    assert team.fly(range(80)).errors(range(30, 80)).max() < 1.0


def test_a_biased_neighbour_gets_no_weight():
    team = Team(4)
    team.offset = lambda step, robot: 5.0 * (robot == 2)
    own, *others = team.fly(range(40)).fused[39][0].weights
    assert others[1] < 0.001 < 0.2 < min(own, others[0], others[2])


def test_of_two_that_disagree_each_keeps_to_its_own_unless_one_was_seen_to_jump():
    always, later = Team(2), Team(2)
    always.offset = lambda step, robot: 15.0 * robot
    later.offset = lambda step, robot: 15.0 * robot * (step > 40)
    assert always.fly(range(100)).errors(range(60, 100)) == pytest.approx([0.6, 21.2], abs=0.6)
    assert later.fly(range(100)).errors(range(60, 100)).max() < 1.2


def test_the_radius_grows_while_nobody_sees_and_the_target_is_found_again():
    team = Team(3)
    team.offset = lambda step, robot: None if 60 <= step < 200 else 0.0
    fused = team.fly(range(260)).fused
    radii = [fused[step][0].radius for step in range(60, 109)]
    assert (np.diff(radii) > 0).all()
    assert radii[-1] > 5 * radii[0]
    assert fused[110] == fused[199] == [None] * 3
    assert team.errors(range(220, 260)).max() < 1.0


def test_a_target_that_is_somewhere_else_at_once_is_found_there():
    team = Team(3)
    team.offset = lambda step, robot: 300.0 * (step < 50)
    assert team.fly(range(90)).errors(range(65, 90)).max() < 1.2


def test_the_truth_outvotes_sensors_that_all_agree():
    team = Team(5)
    team.offset, team.truth = lambda step, robot: 8.0, target
    assert team.fly(range(60)).errors(range(10, 60)).max() < 0.1


@pytest.mark.parametrize("missed", [1, 4, 30, 500])
def test_it_carries_on_after_missed_steps(missed):
    team = Team(3).fly([*range(50), *range(50 + missed, 100 + missed)])
    assert team.errors(range(80 + missed, 100 + missed)).max() < 1.0


def forged(share, change):
    layout = ReportLayout(2)
    sender, step, reports, _ = layout.unpack(share)
    change(reports.rows)
    return layout.pack(sender, step, reports)


class WithForger(Team):
    def share(self, step, robot):
        share = super().share(step, robot)
        return forged(share, self.change) if robot == 1 else share


def test_a_neighbour_that_changes_what_it_relays_is_caught():
    """Robot 0 hears of five that agree on a false place. It also hears its own report changed."""

    def shift(rows):
        rows[:, 6] += 30

    team = WithForger(6)
    team.hears, team.change = line, shift
    assert team.fly(range(80)).errors(range(30, 80))[[0, 2, 5]].max() < 1.3
    assert team.fused[79][0].weights == [1.0, 0.0]


@pytest.mark.parametrize("column", range(4, 12))
@pytest.mark.parametrize("value", [0.0, -3.0, 6e4, 1e28])
def test_an_absurd_number_in_a_share_does_no_harm(column, value):
    def spoil(rows):
        rows[0, 2:4] = 1 + column % 5, 1
        rows[0, column] = min(value, 6e4) if column < 6 else value

    team, without = WithForger(4), Team(4)
    team.change, without.hears = spoil, lambda robot, other: other != 1
    found, expected = (
        one.fly(range(50)).errors(range(25, 50))[[0, 2, 3]] for one in (team, without)
    )
    assert (found < expected + 0.5).all()


@pytest.mark.parametrize(("dimensions", "largest"), [(2, 496), (3, 492)])
def test_a_share_stays_under_500_bytes_in_a_large_team(dimensions, largest):
    team = [Fuser(robot, 100_000, speed=1.0, dimensions=dimensions) for robot in range(40)]
    for step in range(3):
        air = [robot.share(step, [0.0] * dimensions) for robot in team]
        for robot in team:
            robot.fuse(air)
    assert set(map(len, air)) == {largest}


def test_memory_is_bounded_with_ever_new_neighbours():
    own, sizes = Fuser(0, 10_000, speed=10.0), []
    for step in range(400):
        own.share(step, target(step))
        own.fuse([Fuser(step + 1, 10_000, speed=10.0).share(step, target(step))])
        if step % 200 == 199:
            rule = vars(own._tracker.fusion._rule)
            sizes.append(len(pickle.dumps([rule[name] for name in ("_news", "_horizon")])))
    assert sizes[1] < 1.02 * sizes[0]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda body: body[:-1], "malformed"),
        (lambda body: body[:8], "malformed"),
        (lambda body: body + body[8:] * 11, "malformed"),
        (lambda body: body[:14] + b"\x09" + body[15:], "malformed"),
        (lambda body: body[:8] + b"\x02" + body[9:], "wrongly attributed"),
        (lambda body: body[:16] + b"\x00\x7e" + body[18:], "not finite"),
    ],
)
def test_a_malformed_share_is_rejected(change, reason):
    body = change(Fuser(1, 3, speed=1.0).share(0, [1.0, 2.0])[:-4])
    with pytest.raises(BadMessage, match=reason):
        ReportLayout(2).unpack(body + zlib.crc32(body).to_bytes(4, "little"))


POSES = [[0.0, 0.0, 0.3], [70.0, 10.0, 2.0], [30.0, 75.0, -1.0], [-20.0, 60.0, 0.0]]


@pytest.mark.parametrize("method", ["dome-plus", "icf"])
@pytest.mark.parametrize("keys", [["range"], ["bearing"], ["range", "bearing"]])
def test_a_fuser_takes_every_kind_with_its_time(keys, method):
    """Each sighting is exact, and was made 0.27 s before it is given."""

    def sighting(step, pose):
        x, y = target(step - 2.7) - pose[:2]
        whole = {"range": math.hypot(x, y), "bearing": math.atan2(y, x) - pose[2]}
        return {name: whole[name] for name in keys} | {"time": (step - 2.7) / 10}

    sensor = {"noise": 0.05, "angle_noise": 0.001, "range": 100}
    team = [Fuser(n, 4, speed=10.0, sensor=sensor, method=method) for n in range(4)]
    for step in range(3, 80):
        pairs = zip(team, POSES, strict=True)
        air = [
            robot.share(step, sightings=sighting(step, pose), pose=pose) for robot, pose in pairs
        ]
        fused = [robot.fuse(air) for robot in team]
    limit = 0.1 if method == "dome-plus" else 0.7
    assert max(math.dist(one.next, target(80)) for one in fused) < limit


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"sightings": {"range": 3.0}}, "needs the robot's pose"),
        ({"sightings": {"range": 3.0}, "pose": [0, 0]}, "x, y, heading"),
        ({"sightings": {"bearing": 45.0}, "pose": [0, 0, 0]}, "in radians"),
        ({"sightings": {"rnge": 3.0}}, "has no 'rnge'"),
        ({"sightings": {"range": math.nan}}, "range must be a number"),
        ({"sightings": [(1.0, 2.0)]}, "is a dict"),
        ({"sightings": {"position": [1, 2], "time": 1.8e9}}, "seconds from step 0"),
        ({"sightings": {"bearing": 0.1, "elevation": 0.1}}, "none in 2-D"),
    ],
)
def test_a_bad_sighting_is_named_and_loses_nothing(given, words):
    robot = Fuser(0, 1, speed=1.0)
    with pytest.raises(BadInput, match=words):
        robot.share(5, **given)
    robot.share(5, [1.0, 2.0])
    assert robot.fuse([]).next == pytest.approx([1.0, 2.0])


@pytest.mark.parametrize("speed", [0.5, 1.0, 100.0])
def test_a_speed_that_is_far_too_low_or_too_high_still_tracks(speed):
    """The target goes at 10 m/s. Standing still would be 10 m off."""
    team = Team(3)
    team.robots = [Fuser(n, 3, speed=speed, noise=0.3) for n in range(3)]
    assert team.fly(range(200)).errors(range(100, 200)).max() < 3.0
