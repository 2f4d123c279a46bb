"""One robot's fusion as a plain library, for those who bring their own radio and clock."""

from collections.abc import Iterable, Sequence
from operator import index
from typing import Any

from dome_agents.fusion import RULES
from dome_agents.fusion.base import Fused
from dome_agents.predictors import PREDICTORS
from dome_agents.robot import Robot
from dome_agents.sensing.onboard import Onboard
from dome_agents.tracking.tracker import Tracker
from dome_bus.errors import BadInput, BadMessage
from dome_bus.settings.briefing import Briefing
from dome_bus.settings.keys import with_scale, without_numpy
from dome_bus.settings.search import Search
from dome_bus.settings.sensors import POSITION, Sensor, SensorSettings
from dome_bus.settings.swarm import Timeouts
from dome_bus.settings.tracking import Control, Fusion
from dome_bus.vectors import Vec
from dome_bus.wire.sighting import Sighting
from dome_bus.wire.tick import Tick, Truth

_STEPS = 1 << 32
"""A share's header holds no more."""


class Fuser:
    """In each step, call ``share`` and send its bytes; then ``fuse`` whatever has come.

    ``speed`` is the target's usual one, in m/s, and ``noise`` the sensor's, in m. ``fusion`` are
    the keys of a scenario's ``[fusion]``. All robots must count the same steps.
    """

    def __init__(
        self,
        robot: int,
        robots: int,
        *,
        speed: float,
        noise: float | None = None,
        dt: float = 0.1,
        horizon: int = 10,
        dimensions: int = 2,
        predictor: str = "constant-velocity",
        **fusion: Any,
    ) -> None:
        # NumPy's numbers don't pack, and a float32 would cost all later sums their digits.
        robot, robots, horizon, dimensions = map(index, (robot, robots, horizon, dimensions))
        speed, noise, dt, fusion = without_numpy([speed, noise, dt, fusion])
        if not (0 <= robot < robots and speed > 0 and dt > 0 and horizon >= 1):
            raise BadInput("robot must be 0 to robots - 1, and speed, dt and horizon positive")
        settings = with_scale(Fusion(**fusion), speed)
        choices = (settings.method, RULES), (predictor, PREDICTORS), (dimensions, (2, 3))
        for given, known in choices:
            if given not in known:
                raise BadInput(f"{given!r} is not one of {', '.join(map(str, known))}")
        briefing = Briefing(
            robot=robot,
            robots=robots,
            mission="track",
            seed=0,
            steps=_STEPS,
            dt=dt,
            horizon=horizon,
            clock="lockstep",
            dimensions=dimensions,
            pose=[0.0] * (dimensions + 1),
            scale=speed,
            sensor_noise=with_scale(SensorSettings(), speed).noise if noise is None else noise,
            sensor=with_scale(Sensor(), speed),
            predictor=predictor,
            predictor_options={},
            fusion=settings,
            control=with_scale(Control(), speed),
            search=Search(),
            timeouts=Timeouts(),
        )
        self._tracker = Tracker(
            briefing, {}, Onboard(briefing, PREDICTORS[predictor](briefing)), None
        )
        self._robot = Robot(briefing, self._tracker)

    def share(
        self,
        step: int,
        reading: Sequence[float] | None = None,
        truth: Sequence[float] | None = None,
        truth_step: int | None = None,
    ) -> bytes:
        """``truth`` is of ``truth_step``, or of this step. Empty while there is no prediction."""
        robot, step = self._robot, int(step)
        if not robot.step < step < _STEPS:
            raise BadInput(
                f"steps must rise from 0 to {_STEPS - 1:,}, and {step} follows {robot.step}"
            )
        robot.close_step()
        of_step = step if truth_step is None else int(truth_step)
        told = None if truth is None else Truth(of_step, Vec(map(float, truth)))
        seen = None if reading is None else [Sighting(POSITION, step, [*map(float, reading)])]
        try:
            return robot.open_step(robot.read_tick(step, Tick(step, told, seen).to_wire())) or b""
        except BadMessage as error:
            raise BadInput(f"step {step}: the reading or the truth is {error}") from None

    def fuse(self, shares: Iterable[bytes]) -> Fused | None:
        """The prediction's ``next`` and ``ahead``, or None with no recent news of the target.

        Damaged, repeated and own shares are ignored.
        """
        robot = self._robot
        own = robot.briefing.robot.to_bytes(4, "little")
        robot.finish_with([data for data in map(bytes, shares) if data and data[:4] != own])
        robot.telemetry.take()
        return self._tracker.fused
