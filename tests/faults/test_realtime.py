"""Real time. No test here asserts a speed: a loaded machine only makes more shares late."""

import dome
from support import process_of, run, telemetry, wait_until

SMALL = {"clock": "realtime", "swarm.robots": 3}


def has_row(swarm, robot, since):
    rows = dome.open_run(swarm.folder).telemetry_columns("received")
    mine = rows and (rows["robot"] == robot) & (rows["step"] > since) & (rows["received"] > 0)
    return bool(rows) and mine.any()


def test_the_swarm_outlives_its_broker_and_replays(run_swarm):
    swarm = run_swarm.start(set=SMALL | {"steps": 3000})
    swarm.wait_for_step(5)
    swarm.inject("loss", robots=[2])
    swarm.inject("broker-crash", duration=1.0)
    first_broker = process_of(swarm.folder, "broker")
    wait_until(lambda: process_of(swarm.folder, "broker") not in (None, first_broker))
    back_at = swarm.step
    wait_until(lambda: all(has_row(swarm, robot, back_at + 12) for robot in range(3)))
    swarm.stop()
    finished = swarm.wait()

    assert finished["failures"] == []
    assert [fault.kind for fault in finished.plan.faults] == ["loss", "broker-crash"]
    coasting = telemetry(finished).query("onboard_age > 0")
    assert set(coasting["robot"]) == {0, 1, 2}
    assert coasting["social_ahead_x"].notna().all()
    assert finished.world_columns()["step"].tolist()[: finished.steps] == list(
        range(finished.steps)
    )
    assert dome.replay(finished)["same"]


def test_a_frozen_or_dead_robot_holds_up_nobody(run_swarm):
    swarm = run_swarm.start(set=SMALL | {"steps": 3000, "swarm.robots": 4})
    swarm.wait_for_step(3)
    frozen = process_of(swarm.folder, "robot-0")
    frozen.suspend()
    process_of(swarm.folder, "robot-3").kill()
    wait_until(lambda since=swarm.step: has_row(swarm, 1, since + 10))
    frozen.resume()
    wait_until(lambda since=swarm.step: has_row(swarm, 0, since))
    swarm.stop()
    finished = swarm.wait()
    [failure] = finished["failures"]
    assert "robot 3" in failure
    assert finished["availability"] < 0.9


def test_planned_process_faults_end_well_and_replay(tmp_path):
    faults = [
        {"kind": "crash", "robots": [0], "at": 0.5, "until": 1.0},
        {"kind": "pause", "robots": [1], "at": 0.5, "until": 1.0},
        {"kind": "slow", "robots": [2], "at": 1.5, "until": 2.0, "delay": 0.12},
    ]
    finished = run(tmp_path, engine="processes", steps=30, faults=faults, **SMALL)
    assert finished["status"] == "finished"
    assert finished["availability"] <= 80 / 90
    assert finished["messages"]["lost"] >= 0
    assert dome.replay(finished)["same"]


PONDEROUS = """
import time

class Ponderous:
    def __init__(self, briefing):
        pass

    def predict(self, step, reading):
        time.sleep(0.25)
        return reading, reading, 1.0, [[1, 0], [0, 2]]
"""


def test_a_predictor_slower_than_a_step_runs_off_the_loop(tmp_path):
    (tmp_path / "ponderous.py").write_text(PONDEROUS)
    scenario = tmp_path / "slow.toml"
    scenario.write_text("[[predictors.overrides]]\nrobots = [1]\nmodel = 'ponderous:Ponderous'")
    finished = run(tmp_path, scenario, engine="processes", steps=25, **SMALL)
    assert dome.replay(finished)["same"]
    own = telemetry(finished).query("robot == 1").dropna(subset="onboard_age")
    assert own["onboard_age"].min() >= 1
    # It predicted in more steps than its predictor answered in.
    assert (own["step"] - own["onboard_age"]).nunique() < len(own)
