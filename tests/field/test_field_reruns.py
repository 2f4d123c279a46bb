"""Reruns of a recording in 3-D, made without clocks, and scoring by a better track."""

import math
from types import SimpleNamespace

import numpy as np
import pymap3d
import pytest

import dome
from dome.field_text import print_rerun
from dome_agents.fusion.onboard import OnboardOnly
from dome_agents.motion.bodies import Carried
from dome_agents.robot import Robot
from dome_agents.runtime.input_log import InputLog
from dome_agents.tracking.tracker import build_tracker
from dome_bus.errors import BadInput
from dome_bus.settings.sensors import POSITION
from dome_bus.settings.target import Target
from dome_bus.wire.sighting import Sighting
from dome_bus.wire.tick import Tick, Truth
from dome_orchestrator.deploy.field.job import load_role_job
from dome_orchestrator.deploy.field.recording import FieldWriter
from dome_orchestrator.runs.writer import claim_folder
from dome_orchestrator.studies.better_truth import better_truth
from dome_orchestrator.studies.tasks import Task

STEPS = 120


def path_at(seconds):
    return np.column_stack([seconds, 3 * np.sin(seconds**2 / 60), np.cos(seconds / 3)])


def record(folder, links, options=None, carry=lambda step, share: [share], told=True, off=1):
    """Robot 1's sensor is a metre off and a step late. ``links`` says who hears whom."""
    keys = {"target.speed": 1.0, "swarm.robots": 2, "field.dimensions": 3, "fusion.method": "kcf"}
    keys["fusion.options"] = options or {}
    job, truth = load_role_job(keys, None, None), path_at(np.arange(STEPS) / 10)
    writer = FieldWriter(job, claim_folder(folder, "run"), "processes")
    briefings = [job.plan.briefing(n, [0.0] * 4) for n in (0, 1)]
    robots = [Robot(each, build_tracker(each, {}, Carried())) for each in briefings]
    logs = [InputLog(robot) for robot in robots]
    for step in range(1, STEPS):
        shares = []
        for n, log in enumerate(logs):
            sighting = Sighting(POSITION, step - n, [*truth[step - n] + n * off], 0.01)
            tick = Tick(step, Truth(step, truth[step]) if told else None, [sighting])
            shares.append(log.open_step(step, tick.to_wire(in_full=True))[1])
        for n, log in enumerate(logs):
            log.deliver(step, carry(step, shares[1 - n]) if (1 - n, n) in links else [])
            log.close_step(None)
    for n, robot in enumerate(robots):
        parcel = robot.telemetry.take() | {"inputs": logs[n].take()}
        for _ in range(2):  # As from the spool of a robot that restarted.
            writer.add_parcel(n, parcel)
    # The broker's first ten rows were lost.
    rows = np.column_stack([np.arange(STEPS), truth, np.zeros((STEPS, 2))])[10:]
    report = {"columns": ["step", *"xyz", "closest", "lateness"], "finished": True}
    writer.add_report(report | {"world": {"values": rows}, "messages": {"sent": 0, "dropped": {}}})
    return writer.close()


def test_a_rerun_keeps_to_the_recorded_deliveries_on_one_core_or_several(tmp_path, monkeypatch):
    run = record(tmp_path / "linked", links={(1, 0)})
    result = dome.compare(run.folder, methods="kcf,acf,onboard")
    live, mean, alone = result["methods"].values()
    assert (run["status"], result["steps_without_truth"]) == ("finished", 10)
    assert (live["difference_from_live"], live["loss"]) == (0, pytest.approx(run["loss"]))
    apart = dome.compare(record(tmp_path / "apart", links=()).folder, methods="acf")["methods"]
    assert mean["robot_errors"][1] == apart["acf"]["robot_errors"][1], "it heard nobody"
    assert mean["robot_errors"][0] > 1.5 * alone["robot_errors"][0], "it heard a biased robot"
    monkeypatch.setattr(Task, "seconds", 100.0)
    assert dome.compare(run.folder, methods="kcf,acf,onboard")["methods"] == result["methods"]


@pytest.mark.parametrize("vary", [{"fusion.loss_scale": [1, 2]}, {"fusion": [{"loss_scale": 0.3}]}])
def test_a_rerun_keeps_the_scale_of_the_loss(tmp_path, vary):
    with pytest.raises(dome.BadInput, match="loss_scale cannot change"):
        dome.compare(record(tmp_path, links=()).folder, vary=vary)


def test_a_rerun_gives_central_every_robots_sightings_though_no_link_was_up(tmp_path):
    run = record(tmp_path, links=(), told=False, off=0.05)
    found = dome.compare(run.folder, methods="dome-plus,alone,central")["methods"]
    errors = {method: one["mean_error"] for method, one in found.items()}
    assert errors["dome-plus"] == errors["alone"] == pytest.approx(run["alone_error"])
    assert errors["alone"] != errors["central"] == pytest.approx(run["central_error"])
    assert run["seen"] == (STEPS - 1) / STEPS


def test_a_late_reading_is_predicted_from_its_own_step(tmp_path):
    rows = record(tmp_path, links=()).telemetry_columns()
    late = (rows["robot"] == 1) & (rows["step"] > 50)
    assert set(rows["onboard_age"][late]) == {1}
    assert rows["onboard_next_x"][late] - 1 == pytest.approx(
        (rows["step"][late] + 1) / 10, abs=0.01
    )


def test_a_users_predictor_runs_on_the_recording(tmp_path):
    class Parked:
        def __init__(self, briefing):
            pass

        def predict(self, step, reading):
            return reading, reading

    run, truth = record(tmp_path, links=()), path_at(np.arange(10, STEPS) / 10)
    result = dome.compare(run.folder, methods="onboard", predictors=[Parked], out=tmp_path / "out")
    expected = np.linalg.norm(truth[10:] - truth[:-10], axis=1).mean()
    assert result["methods"]["onboard, Parked"]["robot_errors"][0] == pytest.approx(expected)
    assert '"onboard, Parked"' in (tmp_path / "out/comparison.csv").read_text()


def test_a_share_that_came_damaged_is_of_no_use_to_another_method(tmp_path):
    def errors(name, spoil):
        def carry(step, share):
            return spoil(share) if step > 60 else [share]

        folder = record(tmp_path / name, {(1, 0)}, carry=carry).folder
        return dome.compare(folder, methods="acf")["methods"]["acf"]["robot_errors"]

    damaged = errors("damaged", lambda share: [share[:-1] + bytes([share[-1] ^ 1])])
    assert damaged == errors("lost", lambda share: [])


def test_the_live_methods_options_do_not_reach_another(tmp_path):
    given = []

    class Mine(OnboardOnly):
        def __init__(self, briefing, variance=None):
            given.append(variance)

    run = record(tmp_path, links=(), options={"variance": 0.5})
    dome.compare(run.folder, methods=[Mine], workers=1)
    assert set(given) == {None}


def test_a_comparison_says_whether_the_live_predictions_came_again(tmp_path, capsys):
    result = dome.compare(record(tmp_path, links=()).folder, methods="kcf").summary
    print_rerun(result)
    assert "kcf made the live predictions, and reproduces them." in capsys.readouterr().out
    result["methods"]["kcf"]["difference_from_live"] = 0.25
    print_rerun(result)
    assert "differs from them by up to 0.25 m" in capsys.readouterr().out
    result["methods"]["kcf"] |= {"difference_from_live": 0.0, "unmatched_predictions": 2}
    print_rerun(result)
    assert "with 2 that only one of the two has" in capsys.readouterr().out


@pytest.mark.parametrize("given", [{"truth": "rtk.csv"}, {"truth_start": 0.0}])
def test_a_better_truth_is_refused_without_a_recording(given):
    with pytest.raises(BadInput, match="field run's folder"):
        dome.compare(set={"steps": 20}, methods="onboard", runs=2, **given)


def laid_over(file, rows, header, start=None, seen=None):
    np.savetxt(file, rows, delimiter=",", header=header, comments="", fmt="%.10f")
    scenario = SimpleNamespace(dt=0.1, fusion=SimpleNamespace(loss_scale=5.0))
    run = SimpleNamespace(scenario=scenario, plan=SimpleNamespace(dimensions=2))
    if seen is None:
        seen = path_at(np.arange(300) / 10)[:, :2]
        seen += np.random.default_rng(0).normal(0, 0.1, seen.shape)
        seen[100:150] = np.nan
    return better_truth(run, Target(track=str(file)), start, seen)[0]


@pytest.mark.parametrize("start", [-7.34, 4.27])
def test_a_better_track_finds_its_place_in_the_run(tmp_path, start):
    times = np.arange(0, 45, 0.02)
    rows = np.column_stack([times + 1.7e9, path_at(times + start)])
    path = laid_over(tmp_path / "rtk.csv", rows, "time,x,y,z")
    assert np.isnan(path[:, 0]).sum() == max(math.ceil(start * 10), 0)
    assert np.nanmax(np.abs(path - path_at(np.arange(300) / 10)[:, :2])) < 0.03


def test_latitudes_and_longitudes_are_shifted_into_the_runs_frame(tmp_path):
    times = np.arange(0, 40, 0.05)
    north, east, _ = pymap3d.enu2geodetic(*path_at(times - 3).T, 48.0, 11.0, 0.0)
    path = laid_over(tmp_path / "rtk.csv", np.column_stack([times, north, east]), "time,lat,lon")
    assert np.abs(path - path_at(np.arange(300) / 10)[:, :2]).max() < 0.06


def test_a_track_that_fits_twice_or_nowhere_is_refused(tmp_path):
    file, times = tmp_path / "laps.csv", np.arange(0, 60, 0.1)
    laps = np.column_stack([times, np.cos(times), np.sin(times)])
    seen = laps[:300, 1:] + np.random.default_rng(0).normal(0, 0.05, (300, 2))
    with pytest.raises(BadInput, match="--truth-start"):
        laid_over(file, laps, "time,x,y", seen=seen)
    assert laid_over(file, laps, "time,x,y", 0.0, seen) == pytest.approx(laps[:300, 1:])
    with pytest.raises(BadInput, match="frame and units"):
        laid_over(file, laps * (1, 1000, 1000), "time,x,y", 0.0, seen)
