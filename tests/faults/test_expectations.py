"""Expectations, JUnit, the pytest fixture and the chaos search."""

import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

import dome
from dome_orchestrator.missions import MISSIONS, load_job
from dome_orchestrator.runs.expectations import judge
from dome_orchestrator.scenario.results import Outcome
from support import PATIENCE, ROOT, command, run, telemetry, world


def test_a_miss_exits_1_says_when_and_where_and_reaches_junit(tmp_path):
    (tmp_path / "mine.toml").write_text(
        "steps = 100\n[expect]\nmin_availability = 0.99\nmax_mean_error = 1e6\n"
        "[[faults]]\nkind = 'crash'\nrobots = [4]\nat = 3.0\nuntil = 5.0\n"
    )
    done = command("run", "mine.toml", "--engine=batch", "--junit=out/junit.xml", cwd=tmp_path)
    assert done.returncode == 1
    assert "it was 0.9667, worst at 3 s and on robot 4" in done.stdout
    suite = ElementTree.parse(tmp_path / "out" / "junit.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("3", "1")
    assert suite.find("testcase[failure]").get("name") == "min_availability = 0.99"


def test_the_least_distance_and_who_came_that_close(tmp_path):
    finished = run(tmp_path, steps=200, expect__min_distance=9.0)
    places = telemetry(finished)[["x", "y"]].to_numpy().reshape(200, 6, 1, 2)
    apart = np.linalg.norm(places - places.swapaxes(1, 2), axis=-1) + 1e9 * np.eye(6)
    step, a, b = np.unravel_index(apart.argmin(), apart.shape)
    [verdict] = finished["expectations"]
    assert (verdict["met"], verdict["value"]) == (False, pytest.approx(apart.min()))
    assert f"at {step / 10:g} s, between robots {a} and {b}" in verdict["detail"]


def test_each_robot_is_held_to_the_limit_although_the_mean_meets_it(tmp_path):
    keys = {"steps": 60, "swarm.robots": 3, "fusion.method": "onboard", "sensors.biased": 0}
    keys["faults"] = [{"kind": "sensor-drift", "robots": [1], "speed": 10.0}]
    finished = run(tmp_path, keys, expect={"max_mean_error": 25.0, "max_robot_error": 25.0})
    ahead = telemetry(finished)[["social_ahead_x", "social_ahead_y"]].to_numpy().reshape(60, 3, 2)
    truth = world(finished)[["x", "y"]].to_numpy()[:, None]
    errors = np.linalg.norm(ahead[:-10] - truth[10:], axis=-1).mean(axis=0)
    mean, worst = finished["expectations"]
    assert (mean["met"], mean["value"]) == (True, pytest.approx(errors.mean()))
    assert (worst["met"], worst["value"]) == (False, pytest.approx(errors[1]))
    assert worst["detail"].endswith("on robot 1")
    assert not finished["passed"]


@pytest.mark.parametrize(
    ("ospa_limit", "ei_limit", "met"), [(5.0, 1.0, [False, True]), (10.0, 0.5, [True, False])]
)
def test_the_limits_of_a_search(tmp_path, ospa_limit, ei_limit, met):
    # One robot finds next to none of the targets in two steps, so the OSPA is near its cutoff.
    keys = {"steps": 2, "swarm.robots": 1, "search.targets": 50, "search.ospa_cutoff": 10.0}
    keys |= {"expect.max_steady_ospa": ospa_limit, "expect.max_final_ei": ei_limit}
    finished = dome.run("search", set=keys, engine="batch", out=tmp_path, report=False, check=False)
    ospa, unexplored = finished["expectations"]
    assert [ospa["met"], unexplored["met"]] == met
    assert 9 < ospa["value"] == finished["steady_ospa"] <= 10
    assert 0.9 < unexplored["value"] == finished["final_ei"] < 1
    assert not finished["passed"]


@pytest.mark.parametrize(("bad_until", "seconds"), [(100, 0.0), (130, 3.0), (300, None)])
def test_recovery_time(bad_until, seconds):
    fault = {"kind": "partition", "robots": [0], "at": 5.0, "until": 10.0}
    plan = load_job(None, None, {"faults": [fault], "expect.max_recovery_time": 2.0}).plan
    error = np.ones(300)
    error[50:bad_until] = 20
    [verdict] = judge(
        MISSIONS["track"], plan, Outcome({}, {"error": error, "availability": np.ones(300)})
    )
    assert (verdict.value, verdict.met) == (seconds, seconds == 0)
    assert "partition of robots [0] that ended at 10 s" in verdict.detail


def test_the_fixture_fails_a_test_in_another_project(tmp_path):
    example = (ROOT / "examples" / "test_recovery.py").read_text().split("\n\n\n")[1] + "\n"
    strict = example.replace("def test_", "def test_strictly_").replace(
        "5.0}", "5.0, 'recovered_error': 1e-6}"
    )
    (tmp_path / "test_mine.py").write_text(example + strict)
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    assert "1 failed, 1 passed" in done.stdout
    assert "never came back" in done.stdout


async def test_the_fixture_from_an_asyncio_test(run_swarm):
    faults = [{"kind": "pause", "robots": [1], "at": 1.0, "until": 2.0}]
    finished = await run_swarm.in_background(faults=faults, set={"steps": 50, "swarm.robots": 2})
    assert finished["availability"] == 0.9


def test_chaos_shrinks_a_failing_schedule_to_the_smallest(tmp_path):
    # Of 6 robots for 100 steps, 5 robot-steps may be missing, so 6 is the least that fails.
    keys = {"steps": 100, "expect.min_availability": 0.991}
    found = dome.chaos("paper", set=keys, tries=6, kinds=["loss", "crash"], out=tmp_path)
    [fault] = found["faults"]
    assert (fault["kind"], len(fault["robots"])) == ("crash", 1)
    assert fault["until"] - fault["at"] == pytest.approx(0.6)
    assert found["confirmed"]
    assert run(tmp_path / "again", found["scenario"])["availability"] == 0.99


def test_chaos_reports_a_scenario_that_nothing_breaks(tmp_path):
    keys = {"steps": 50, "expect.min_availability": 1}
    found = dome.chaos(set=keys, tries=3, kinds=["loss", "liar"], out=tmp_path)
    assert (found["failed"], found["scenario"]) == (0, None)
