"""What goes into a real robot's step and what comes out, on a clock that the test moves."""

import math
import time
from contextlib import asynccontextmanager
from types import SimpleNamespace

import msgpack
import pytest

from dome_adapters.field import outputs as outputs_module
from dome_adapters.field.outputs import Outputs
from dome_adapters.field.senses import Senses, open_feeds
from dome_adapters.field.settings import InputSettings, OutputSettings, RobotSettings
from dome_adapters.field.timer import FieldTimer
from dome_agents.robot import Robot
from dome_agents.tracking.tracker import build_tracker
from dome_bus.settings.field import FeedSettings, Port
from dome_bus.vectors import Vec
from dome_bus.wire.tick import Tick, Truth
from support import briefing

ORIGIN, UNIX_ORIGIN = 1000.0, 1.7e9


class Rover:
    """It drives east at 1 m/s. Its sensor takes 0.2 s to say that the target is 5 m to its left."""

    def __init__(self, outputs, frame):
        told, self.now, self._calls = briefing("default", fusion__method="onboard"), ORIGIN, []
        pose = FeedSettings(address="pose", frame="world", latency=0.0)
        sensor = FeedSettings(address="sensor", frame=frame, latency=0.2)
        self._feeds = open_feeds(InputSettings(pose=pose, sensor=sensor))
        senses = Senses(self._feeds, told)
        outputs.brief(told, senses.poses)
        tracker = build_tracker(told, {}, outputs)
        self._timer = FieldTimer(
            Robot(told, tracker), senses, outputs, None, lambda *_: None, self._later
        )
        self._timer.set_clock(0.0, ORIGIN, afresh=True)

    def _later(self, delay, call):
        self._calls += [call] * (delay == 0)
        return SimpleNamespace(cancel=lambda: None)

    def step(self, tick):
        """Returns the tick's items, as they were logged."""
        self.now = ORIGIN + tick.step / 10
        self._feeds["pose"].receive({"x": tick.step / 10, "y": 0, "heading": 0})
        if tick.step >= 2:
            self._feeds["sensor"].receive({"x": 0, "y": 5, "range": 5, "bearing": math.pi / 2})
        self._timer.on_frame(tick.step, None, tick.to_wire())
        self._calls.pop()()
        self._timer.on_frame(tick.step + 1, [], None)
        events = msgpack.Unpacker()
        events.feed(self._timer.take_inputs())
        [items] = [event[2] for event in events if event[0] == "open"]
        return items


@pytest.fixture
def sent():
    return []


@pytest.fixture
async def rover(monkeypatch, sent, request):
    @asynccontextmanager
    async def open_sink():
        yield sent.append

    monkeypatch.setattr(outputs_module, "sink_at", lambda port: SimpleNamespace(open=open_sink))
    outputs = Outputs(RobotSettings(outputs=OutputSettings(prediction=Port(address="out"))))
    async with outputs.open():
        rover = Rover(outputs, getattr(request, "param", "body"))
        with monkeypatch.context() as patch:
            patch.setattr(time, "monotonic", lambda: rover.now)
            patch.setattr(time, "time", lambda: rover.now - ORIGIN + UNIX_ORIGIN)
            yield rover


def test_a_late_sighting_has_its_own_step_and_the_pose_of_that_step(rover):
    *_, (_, [(kind, step, seen, _, seen_from)], *_, pose) = map(rover.step, map(Tick, range(6)))
    assert (kind, step) == ("position", 3)
    assert [*seen, *seen_from, *pose] == pytest.approx([0.3, 5, 0.3, 0, 0, 0.5, 0, 0])


@pytest.mark.parametrize("rover", ["range-bearing"], indirect=True)
def test_a_range_and_a_bearing_reach_the_robot_as_they_were_measured(rover, sent):
    *_, (_, [(kind, step, seen, _, seen_from)], *_) = map(rover.step, map(Tick, range(6)))
    assert kind == "range-bearing"
    assert [step, *seen, *seen_from] == pytest.approx([3, 5, math.pi / 2, 0.3, 0, 0])
    assert sent[-1]["next"] == pytest.approx([0.6, 5], abs=0.1)


def test_a_late_truth_reaches_the_robot_once(rover):
    ticks = Tick(3, Truth(1, Vec((0.1, 5.0)))), Tick(4)
    assert [rover.step(tick)[0] for tick in ticks] == [[1, 0.1, 5], None]


def test_a_prediction_goes_out_with_the_times_that_it_is_for(rover, sent):
    for step in range(6):
        rover.step(Tick(step))
    times = [sent[-1][name] - UNIX_ORIGIN for name in ("t", "next_t", "ahead_t")]
    assert times == pytest.approx([0.5, 0.6, 1.5], abs=1e-5)
    assert (sent[-1]["step"], sent[-1]["age"]) == (5, pytest.approx(0.2))
