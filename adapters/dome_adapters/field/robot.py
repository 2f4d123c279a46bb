"""A real robot's logic, and the record of its steps. A rerun drives the same class."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from dome_agents.motion.bodies import Command, Pose
from dome_agents.plugins import Plugins
from dome_agents.predictors.base import Prediction
from dome_agents.robot import Robot
from dome_agents.sensing.onboard import Onboard
from dome_agents.tracking.tracker import Tracker
from dome_bus.settings.briefing import Briefing
from dome_bus.settings.tracking import DRIFT
from dome_bus.vectors import Number, Vec


class Step(NamedTuple):
    """All that a robot was given in one step, as the run's ``inputs`` hold it."""

    step: int
    pose: Sequence[float] | None
    tick: list[Any]
    read_at: int
    """The step that the tick's reading describes."""
    samples: Sequence[Sequence[float]] = ()
    """The sensor's own, since the last step: the run's time, then metres in the sensor's frame."""
    answer: Any = None
    """What the predictor made of the reading."""
    shares: Sequence[bytes] = ()


class FieldRobot(Robot):
    """With ``is_fed``, its readings are finished predictions."""

    def __init__(self, briefing: Briefing, plugins: Plugins, is_fed: bool) -> None:
        self.has_wheels = briefing.control.body == "unicycle"
        # The simulated body's poses are overwritten; it only makes the tracker steer.
        briefing = replace(briefing, control=replace(briefing.control, body="holonomic"))
        if is_fed:
            briefing = replace(briefing, predictor=DRIFT, predictor_options={})
        super().__init__(briefing, plugins)
        assert isinstance(self.mission, Tracker)
        self.tracker = self.mission
        self.onboard = self.tracker.onboard = LateOnboard(briefing, self.tracker.onboard)
        self._nowhere = [math.nan] * (briefing.dimensions + 1)

    def begin(self, given: Step) -> bytes | None:
        """Open the step, and return the share."""
        *position, heading = given.pose or self._nowhere
        self.tracker.place(Pose(Vec(position), heading))
        self.onboard.read_at = given.read_at
        share: bytes | None = self.open_step(given.step, given.tick)[2]
        return share

    @property
    def wish(self) -> Command:
        """What the control law asks for."""
        return self.tracker.command


class LateOnboard(Onboard):
    """A reading describes the step when it was taken. The prediction is coasted on from there."""

    def __init__(self, briefing: Briefing, inner: Onboard) -> None:
        super().__init__(briefing, None)  # type: ignore[arg-type]
        self.inner = inner
        self.read_at = 0
        self.answer: tuple[int, Prediction] | None = None

    def ask(self, step: int, reading: Sequence[Number] | None) -> tuple[int, Prediction] | None:
        self.answer = self.inner.ask(step if reading is None else self.read_at, reading)
        getattr(self.inner, "answers", []).clear()  # A background predictor keeps them too.
        return self.answer
