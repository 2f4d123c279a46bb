"""The target, the sensors, the truth broadcast and the links."""

import numpy as np
import pytest
from scipy import stats
from scipy.sparse.csgraph import connected_components

from dome_broker.broker import Broker
from dome_broker.faults.schedule import Schedule
from dome_broker.links.topology import fixed_pairs, pairs_in_range, to_nearest
from dome_broker.worlds.tracking.inputs import Inputs
from dome_broker.worlds.tracking.target import paper_target
from dome_bus.draws import Draws
from dome_bus.settings.sensors import POSITION
from dome_bus.settings.swarm import SwarmSettings
from dome_bus.wire.sighting import PREDICTION
from dome_orchestrator.missions import load_job
from support import run, telemetry, world, write_helix

ANYWHERE = np.zeros((3, 6, 1))


def inputs(scenario, seeds, **settings):
    plan = load_job(scenario, None, settings).plan
    return Inputs(plan, Schedule((), plan.scenario, 2, np.arange(seeds)))


def test_draws_have_their_distributions_and_ignore_the_order():
    draws = Draws(3, "test", np.arange(100)[:, None])
    steps = np.arange(200)
    assert stats.kstest(draws.uniform(steps).ravel(), "uniform").pvalue > 0.001
    for axis in draws.normal(steps, 3):
        assert stats.kstest(axis.ravel(), "norm").pvalue > 0.001
    np.testing.assert_allclose(np.linalg.norm(draws.direction(steps, 3), axis=0), 1)
    assert Draws(3, "test", 42).uniform(7) == draws.uniform(steps)[42, 7]


def test_the_papers_target_changes_speed_and_turn_every_five_seconds():
    path = paper_target(np.arange(50), 1401, 0.1)
    moves = np.diff(path, axis=0)
    speed = np.linalg.norm(moves, axis=1).reshape(28, 50, -1) / 0.1
    assert np.ptp(speed, axis=1).max() < 1e-9
    assert (speed.min(), speed.max()) == pytest.approx((8, 12), abs=0.05)
    heading = np.unwrap(np.arctan2(moves[:, 1], moves[:, 0]), axis=0)
    yaw = np.abs(np.diff(heading, axis=0)) / 0.1 / (6 * np.pi / 140)
    assert (yaw < 1e-6).mean() == pytest.approx(1 / 3, abs=0.05)
    assert (yaw[yaw > 1e-6].min(), yaw.max()) == pytest.approx((1, 2), abs=0.02)


def test_the_drift_model_has_three_or_four_biased_robots():
    given = inputs("paper", 40, **{"predictors.noise": 0, "predictors.accurate_noise": 0})
    near, far = [], []
    for step in range(230):
        numbers = given.sense(step, ANYWHERE).sightings[PREDICTION][0].values
        near.append(numbers[:2] - given.path.positions[step + 1])
        far.append(numbers[2:4] - given.path.positions[step + 10])
    np.testing.assert_allclose(far, 1.5 * np.array(near), atol=1e-9)
    size = np.linalg.norm(near, axis=1)
    assert set(size.max(axis=0).round(6).ravel()) == {0.1, 40}
    assert set((size.max(axis=0) > 1).sum(axis=0)) == {3, 4}
    assert set(np.abs(np.diff(size, axis=0)).round(6).ravel()) == {0, 0.01, 4}


def test_half_the_sensors_have_a_bias_that_comes_and_goes():
    given = inputs("default", 40)
    errors = np.array(
        [
            given.sense(s, ANYWHERE).sightings[POSITION][0].values - given.path.positions[s]
            for s in range(1400)
        ]
    )
    size = np.linalg.norm(errors, axis=1)
    on, biased = size > 10, (size > 10).any(axis=0)
    assert set(biased.sum(axis=0)) == {3}
    assert size[on].mean() == pytest.approx(20, abs=0.1)
    assert errors[:, 0][~on].std() == pytest.approx(0.5, rel=0.02)
    on = on[:, biased]
    assert on.mean() == pytest.approx(10 / 14, abs=0.03)
    assert 0.1 * on.sum() / (on[:-1] & ~on[1:]).sum() == pytest.approx(10, rel=0.1)


@pytest.mark.parametrize(("source", "observers"), [("broadcast", 1), ("own", 6)])
def test_truth_is_noisy_sparse_and_late(source, observers):
    given = inputs("paper", 1, truth={"noise": 3, "every": 4, "delay": 2, "source": source})
    told = {step: truth for step in range(12) for truth in given.truth.at(step)}
    assert {step: described for step, (_, described, _) in told.items()} == {2: 0, 6: 4, 10: 8}
    *_, position = told[6]
    np.testing.assert_allclose(np.linalg.norm(position - given.path.positions[4], axis=0), 3)
    assert len(np.unique(position[0])) == observers


@pytest.mark.parametrize(
    ("topology", "pairs"),
    [
        ("line", "01 12 23 34"),
        ("ring", "01 12 23 34 04"),
        ("grid", "01 12 34 03 14"),
        ("complete", "01 02 03 04 12 13 14 23 24 34"),
        ("edges", "04 12"),
    ],
)
def test_topologies(topology, pairs):
    swarm = SwarmSettings(robots=5, topology=topology, edges=((4, 0), (1, 2), (2, 1)))
    assert sorted(f"{a}{b}" for a, b in fixed_pairs(swarm, 1)) == sorted(pairs.split())
    assert len(fixed_pairs(SwarmSettings(robots=1, topology=topology), 1)) == 0


def test_a_random_graph_is_connected_and_has_its_degree():
    pairs = fixed_pairs(SwarmSettings(robots=40, topology="random", degree=3), 5)
    graph = np.zeros((40, 40))
    graph[pairs[:, 0], pairs[:, 1]] = 1
    assert (graph.sum(), connected_components(graph, directed=False)[0]) == (60, 1)


@pytest.mark.parametrize("robots", [9, 400])
def test_nearest_and_range_against_brute_force(robots):
    # On a lattice, so that there are ties.
    places = np.random.default_rng(2).permutation(np.argwhere(np.ones((25, 25))))[:robots] * 1.0
    apart = np.linalg.norm(places[:, None] - places, axis=-1) + 1e9 * np.eye(robots)
    np.testing.assert_array_equal(to_nearest(places), places[apart.argmin(axis=1)] - places)
    in_range = np.argwhere(np.triu(apart <= 6.5)).tolist()
    assert sorted(pairs_in_range(places, 6.5).tolist()) == in_range


def test_links_drop_both_ways_at_the_given_rate(tmp_path):
    finished = run(tmp_path, "paper", steps=500, network__drop=0.3)
    rows = telemetry(finished)
    heard = {(row.step, row.robot, other) for row in rows.itertuples() for other in row.heard}
    assert heard == {(step, other, robot) for step, robot, other in heard}
    assert len(heard) / 5000 == pytest.approx(0.7, abs=0.03)
    counts = [finished["messages"][name] for name in ("sent", "delivered", "dropped", "lost")]
    assert counts == [5000, len(heard), 5000 - len(heard), 0]


def test_another_method_or_a_fault_leaves_the_world_as_it_was(tmp_path):
    fault = {"kind": "partition", "robots": [5], "at": 2.0, "until": 4.0}
    plain = run(tmp_path, steps=80, fusion__method="dome")
    changed = run(tmp_path, steps=80, fusion__method="gl", faults=[fault])
    a, b = (telemetry(finished).query("robot < 4") for finished in (plain, changed))
    assert a["onboard_ahead_x"].equals(b["onboard_ahead_x"])
    assert a["received"].equals(b["received"])
    assert world(plain)["x"].equals(world(changed)["x"])


def test_a_drone_and_an_airliner_both_work_untuned(tmp_path):
    drone = run(tmp_path / "a", track=write_helix(tmp_path / "a.csv", speed=0.4))
    airliner = run(tmp_path / "b", track=write_helix(tmp_path / "b.csv", speed=150, offset=5e6))
    assert drone.scenario.fusion.loss_scale == pytest.approx(5 * 0.4, rel=0.01)
    assert airliner["loss"] == pytest.approx(drone["loss"], rel=1e-4)
    assert airliner["mean_error"] == pytest.approx(drone["mean_error"] * 375, rel=1e-4)
    assert drone["mean_error"] < drone["onboard_error"]


@pytest.mark.parametrize("scenario", ["default", "paper"])
def test_a_gap_is_not_scored_or_filled_in(tmp_path, scenario):
    track = write_helix(tmp_path / "gap.csv", seconds=40, skip=(10, 30))
    finished = run(tmp_path / "run", scenario, track=track)
    assert world(finished)["x"].isna().to_numpy().nonzero()[0].tolist() == list(range(100, 300))
    assert finished["unscored_steps"] == 200 + 10 + 10
    assert finished["mean_error"] < finished["onboard_error"]


def test_a_crash_during_a_pause_kills_and_the_robot_starts_anew():
    crash = {"kind": "crash", "robots": [1], "at": 0.3, "until": 0.7}
    pause = {"kind": "pause", "robots": [1], "at": 0.1, "until": 0.5}
    broker, signals = Broker(load_job("paper", None, {"faults": [crash, pause]}).plan), {}
    for step in range(9):
        if changes := broker.changes():
            signals[step] = changes
        broker.open_step()
    assert signals == {1: [("stop", 1)], 3: [("kill", 1)], 7: [("start", 1)]}


@pytest.mark.parametrize("at", [0.0, 0.2])
def test_a_broker_that_takes_over_knows_where_a_sensor_stuck(at):
    plan = load_job(None, None, {"faults": [{"kind": "sensor-stuck", "at": at}]}).plan
    heir = Inputs(plan, Schedule(plan.faults, plan.scenario, 2, np.arange(1)))
    then = inputs(None, 1).sense(round(at * 10), ANYWHERE).sightings[POSITION][0]
    np.testing.assert_array_equal(
        heir.sense(9, ANYWHERE).sightings[POSITION][0].values, then.values
    )
