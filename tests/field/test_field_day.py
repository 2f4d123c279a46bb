"""One short day on loopback, from bring-up to the paper's table."""

import json
import math
import re
import runpy
import signal
import sys
import time

import numpy as np
import pytest

import dome
from dome_bus.errors import BadInput
from field.field_day import Day, edit
from support import ROOT, command, telemetry, wait_until


def is_still(order):
    return not any(order[name] for name in ("vx", "vy", "vz", "yaw_rate"))


def test_a_day_from_bring_up_to_the_papers_table(tmp_path):
    began = time.time()
    with Day(tmp_path / "field", 2) as day:
        dome.bundle(tmp_path / "agent.pyz")
        bring_up(day)
        meet_each_hazard(day)
        run = day.end()
        wait_until(lambda: all(day.commands(robot)[-1]["state"] == "disarmed" for robot in (0, 1)))
        orders = day.commands(0) + day.commands(1)
    assert all(is_still(each) for each in orders if each["state"] not in ("moving", "at the fence"))
    assert 0.1 < max(math.hypot(each["vx"], each["vy"]) for each in orders) <= 0.8 + 1e-9
    assert all(each["expires"] - each["t"] == pytest.approx(0.3, abs=1e-5) for each in orders)
    check_the_record(run)
    compare_afterwards(run, began, tmp_path)


def bring_up(day):
    day.give_odometry(0)
    edit(day.settings(1), 'unit = "m"', 'unit = "cm"')
    edit(day.settings(1), "latency = 0.0\n\n#", "latency = 0.1\n\n#")
    for robot in day.robots:
        edit(day.settings(robot), "margin =", "disarm_after = 60\nmargin =")
    edit(day.scenario, "[timeouts]\n", "[timeouts]\nshare = 0.8\n")
    day.broker()
    day.orchestrator()
    day.mocap()
    day.agent(0, [sys.executable, day.folder.parent / "agent.pyz"])
    day.agent(1)
    day.rover(0, "--odometry")
    day.rover(1, "--latency", 0.1, "--jitter", 0.05, "--bias", 0.2)

    def is_refused(status, said):
        assert status == 1
        return "robot 1: its sensor is" in said

    def is_as_built(status, report):
        if status:
            return False
        sensor = report["robots"][1]["inputs"]["sensor"]
        return abs(sensor["rate"] - 7) < 2 and abs(sensor["error"] - 0.2 * 2**0.5) < 0.15

    day.until_ordered("arm", wanted=is_refused)
    day.kill("agent-1")
    edit(day.settings(1), 'unit = "cm"', 'unit = "m"')
    day.agent(1)
    assert day.until_ordered("check", wanted=is_as_built)["robots"][0]["round_trip"] > 0
    day.until_state(1, "disarmed")
    assert {each["state"] for robot in day.robots for each in day.commands(robot)} == {"disarmed"}


def meet_each_hazard(day):
    day.until_ordered("arm")
    day.until_state(1, "moving")
    for marker, why in (("lost", "stale pose"), ("blind", "stale prediction")):
        (day.folder / "robot-0" / marker).touch()
        day.until_state(0, why)
        (day.folder / "robot-0" / marker).unlink()
    day.until_state(0, "moving")

    day.processes["orchestrator"].send_signal(signal.SIGSTOP)
    day.until_state(0, "no operator")
    day.processes["orchestrator"].send_signal(signal.SIGCONT)
    day.until_state(0, "moving")

    crash = "fault", "crash", "--robots", "1"
    day.until_ordered(*crash, wanted=lambda _, said: "signals processes" in said)
    day.until_ordered("fault", "partition", "--robots", "1")
    wait_until(lambda: day.record()["dropped"].get("partition"))
    day.until_ordered("fault", "lift")

    day.kill("mocap")
    day.until_state(1, "stale pose")
    day.until_ordered("check", wanted=lambda _, said: "truth: nothing arrives" in str(said))
    day.mocap()
    day.kill("agent-1")
    day.agent(1)
    report = day.until_ordered("check")
    assert [each["armed"] for each in (report, *report["robots"])] == [True, True, False]
    day.until_ordered("stop")
    assert day.until_state(0, "disarmed")


def check_the_record(run):
    assert run["status"] == "finished"
    assert run["unscored_steps"] > run.record["steps_without_truth"] >= 5
    assert any("had no truth" in note for note in run["notes"])
    assert telemetry(run).query("robot == 0")["heard"].map(len).any()
    assert dome.replay(run.folder)["same"]


def compare_afterwards(run, began, folder):
    done = command("compare", run.folder, "--methods", "dome-plus,acf,onboard", "--json")
    methods = json.loads(done.stdout)["methods"]
    assert methods["dome-plus"]["loss"] == pytest.approx(run["loss"], rel=1e-12)
    assert methods["dome-plus"]["difference_from_live"] == 0
    assert methods["onboard"]["onboard_error"] == pytest.approx(run["onboard_error"])
    # A robot that has just restarted goes by its neighbour until its first reading.
    assert methods["onboard"]["mean_error"] == pytest.approx(run["onboard_error"], rel=0.05)
    assert methods["acf"]["difference_from_live"] is None
    other = dome.compare(run.folder, methods="onboard", predictors="constant-turn")["methods"]
    assert other["onboard, constant-turn"]["mean_error"] != methods["onboard"]["mean_error"]
    with pytest.raises(BadInput, match="cannot change"):
        dome.compare(run.folder, set={"network.drop": 0.5})

    target_at = runpy.run_path(ROOT / "examples/stand_ins.py")["target_at"]
    times = np.arange(began - 3, time.time() + 3, 0.02)
    rows = [(moment - times[0] + 500, *target_at(moment)) for moment in times]
    np.savetxt(folder / "better.csv", rows, delimiter=",", header="time,x,y", comments="")
    better = dome.compare(run.folder, methods="onboard", truth=folder / "better.csv")
    assert better["steps_without_truth"] == 0
    assert float(re.search(r"lies (\S+) m", better["notes"][-1])[1]) < 0.2
