"""Real robots that are fed predictions, or run a user's predictor: logged, replayed, compared."""

from dataclasses import replace

import msgpack
import numpy as np
import pytest

import dome
from dome_agents.motion.bodies import Carried
from dome_agents.robot import Robot
from dome_agents.runtime.input_log import InputLog
from dome_agents.tracking.tracker import build_tracker
from dome_bus.settings.sensors import POSITION
from dome_bus.vectors import Pose, Vec
from dome_bus.wire.sighting import PREDICTION, Sighting
from dome_bus.wire.tick import Tick, Truth
from dome_orchestrator.deploy.field.job import load_role_job
from dome_orchestrator.deploy.field.recording import FieldWriter
from dome_orchestrator.runs.writer import claim_folder
from support import telemetry

STEPS, HORIZON = 40, 10
FED, OWN = 0, 1
FED_ERROR, OWN_ERROR = np.array([0.0, 0.25]), np.array([0.0, -0.5])


def target_at(step):
    return np.array([step / 8, 1.0])


class Knowing:
    """It knows the target's speed. Once the robot is switched off, it is out of reach."""

    is_reachable = False

    def __init__(self, briefing):
        pass

    def predict(self, step, reading):
        assert Knowing.is_reachable
        next_, ahead = (np.add(reading, (lead / 8, 0)) + OWN_ERROR for lead in (1, HORIZON))
        return next_, ahead, [[0.5, 0.125], [0.125, 0.25]], 2.0


def tick_of(robot, step):
    """A sighting comes at every other step, and is a step late."""
    made_at, pose = step - 1, Pose(Vec((step / 16, float(robot))), step / 32)
    if robot == FED:
        points = [target_at(made_at + lead) + FED_ERROR for lead in (1, HORIZON)]
        sighting = Sighting(PREDICTION, made_at, np.ravel(points).tolist(), [0.25, 1.0])
    else:
        sighting = Sighting(POSITION, made_at, target_at(made_at).tolist(), 0.01)
    truth = Truth(step, Vec(target_at(step).tolist()))
    return Tick(step, truth, [sighting] if step % 2 else None, pose=pose)


def as_release_0_1_0_logged(tick, answer, shares):
    [sighting] = tick.sightings or [None]
    reading = sighting and [
        *sighting.values,
        *(sighting.noise if sighting.kind != POSITION else ()),
    ]
    items = [[tick.step, *tick.truth.position], reading, None, None, None]
    read_at = sighting.step if sighting else tick.step
    if sighting and sighting.kind == PREDICTION:
        answer = read_at, [reading[:2], reading[2:4], *reading[4:]]
    event = "step", tick.step, tick.pose.numbers, items, read_at, [], answer and answer[:2], shares
    return msgpack.packb(event)


@pytest.fixture(params=["this release", "0.1.0"])
def recording(request, tmp_path):
    keys = {"target.speed": 1.0, "swarm.robots": 2, "field.dimensions": 2, "fusion.method": "kcf"}
    job = load_role_job(keys | {"predictors.model": f"{__name__}:Knowing"}, None, None)
    writer = FieldWriter(job, claim_folder(tmp_path, "run"), "processes")
    # With steps this long, the predictor's thread is always waited for.
    briefings = [job.plan.briefing(n, [0.0] * 3) for n in (FED, OWN)]
    briefings = [replace(b, timeouts=replace(b.timeouts, share=1e3)) for b in briefings]
    robots = [Robot(b, build_tracker(b, job.plugins, Carried(), b.robot == OWN)) for b in briefings]
    logs = [InputLog(robot) for robot in robots]
    old_logs = [msgpack.packb(("start", n == FED)) for n in (FED, OWN)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Knowing, "is_reachable", True)
        for step in range(1, STEPS):
            ticks = [tick_of(n, step) for n in (FED, OWN)]
            shares = [logs[n].open_step(step, ticks[n].to_wire(True))[1] for n in (FED, OWN)]
            for n, log in enumerate(logs):
                log.deliver(step, [shares[1 - n]])
                log.close_step(None)
                answer = robots[n].mission.timed_answer
                old_logs[n] += as_release_0_1_0_logged(ticks[n], answer, [shares[1 - n]])
    for n, robot in enumerate(robots):
        inputs = old_logs[n] if request.param == "0.1.0" else logs[n].take()
        writer.add_parcel(n, robot.telemetry.take() | {"inputs": inputs})
    rows = np.array([[step, *target_at(step), 0, 0] for step in range(STEPS)])
    report = {"columns": ["step", *"xy", "closest", "lateness"], "finished": True}
    writer.add_report(report | {"world": {"values": rows}, "messages": {"sent": 0, "dropped": {}}})
    return writer.close()


def test_a_replay_goes_by_the_recorded_predictions_and_poses(recording):
    rows = telemetry(recording)
    errors = np.where(rows[["robot"]] == FED, FED_ERROR, OWN_ERROR)
    expected = np.array([target_at(step + HORIZON) for step in rows["step"]]) + errors
    assert rows[["onboard_ahead_x", "onboard_ahead_y"]].to_numpy() == pytest.approx(expected)
    assert (rows["onboard_age"] == 2 - rows["step"] % 2).all()
    assert (rows["heading"] == rows["step"] / 32).all()
    replayed = dome.replay(recording.folder)
    assert (replayed["first_difference"], replayed["rows"]) == (None, 2 * (STEPS - 1))


def test_other_methods_fuse_the_recorded_predictions(recording):
    live, alone = dome.compare(recording.folder, methods="kcf,onboard")["methods"].values()
    assert (live["difference_from_live"], live["loss"]) == (0, pytest.approx(recording["loss"]))
    assert alone["robot_errors"] == pytest.approx([0.25, 0.5])
    assert alone["difference_from_live"] is None


def test_another_predictor_takes_the_readings_but_a_fed_robot_has_none(recording):
    class Aside(Knowing):
        def predict(self, step, reading):
            return [np.add(reading, (lead / 8, 3)) for lead in (1, HORIZON)]

    methods = dome.compare(recording.folder, methods="onboard", predictors=[Aside])["methods"]
    assert methods["onboard, Aside"]["robot_errors"] == pytest.approx([0.25, 3])
