from pathlib import Path

import numpy as np
import pytest

import dome
from dome_bus.errors import BadInput, RunFailed
from dome_orchestrator.engines.batch import run_seeds
from dome_orchestrator.engines.one_by_one import OneByOne
from dome_orchestrator.missions import load_job
from dome_orchestrator.runs.parquet import write_columns
from dome_orchestrator.runs.writer import RunWriter
from dome_orchestrator.search.ospa import Ospa
from dome_orchestrator.search.quick import OneMap
from dome_orchestrator.search.recorded import frames, score_run

METHODS = ["lloyd", "sa", "pso", "aco", "ais"]
PAPERS = {"search.filter": "phd", "search.method": "lloyd"}
SMALL = PAPERS | {"steps": 60, "swarm.robots": 4, "search.robot_area": 1600, "search.targets": 8}
TRACKS = {"search.filter": "tracks", "search.method": "patrol"}
TROUBLE = {
    "network.drop": 0.3,
    "search.forget_after": 3,
    "faults": [
        {"kind": "partition", "robots": [0, 1], "at": 2, "until": 12},
        {"kind": "crash", "robots": [2], "at": 14, "until": 20},
        {"kind": "crash", "robots": [3], "at": 22},
    ],
}


def job_with(settings):
    return load_job("search", settings=SMALL | settings)


def record(job, folder, write):
    folder.mkdir()
    writer = RunWriter(job, folder, "batch")
    write(writer)
    return writer.close()


def one_by_one(job, folder):
    return record(job, folder, lambda writer: OneByOne(job, writer).run(lambda step: None))


def assert_same_run(first, second):
    rows, other_rows = first.telemetry_columns(), second.telemetry_columns()
    assert list(rows) == list(other_rows)
    for name in rows.keys() - {"latency"}:
        np.testing.assert_equal(rows[name], other_rows[name], name)
    np.testing.assert_equal(first.outcome.curves, second.outcome.curves)
    assert first.outcome.figures == second.outcome.figures


def estimates_at(run, step):
    rows = run.telemetry_columns("estimates")
    now = np.flatnonzero(rows["step"] == step)
    lists = rows["estimates"].take(now).split()
    return {
        robot: flat.reshape(-1, 2) for robot, flat in zip(rows["robot"][now], lists, strict=True)
    }


class Greedy:
    def __init__(self, briefing, least=0.0):
        self.least = least

    def goal(self, view):
        nearest = np.nanmin(
            np.hypot(view.x[..., None] - view.team[:, 0], view.y[..., None] - view.team[:, 1]), -1
        )
        own = np.hypot(view.x - view.position[0], view.y - view.position[1])
        assert (own[view.territory] <= nearest[view.territory] + 1e-6).all()
        best = np.argmax(np.maximum(view.weights, self.least) * view.territory)
        return view.x.flat[best], view.y.flat[best]


@pytest.mark.parametrize(
    "settings",
    [
        *({"search.method": method} for method in METHODS),
        {"search.target_speed": 1.0, "search.cell": 0.7},
        {"search.method": Greedy, "search.options": {"least": 1e-9}},
        {"swarm.robots": 1, "search.targets": 0},
        {"search.method": "patrol"},
        TRACKS | {"swarm.robots": 20, "search.targets": 140},
        TRACKS | {"search.target_speed": 2.0, "search.target_wander": 0.5, "steps": 150},
        TRACKS | {"search.method": "aco", "swarm.robots": 15},
        TRACKS | {"search.method": Greedy},
        TRACKS | {"swarm.robots": 1, "search.targets": 0},
    ],
)
def test_one_map_gives_the_bits_of_a_map_on_each_robot(settings, tmp_path):
    job = job_with(settings)
    separate = one_by_one(job, tmp_path / "separate")
    [[fast]] = OneMap().run_fast([job], [job.scenario.seed])
    for name in ("ospa", "ei"):
        np.testing.assert_equal(fast.curves[name], separate.outcome.curves[name])
    assert fast.figures.items() <= separate.outcome.figures.items()
    if not job.plugins:
        shared = record(job, tmp_path / "one", lambda w: OneMap().record_fast(job, w, int))
        assert_same_run(shared, separate)


@pytest.fixture(scope="module")
def troubled(tmp_path_factory):
    settings = SMALL | TROUBLE | {"search.method": "pso"}
    return {
        engine: dome.run("search", set=settings, engine=engine, out=tmp_path_factory.mktemp(engine))
        for engine in ("processes", "batch")
    }


def test_the_engines_agree_under_drops_a_partition_and_crashes(troubled):
    assert troubled["processes"]["status"] == "finished"
    assert_same_run(*troubled.values())


def test_maps_differ_and_ospa_is_the_mean_over_live_robots(troubled):
    run = troubled["processes"]
    targets, differences = next(frames(run)).targets, []
    for step, alive in [(20, [0, 1, 2, 3]), (30, [0, 1, 3]), (41, [0, 1, 2, 3]), (59, [0, 1, 2])]:
        estimates = estimates_at(run, step)
        errors = [Ospa(10, 1)(each, targets) for each in estimates.values()]
        assert list(estimates) == alive
        assert run.outcome.curves["ospa"][step] == pytest.approx(np.mean(errors))
        differences.append(np.ptp(errors))
    assert max(differences) > 1
    assert run["availability"] == pytest.approx((240 - 12 - 16) / 240)


@pytest.mark.parametrize("robot", [0, 2])
def test_a_replay_rebuilds_the_map_that_a_robot_had(robot, tmp_path):
    late = {"kind": "delay", "delay": 1.0, "at": 5, "until": 9}
    run = one_by_one(job_with(TROUBLE | {"faults": [*TROUBLE["faults"], late]}), tmp_path / "run")
    assert run["messages"]["late"] > 0
    for frame in frames(run, every=9, robot=robot):
        if not np.isnan(frame.positions[robot, 0]):
            np.testing.assert_equal(frame.estimates, estimates_at(run, frame.step)[robot])
    assert frame.step == 59
    assert len(frame.estimates)


def test_scores_do_not_depend_on_how_rows_fall_into_parts(tmp_path):
    run = one_by_one(job_with(TROUBLE | {"search.target_speed": 1.0}), tmp_path / "run")
    expected, rows = score_run(run), run.telemetry_columns()
    for part in run.parts("telemetry"):
        part.unlink()
    part_of = (rows["step"] + 11 * rows["robot"]) // 17
    for part in np.unique(part_of):
        chosen = np.flatnonzero(part_of == part)
        columns = {name: column.take(chosen) for name, column in rows.items()}
        write_columns(run.folder / "telemetry" / f"part-{part:08d}.parquet", columns)
    np.testing.assert_equal(score_run(run).curves, expected.curves)


def test_robots_start_in_the_box_and_keep_to_their_speed_and_square(tmp_path):
    run = one_by_one(job_with({"search.method": "sa", "search.speed": 3}), tmp_path / "run")
    path = np.array([frame.positions for frame in frames(run)])
    strides = np.linalg.norm(np.diff(path, axis=0), axis=-1)
    assert (np.abs(path[0] - [20, 5]) <= [10, 5]).all()
    assert (np.abs(path - 20) <= 20).all()
    assert strides[0].max() == 0
    assert strides.max() == pytest.approx(1.5)


def test_a_silent_robot_keeps_its_territory_until_it_is_forgotten():
    whole_map_at = []

    class Watcher(Greedy):
        def goal(self, view):
            if view.territory.all():
                whole_map_at.append(view.step)
            return super().goal(view)

    settings = {"swarm.robots": 2, "search.method": Watcher, "search.forget_after": 5}
    run_seeds([job_with(settings | {"faults": [{"kind": "crash", "robots": [1], "at": 15}]})], [1])
    assert whole_map_at == list(range(40, 60))


@pytest.mark.parametrize("method", METHODS)
def test_the_error_falls_with_team_size_and_levels_off_past_the_targets(method):
    steady = []
    for robots in (3, 10, 25, 40):
        settings = {"swarm.robots": robots, "search.targets": 20, "search.method": method}
        [outcomes] = run_seeds([load_job("search", settings=PAPERS | settings)], [11, 12, 13])
        steady.append(np.median([outcome.figures["steady_ospa"] for outcome in outcomes]))
        assert outcomes[0].figures["steady_ospa"] == np.median(outcomes[0].curves["ospa"][-100:])
    assert steady[0] > steady[1] + 1 > steady[2] + 1
    assert steady[2:] == pytest.approx([0.4, 0.4], abs=0.4)


def test_moving_targets_are_followed():
    settings = {"steps": 300, "swarm.robots": 16, "search.target_speed": 1.0}
    [[outcome]] = run_seeds([job_with(settings)], [1])
    assert outcome.figures["steady_ospa"] < 2.5


def test_the_example_strategy_sees_the_whole_square(monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2])
    job = job_with({"steps": 200, "search.method": "examples.lawnmower:Lawnmower"})
    [[outcome]] = run_seeds([job], [1])
    assert outcome.figures["final_ei"] == 0


class Scribbler(Greedy):
    def goal(self, view):
        view.weights[0, 0] = 1


class Lost(Greedy):
    def goal(self, view):
        return np.nan, 0


@pytest.mark.parametrize(("strategy", "cause"), [(Scribbler, "read-only"), (Lost, "NaN")])
def test_a_strategy_that_misbehaves_is_named(strategy, cause):
    with pytest.raises(RunFailed, match=f"search strategy .*{strategy.__name__} .*{cause}"):
        run_seeds([job_with({"search.method": strategy})], [1])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"search.method": "loyd"}, "did you mean lloyd"),
        ({"search.method": "json:JSONDecoder"}, "search.method.* has no goal"),
        ({"search.method": Greedy, "search.options": {"most": 1}}, "search.method.*most"),
        ({"search.robot_area": 1e8}, "Raise search.cell to 5.05"),
        ({"search.radius": 0.3}, "search.radius .* less than a cell"),
        ({"search.noise": 40}, "search.noise .* Raise search.cell"),
        ({"search.clutter": 10}, "false detections a scan"),
        ({"search.miss": 1.2}, "search.miss"),
        ({"swarm.robots": 5000, "swarm.topology": "line"}, "at most 2000"),
        ({"swarm.robots": 99, "search.robot_area": 4e6, "network.drop": 0.1}, "cells in all"),
    ],
)
def test_bad_settings_name_the_key(settings, message):
    with pytest.raises(BadInput, match=message):
        job_with(settings)
