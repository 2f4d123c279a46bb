"""One robot's fusion as a plain library, for those who bring their own radio and clock."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from operator import index
from typing import Any

from dome_agents.fusion import RULES
from dome_agents.fusion.base import Fused, SightingRule
from dome_agents.predictors import PREDICTORS
from dome_agents.robot import Robot
from dome_agents.sensing.geometry import FIXES
from dome_agents.sensing.onboard import Onboard
from dome_agents.tracking.tracker import Tracker
from dome_bus.errors import BadInput, BadMessage
from dome_bus.settings.briefing import Briefing
from dome_bus.settings.keys import out_of_bounds, with_scale, without_numpy
from dome_bus.settings.search import Search
from dome_bus.settings.sensors import POSITION, Sensor
from dome_bus.settings.swarm import Timeouts
from dome_bus.settings.tracking import CENTRAL, Control, Fusion
from dome_bus.vectors import Pose, Vec
from dome_bus.wire.messages import check_numbers
from dome_bus.wire.sighting import Landmark, Sighting, paired, sighting_from
from dome_bus.wire.tick import Tick, Truth

_STEPS = 1 << 32
"""A share's header holds no more."""


class Fuser:
    """In each step, call ``share`` and send its bytes; then ``fuse`` whatever has come.

    ``speed`` is the target's usual one, in m/s, and ``noise`` the sensor's, in m. ``sensor`` has
    any more keys of a scenario's ``[sensors]``, and ``fusion`` those of ``[fusion]``. All robots
    must count the same steps, and give the same ``speed``.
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
        sensor: Mapping[str, Any] | None = None,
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
        if settings.method == CENTRAL:
            raise BadInput("central needs every robot's sightings at once, so no robot can run it")
        keys = without_numpy(sensor or {}) | ({} if noise is None else {"noise": noise})
        data_sheet = with_scale(_sensor(keys), speed)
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
            sensor_noise=data_sheet.noise,
            sensor=data_sheet,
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
        *,
        sightings: Mapping[str, Any] | Iterable[Mapping[str, Any]] | None = None,
        pose: Sequence[float] | None = None,
    ) -> bytes:
        """Empty while there is nothing to tell.

        ``reading`` is the target's position now. ``truth`` is of ``truth_step``, or of this step.
        A sighting is a dict such as ``{"range": 12, "bearing": 0.3}``. It may have its own
        ``time``, in seconds from step 0, and its own ``pose``: a position, then a heading. One of a
        landmark gives that one's position as ``landmark``, and calibrates the sensor.
        """
        robot, step = self._robot, int(step)
        if not robot.step < step < _STEPS:
            raise BadInput(
                f"steps must rise from 0 to {_STEPS - 1:,}, and {step} follows {robot.step}"
            )
        of_step = step if truth_step is None else int(truth_step)
        told = None if truth is None else Truth(of_step, Vec(map(float, truth)))
        seen = [] if reading is None else [Sighting(POSITION, step, [*map(float, reading)])]
        landmarks = []
        try:
            for given in [sightings] if isinstance(sightings, Mapping) else sightings or ():
                sighting = self._sighting(given, step, pose)
                if (place := without_numpy(given.get("landmark"))) is None:
                    seen.append(sighting)
                else:
                    landmarks.append(self._landmark(sighting, place))
            self._check_usable(seen := paired(seen))
        except BadMessage as error:
            raise BadInput(f"step {step}: {error}") from None
        try:
            tick = robot.read_tick(
                step, Tick(step, told, seen, landmarks=landmarks).to_wire(in_full=True)
            )
        except BadMessage as error:
            raise BadInput(f"step {step}: the reading or the truth is {error}") from None
        robot.close_step()
        return robot.open_step(tick) or b""

    def _sighting(self, given: Any, step: int, pose: Any) -> Sighting:
        briefing, made_at = self._robot.briefing, float(step)
        if isinstance(given, Mapping):
            given = without_numpy(given)
            time, pose = given.pop("time", None), given.pop("pose", pose)
            given.pop("landmark", None)
            for name in given.keys() & {"t", "stamp", "timestamp", "step"}:
                raise BadMessage(f"a sighting has no {name!r}; give its time, in seconds")
            if time is not None:
                if not isinstance(time, int | float) or not 0 <= time / briefing.dt < step + 1:
                    raise BadMessage(
                        f"a sighting's time is in seconds from step 0, and must be from 0 to "
                        f"this step's, which is {step * briefing.dt:g}"
                    )
                made_at = min(round(time / briefing.dt, 6), made_at)
        if pose is not None:
            try:
                check_numbers(pose := without_numpy(pose), briefing.dimensions + 1)
            except BadMessage:
                axes = ", ".join("xyz"[: briefing.dimensions])
                raise BadMessage(f"pose must be finite numbers: {axes}, heading") from None
            pose = Pose.of([*map(float, pose)])
        return sighting_from(given, made_at, pose, briefing.sensor, briefing.dimensions)

    def _check_usable(self, sightings: Sequence[Sighting]) -> None:
        method = self._robot.briefing.fusion.method
        for kind in {sighting.kind for sighting in sightings} - set(FIXES):
            if not issubclass(RULES[method], SightingRule):
                raise BadMessage(f"{method} cannot use a {kind} alone; dome-plus and icf can")

    def _landmark(self, sighting: Sighting, place: Any) -> Landmark:
        width = self._robot.briefing.dimensions
        try:
            check_numbers(place, width)
        except BadMessage:
            raise BadMessage(f"landmark must be its position, {width} finite numbers") from None
        if sighting.pose is None:
            raise BadMessage("a sighting of a landmark needs the robot's pose")
        return Landmark(sighting, Vec(map(float, place)))

    def fuse(self, shares: Iterable[bytes]) -> Fused | None:
        """The prediction's ``next`` and ``ahead``, or None with no recent news of the target.

        Damaged, repeated and own shares are ignored.
        """
        robot = self._robot
        own = robot.briefing.robot.to_bytes(4, "little")
        robot.finish_with([data for data in map(bytes, shares) if data and data[:4] != own])
        robot.telemetry.take()
        return self._tracker.fused


def _sensor(keys: dict[str, Any]) -> Sensor:
    known = {item.name: item for item in fields(Sensor)}
    for name, value in keys.items():
        if name not in known:
            raise BadInput(f"sensor has no key {name!r:.40}; choose from {', '.join(known)}")
        if name not in ("kind", "calibrate") and value is not None:
            is_number = isinstance(value, int | float)
            if wanted := out_of_bounds(known[name], value) if is_number else "a number":
                raise BadInput(f"sensor's {name} should be {wanted}")
    return Sensor(**keys)
