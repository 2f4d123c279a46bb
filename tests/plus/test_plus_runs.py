"""Whole runs: the targets on a few seeds, the engines' agreement, units, and causality."""

import numpy as np
import pytest

import dome
from dome_orchestrator.engines.batch import run_seeds
from dome_orchestrator.engines.stacked.stack import can_stack, score_stacked
from dome_orchestrator.missions import load_job
from plus.harness import drone, write_track

PLUS = {"fusion.method": "dome-plus"}
SEEDS = list(range(9000, 9012))
LIAR = {"kind": "liar", "robots": [1], "at": 2.0, "until": 4.0}
NAMES = [f"social_{reach}_{axis}" for reach in ("next", "ahead") for axis in "xyz"]


def figures(scenario, keys, methods=("dome-plus",), track=None):
    jobs = [load_job(scenario, track, keys | {"fusion.method": method}) for method in methods]
    return [
        {name: np.array([one.figures[name] for one in runs]) for name in runs[0].figures}
        for runs in run_seeds(jobs, SEEDS)
    ]


def predictions(folder, positions, keys, engine="batch"):
    """With the axes (step and robot, number); the radius comes last."""
    folder.mkdir()
    track = write_track(folder / "track.csv", positions)
    run = dome.run(track=track, set=PLUS | keys, engine=engine, out=folder / "run", report=False)
    columns = run.telemetry_columns(*NAMES, "radius")
    return np.column_stack([columns[name] for name in [*NAMES, "radius"]]), columns["step"]


def test_the_papers_scenario():
    ours, paper, reckoned = figures("paper", {}, ("dome-plus", "dome", "dead-reckoning"))
    assert np.median(ours["loss"]) < min(np.median(paper["loss"]) / 10, np.median(reckoned["loss"]))
    assert 0.87 < ours["radius_coverage"].mean() < 0.93


@pytest.mark.parametrize(
    ("keys", "target"),
    [
        ({"truth.noise": 10}, 1 / 3),
        ({"truth.noise": 1, "swarm.robots": 2}, 1 / 8),
        ({"truth.noise": 1, "truth.every": 10, "truth.delay": 5}, 1 / 2),
    ],
)
def test_poor_truth(keys, target):
    ours, paper = figures("paper", keys | {"steps": 500}, ("dome-plus", "dome"))
    assert np.median(ours["loss"]) < np.median(paper["loss"]) * target


@pytest.mark.parametrize(("keys", "target"), [({}, 0.5), ({"every": 10, "noise": 0.25}, 0.75)])
def test_a_track_with_real_predictors(keys, target, tmp_path):
    track = write_track(tmp_path / "drone.csv", drone(400))
    ours, paper = figures(None, {"truth": keys}, ("dome-plus", "dome"), track)
    assert ours["mean_error"].mean() < paper["mean_error"].mean() * target


def test_liars_do_little_more_harm_than_silence():
    def honest_error(fault):
        keys = {"steps": 400, "swarm.topology": "ring", "faults": [fault | {"robots": [0, 3]}]}
        return figures("paper", keys)[0]["robot_errors"][:, [1, 2, 4, 5]].mean()

    silent = honest_error({"kind": "one-way"})
    for lie in (
        {},
        {"at": 15.0},
        {"style": "drift"},
        {"style": "far"},
        {"style": "far", "at": 15.0},
    ):
        assert honest_error({"kind": "liar", **lie}) < 1.5 * silent, lie


def test_processes_give_the_bits_of_the_batch_engine(tmp_path):
    faults = [
        LIAR,
        {"kind": "pause", "robots": [0], "at": 2.5, "until": 2.8},
        {"kind": "crash", "robots": [2], "at": 3.0, "until": 4.0},
        {"kind": "delay", "at": 5.0},
    ]
    keys = {"swarm.robots": 3, "truth.delay": 2, "faults": faults}
    processes, batch = (
        predictions(tmp_path / engine, drone(80), keys, engine)[0]
        for engine in ("processes", "batch")
    )
    assert np.isfinite(batch).all()
    assert np.array_equal(processes, batch)


@pytest.mark.parametrize("scenario", ["paper", "default"])
def test_the_stacked_path_scores_as_single_robots_do(scenario, tmp_path):
    keys = PLUS | {"steps": 90, "network.drop": 0.4, "faults": [LIAR], "swarm.topology": "random"}
    keys |= {"truth": {"noise": 0.3, "source": "own", "every": 3, "delay": 2}}
    job = load_job(scenario, None, keys)
    assert can_stack(job)
    [[_, stacked]] = score_stacked([job], [7, job.scenario.seed])
    alone = dome.run(scenario, set=keys, engine="batch", out=tmp_path, report=False)
    for name in ("loss", "one_step_error", "robot_errors", "radius_coverage"):
        assert stacked.figures[name] == pytest.approx(alone[name], rel=1e-12)


@pytest.mark.parametrize("noise", [0.0, 0.2])
def test_other_units_and_origins_give_the_same_answer(noise, tmp_path):
    def in_metres(name, unit, origin):
        keys = {"swarm.robots": 3, "truth.noise": noise * unit}
        found, _ = predictions(tmp_path / name, drone(150) * unit + origin, keys)
        return (found - [*origin, *origin, 0]) / unit

    metres = in_metres("m", 1, [0, 0, 0])
    assert in_metres("mm", 1e3, [0, 0, 0]) == pytest.approx(metres, abs=1e-7)
    assert in_metres("km", 1e-3, [0, 0, 0]) == pytest.approx(metres, abs=1e-7)
    assert in_metres("utm", 1, [5e5, 5e6, 300]) == pytest.approx(metres, abs=1e-4)


def test_changing_the_future_changes_no_earlier_prediction(tmp_path):
    """The target turns back, at the same speeds. So the track's scale, and every length, stays."""
    onward = np.arange(121)[:, None] * [0.25, 0.5, 0.125]
    back = np.concatenate([onward[:81], onward[79:39:-1]])
    keys = {"swarm.robots": 3, "sensors.noise": 0.3, "sensors.bias": 9.0}
    (first, steps), (second, _) = (
        predictions(tmp_path / name, path, keys) for name, path in (("on", onward), ("back", back))
    )
    assert np.array_equal(first[steps <= 80], second[steps <= 80])
    assert (first[steps == 81] != second[steps == 81]).any()


def test_with_no_truth_it_comes_close_to_a_central_filter():
    keys = {"truth.source": "none", "steps": 700}
    ours, central = figures(None, keys, ("dome-plus", "central"))
    assert central["mean_error"].mean() < 1.05
    assert ours["mean_error"].mean() < 1.25
    assert 0.87 < ours["radius_coverage"].mean() < 0.93


@pytest.mark.parametrize("kind", ["range-bearing", "bearing", "range"])
def test_pursuit(kind):
    found = figures(
        "pursuit", {"sensors.kind": kind, "steps": 400}, ("dome-plus", "central", "alone")
    )
    ours, central, alone = (one["mean_error"].mean() for one in found)
    assert ours < min(1.25 * central, alone / 2)


def test_a_robot_that_was_lied_to_while_blind_goes_by_its_own_sight_again():
    faults = [{"kind": "liar", "robots": [4]}, {"kind": "sensor-outage", "robots": [5], "until": 2}]
    keys = {"truth.source": "none", "sensors.biased": 0, "steps": 500, "faults": faults}
    assert figures(None, keys)[0]["robot_errors"][:, 5].max() < 8, "the lie is 50 m"


def test_with_a_clean_truth_it_is_no_worse_than_dead_reckoning():
    ours, reckoned = figures(None, {"steps": 500}, ("dome-plus", "dead-reckoning"))
    assert ours["mean_error"].mean() <= reckoned["mean_error"].mean()


@pytest.mark.parametrize(
    "fault",
    [
        {"kind": "liar", "robots": [1]},
        {"kind": "sensor-drift", "robots": [1], "at": 3.0},
        {"kind": "delay", "delay": 1.0},
    ],
    ids=lambda fault: fault["kind"],
)
def test_a_robot_with_a_sound_sensor_loses_little_by_a_bad_neighbour(fault):
    keys = {"truth.source": "none", "sensors.biased": 0, "steps": 400, "faults": [fault]}
    ours, alone = figures(None, keys, ("dome-plus", "alone"))
    assert ours["robot_errors"][:, 0].mean() < 1.1 * alone["robot_errors"][:, 0].mean()
