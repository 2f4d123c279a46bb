"""Faults are the same on real processes, and runs replay."""

import json

import psutil
import pytest

import dome
from dome_broker.faults import KINDS
from dome_bus.errors import BadInput
from dome_orchestrator.missions import load_job
from dome_orchestrator.studies.chaos.schedules import random_schedule
from support import assert_same_telemetry, command, is_gone, process_of, run, telemetry, wait_until


@pytest.mark.parametrize("half", [0, 1])
def test_every_kind_of_fault_gives_the_same_telemetry_on_both_engines(tmp_path, half):
    scenario = load_job(None, None, {"steps": 150}).scenario
    kinds = list(KINDS)[half::2]
    faults = [random_schedule(scenario, kinds, 1, number)[0] for number in range(len(kinds))]
    runs = [run(tmp_path, engine=e, steps=150, faults=faults) for e in ("batch", "processes")]
    assert_same_telemetry(*runs)
    assert runs[1]["status"] == "finished"
    assert runs[1]["messages"]["lost"] == 0
    assert runs[0]["messages"]["dropped_by"] == runs[1]["messages"]["dropped_by"]


def test_replay_agrees_or_names_the_first_step_that_differs(tmp_path):
    finished = run(tmp_path, steps=60, faults=[{"kind": "crash", "robots": [1], "at": 2.0}])
    assert dome.replay(finished)["replayed_on"] == "processes"
    assert command("replay", finished.folder).returncode == 0

    rows = telemetry(finished)
    rows.loc[(rows["step"] >= 33) & (rows["robot"] == 4), "social_ahead_y"] += 1e-6
    first, *others = finished.parts("telemetry")
    for part in others:
        part.unlink()
    rows.to_parquet(first, index=False)
    done = command("replay", finished.folder, "--engine=batch", "--json")
    difference = json.loads(done.stdout)["first_difference"]
    assert done.returncode == 1
    assert [difference[key] for key in ("step", "robot", "column")] == [33, 4, "social_ahead_y"]


def test_live_faults_are_real_signals_and_are_recorded_for_replay(run_swarm):
    swarm = run_swarm.start("paper", set={"steps": 10**6, "swarm.robots": 3})
    swarm.wait_for_step(1)
    paused, crashed = (process_of(swarm.folder, f"robot-{index}") for index in (0, 1))
    with pytest.raises(BadInput, match="robots are 0 to 2"):
        swarm.inject("crash", robots=[7])
    pause = swarm.inject("pause", robots=[0])
    swarm.inject("crash", robots=[1])
    wait_until(lambda: paused.status() == psutil.STATUS_STOPPED and is_gone(crashed))
    swarm.lift(pause)
    swarm.lift()
    assert wait_until(lambda: process_of(swarm.folder, "robot-1")).pid != crashed.pid
    wait_until(lambda: paused.status() != psutil.STATUS_STOPPED)
    swarm.stop()
    finished = swarm.wait()
    assert [(fault.kind, fault.at < fault.until) for fault in finished.plan.faults] == [
        ("pause", True),
        ("crash", True),
    ]
    assert dome.replay(finished)["same"]
