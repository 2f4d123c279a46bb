"""What robots make of each other's news: relays, catching up, identities and trust."""

import numpy as np
import pytest

from dome_agents.robot import Robot
from dome_broker.worlds.search.targets import targets_of
from dome_bus.errors import BadMessage
from dome_bus.wire import news
from dome_bus.wire.sighting import OFFSET, Sighting
from dome_bus.wire.tick import Tick
from dome_orchestrator.missions import load_job
from dome_orchestrator.search.recorded import frames
from support import assert_same_telemetry, run, telemetry

SMALL = {"search__robot_area": 2500, "search__targets": 20, "swarm__robots": 5, "steps": 240}


def team(robots, **keys):
    settings = {"swarm.robots": robots, "search.speed": 0, "search.clutter": 0} | keys
    plan = load_job("search", settings=settings).plan
    return [Robot.simulated(plan.briefing(n, [50.0, 50.0, 0.0]), {}) for n in range(robots)]


def step_once(robots, step, seen, links):
    """``seen`` has each robot's offsets, or None. Returns the shares."""
    ticks = [
        Tick(step, None, offsets and [Sighting(OFFSET, step, one) for one in offsets])
        for offsets in seen
    ]
    shares = [robot.open_step(tick) for robot, tick in zip(robots, ticks, strict=True)]
    for index, robot in enumerate(robots):
        robot.finish_with([shares[other] for other in links(index)])
    return shares


@pytest.mark.parametrize("copies", [1, 3])
def test_each_scan_counts_once_however_often_it_comes_round(copies):
    robots = team(6)
    for step in range(60):
        seen = [[(1.0, 1.0)] if index < 2 and 5 <= step < 25 else None for index in range(6)]
        step_once(robots, step, seen, lambda n: [(n - 1) % 6, (n + 1) % 6] * copies)
    for robot in robots:
        [track] = robot.mission.tracks
        assert track[0] == 5_000_000
        assert track[-1] == pytest.approx(2.146 * 0.5 / 40**0.5, rel=0.03)


def test_a_share_keeps_to_its_bound_in_a_crowd():
    robots, random = team(30), np.random.default_rng(1)
    offsets = random.uniform(-3, 3, (150, 2)).tolist()
    for step in range(8):
        shares = step_once(robots, step, [offsets] * 30, lambda n: set(range(30)) - {n})
    assert 3000 < max(map(len, shares)) <= news.MOST_BYTES == 4096


def test_a_share_with_any_number_changed_is_refused_or_harmless():
    robots, random = team(2, **{"search.target_speed": 1.0}), np.random.default_rng(2)
    for step in range(10):
        shares = step_once(robots, step, [[(1.0, 1.0), (-2.0, 0.0)]] * 2, lambda n: [1 - n])
    numbers, refused = news.NEWS.unpack(shares[1])[2], 0
    for step in range(10, 1500):
        changed = numbers.copy()
        changed[news.FIRST_SCAN + news.STEP] = step
        place = random.integers(len(numbers) - 95)
        changed[place] = random.choice([np.nan, np.inf, -1, 0, 0.5, 7, 1e9, -1e14, 1e-30])
        try:
            news.NEWS.unpack(share := news.NEWS.pack(1, step, changed))
        except BadMessage:
            refused += 1
        own = robots[0].open_step(Tick(step, None, [Sighting(OFFSET, step, (1.0, 1.0))]))
        news.NEWS.unpack(own)
        robots[0].finish_with([share])
        assert np.isfinite(robots[0].mission.tracks).all()
    assert 300 < refused < 1400


def last_tracks(finished):
    rows = telemetry(finished)
    rows = rows[rows.step == rows.step.max()]
    return {row.robot: row.tracks.reshape(-1, 9) for row in rows.itertuples()}


def names_by_target(finished):
    targets = targets_of(finished.plan).at(0)
    return {
        robot: [tracks[np.hypot(*(tracks[:, 2:4] - one).T) < 0.7, 0].tolist() for one in targets]
        for robot, tracks in last_tracks(finished).items()
    }


@pytest.mark.parametrize(
    "trouble",
    [
        {"swarm__topology": "line", "network__drop": 0.3},
        {"faults": [{"kind": "partition", "robots": [0, 1], "until": 100}]},
        {"faults": [{"kind": "crash", "robots": [2], "at": 90, "until": 110}]},
        {"faults": [{"kind": "delay", "delay": 2.0}], "swarm__topology": "ring"},
    ],
)
def test_all_end_with_the_same_name_for_each_target(trouble, tmp_path):
    finished = run(tmp_path, "search", **SMALL, **trouble)
    first, *others = names_by_target(finished).values()
    assert all(first)
    assert others == [first] * 4
    assert not any(map(len, telemetry(finished).distrusted))


@pytest.mark.parametrize(
    "fault",
    [
        {"kind": "liar", "size": 4.0},
        {"kind": "liar", "size": 4.0, "relays": False, "at": 30},
        {"kind": "liar", "style": "invent"},
        {"kind": "pose-drift", "speed": 0.1},
    ],
)
def test_a_faulty_robot_loses_its_say_and_no_other_does(fault, tmp_path):
    keys = SMALL | {"steps": 500, "network__drop": 0.2}
    finished = run(tmp_path, "search", **keys, faults=[fault | {"robots": [3]}])
    rows = telemetry(finished).query("robot == 0 and step >= 250")
    assert np.mean([list(robots) == [3] for robots in rows.distrusted]) > 0.5
    assert np.mean([bool(set(robots) - {3}) for robots in rows.distrusted]) < 0.05
    assert finished["steady_ospa"] < 0.8


def test_a_robot_that_stops_lying_gets_its_say_back(tmp_path):
    lie = {"kind": "liar", "robots": [3], "until": 30}
    finished = run(tmp_path, "search", **SMALL | {"steps": 600}, faults=[lie])
    said = [frame.distrusted for frame in frames(finished, every=50, robot=0)]
    assert (said[1], said[-1]) == ([3], [])


def test_the_engines_agree_with_cameras_obstacles_and_faults(tmp_path):
    faults = [
        {"kind": "liar", "robots": [1], "style": "invent"},
        {"kind": "pose-drift", "robots": [2], "at": 3},
        {"kind": "sensor-stuck", "robots": [0], "at": 4, "until": 6},
        {"kind": "crash", "robots": [3], "at": 5, "until": 8},
    ]
    keys = {"steps": 80, "network__drop": 0.3, "obstacles__cover": 0.05, "faults": faults}
    one, other = (run(tmp_path / name, "crowd", name, **keys) for name in ("processes", "batch"))
    assert one["status"] == "finished"
    assert_same_telemetry(one, other)


@pytest.mark.parametrize("seed", [1, 2])
def test_people_who_vanish_in_full_view_cost_no_robot_its_say(seed, tmp_path):
    random = np.random.default_rng(seed)
    rows = [
        f"{2 * person + second},{person},{x + 0.8 * second},{y}"
        for person, (x, y) in enumerate(random.uniform(0, 7, (60, 2)))
        for second in range(5)
    ]
    (tmp_path / "brief.csv").write_text("\n".join(["time,person,x,y", *rows]))
    finished = run(tmp_path / "run", "crowd", track=tmp_path / "brief.csv", seed=seed)
    assert finished["idf1"] > 0.6
    assert finished["distrusted"] == [0] * 4


def test_a_robot_that_dies_early_hardly_counts_in_idf1(tmp_path):
    crash = {"kind": "crash", "robots": [0, 1, 2], "at": 1}
    assert run(tmp_path, "search", **SMALL, faults=[crash])["idf1"] > 0.6
