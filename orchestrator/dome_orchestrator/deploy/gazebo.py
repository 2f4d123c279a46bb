"""A run in Gazebo: the process engine, with Gazebo's bodies and Gazebo's truth."""

import math
import os
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from dome_adapters.gazebo import sdf
from dome_adapters.gazebo.body import GazeboBody
from dome_adapters.gazebo.process import Gazebo
from dome_adapters.gazebo.world import GazeboWorld, route_of
from dome_agents.motion.bodies import BODIES
from dome_agents.motion.safety import Safety
from dome_broker.plan import Plan
from dome_broker.worlds.tracking.obstacles import shapes_of
from dome_broker.worlds.tracking.target import start_poses
from dome_bus.draws import Floats
from dome_bus.errors import BadInput, DomeError
from dome_bus.settings.field import Limits
from dome_bus.settings.keys import LARGEST, Section, key, scaled, with_scale
from dome_bus.settings.tracking import SURROUND
from dome_bus.settings.validation import validate
from dome_bus.shapes import Shape
from dome_orchestrator.engines.processes.launcher import Launcher
from dome_orchestrator.engines.processes.swarm import Swarm
from dome_orchestrator.files.disk import write_file
from dome_orchestrator.missions import load_job, missions_that_read
from dome_orchestrator.runs.folder import Run
from dome_orchestrator.scenario.files import (
    Settings,
    Source,
    parse_settings,
    read_scenario,
)
from dome_orchestrator.scenario.job import Job

MAX_ROBOTS, MAX_OBSTACLES = 100, 2000
_CLEARANCE = 2.5
"""Radii: the least separation. Two vehicles touch at 2."""
_AMONG_OBSTACLES = 1.0
"""m/s. At the usual 10, wheels could not brake in the room between two pillars."""
_BODY = "dome_adapters.gazebo.body:GazeboBody"
_GRIP = 8.0
"""m/s^2. The wheels would slip at much more."""


@dataclass(frozen=True, kw_only=True)
class Vehicles(Section):
    """What ``control.options`` holds for a run in Gazebo."""

    radius: float = scaled(0.15, "Of each vehicle.", gt=0)
    acceleration: float = scaled(
        4, "The bound on speeding up and braking.", "m/s^2", gt=0, le=_GRIP
    )
    safety: dict[str, Any] = key({}, "Safety limits, as in a field robot's file.")


def load_gazebo_job(source: Source, track: str | PathLike[str] | None, settings: Settings) -> Job:
    """The scenario's job, on the ground and with Gazebo's bodies."""
    settings = parse_settings(settings)
    keys = read_scenario(source, None, settings).keys
    control, target = (
        table if isinstance(table := keys.get(name), dict) else {} for name in ("control", "target")
    )
    if control.get("body", _BODY) not in (_BODY, *BODIES):
        raise BadInput("control.body names a body of its own, but Gazebo brings one; leave it out")
    plain = {"control.body": "unicycle", "control.options": {}} if control else {}
    rest = {name: value for name, value in settings.items() if name not in plain}
    job = load_job(source, track, rest | plain)
    if job.scenario.obstacles.exist and job.plan.track is None and "speed" not in target:
        job = load_job(source, track, rest | plain | {"target.speed": _AMONG_OBSTACLES})
        note = f"among obstacles, target.speed is {_AMONG_OBSTACLES:g} m/s unless you set it"
        job = replace(job, notes=(*job.notes, note))
    job = _on_the_ground(job)

    scenario = job.scenario
    if not job.mission.reads("control"):
        possible = missions_that_read("control")
        raise BadInput(f'Gazebo runs {possible}, not "{scenario.mission}"')
    if scenario.swarm.robots > MAX_ROBOTS:
        raise BadInput(f"swarm.robots is over Gazebo's limit of {MAX_ROBOTS}")
    if scenario.control.height is not None:
        raise BadInput("control.height is for drones, and Gazebo's robots have wheels")
    if scenario.obstacles.cover:  # Random pillars leave room only for a simulated start.
        job = job.changed(swarm=replace(scenario.swarm, start="behind"))
    vehicles = _vehicles(job.plan, control.get("options", {}))
    separation = max(scenario.control.min_separation, _CLEARANCE * vehicles.radius)
    job = job.changed(control=replace(scenario.control, min_separation=separation))
    _check_obstacles(job.plan, vehicles.radius)
    options = asdict(replace(vehicles, safety=asdict(_limits(job.plan, vehicles))))
    job = job.changed(control=replace(job.scenario.control, body=_BODY, options=options))
    plan = replace(job.plan, world=GazeboWorld)
    return replace(job, plan=plan, plugins={**job.plugins, _BODY: GazeboBody})


def _on_the_ground(job: Job) -> Job:
    track = job.plan.track
    if track is None:
        return job
    known, notes = np.flatnonzero(np.isfinite(track[:, 0])), list(job.notes)
    if track.shape[1] == 3:
        notes.append("the target has wheels, so the track's height is left out")
    if len(known) < len(track):
        notes.append("the target drives straight across the gaps in the track")
    steps = np.arange(len(track))
    flat = np.column_stack([np.interp(steps, known, track[known, axis]) for axis in (0, 1)])
    return replace(job, plan=replace(job.plan, track=flat), notes=tuple(notes))


def _vehicles(plan: Plan, given: Any) -> Vehicles:
    scenario, control = plan.scenario, plan.scenario.control
    if isinstance(given, dict):
        # A run folder's scenario names the socket of its own run.
        given = {name: value for name, value in given.items() if name != "socket"}
    vehicles = with_scale(validate(Vehicles, given, "control.options"), plan.scale)
    needed = _CLEARANCE * vehicles.radius
    for name, length in [
        ("swarm.spacing", scenario.swarm.spacing),
        ("control.stand_off", control.stand_off),
    ]:
        if length < needed:
            raise BadInput(
                f"{name} = {length:g} m leaves no room for vehicles of radius {vehicles.radius:g} "
                f"m; raise it to {needed:g}, or lower control.options.radius"
            )
    return replace(vehicles, acceleration=min(vehicles.acceleration, _GRIP))


def obstacles_of(plan: Plan) -> list[Shape]:
    return list(map(Shape._make, shapes_of(plan, plan.scenario.seed, route_of(plan)).tolist()))


def _check_obstacles(plan: Plan, radius: float) -> None:
    obstacles = obstacles_of(plan)
    if len(obstacles) > MAX_OBSTACLES:
        raise BadInput(
            f"{len(obstacles):,} obstacles are over Gazebo's limit of {MAX_OBSTACLES:,}; "
            "make the run shorter, or obstacles.cover less"
        )
    for robot, (_, pose) in enumerate(line_up(plan)[1:]):
        if any(shape.gap_from(pose) < radius for shape in obstacles):
            raise BadInput(
                f"robot {robot} would start in an obstacle, at ({pose[0]:.3g}, {pose[1]:.3g}); "
                "move that, or lower control.options.radius"
            )


def _limits(plan: Plan, vehicles: Vehicles) -> Limits:
    scenario, control = plan.scenario, plan.scenario.control
    target, *robots = line_up(plan)
    places = np.vstack([route_of(plan), [robot.pose[:2] for robot in robots]])
    room = 3 * control.stand_off + 5 * plan.scale
    (west, south), (east, north) = places.min(axis=0) - room, places.max(axis=0) + room
    defaults = {
        "radius": vehicles.radius,
        "deceleration": vehicles.acceleration,
        "max_speed": min(max(control.max_speed, 1e-9), 1e3),
        "max_yaw_rate": control.max_yaw_rate,
        "fence": [[west, south], [east, south], [east, north], [west, north]],
        # Enough to brake from full speed, once a command has run out.
        "margin": vehicles.radius + control.max_speed**2 / (2 * vehicles.acceleration),
        # The longer a command may hold, the more room a robot needs. In lockstep none comes late.
        "command_expiry": min(scenario.dt * (1 if scenario.clock == "lockstep" else 3), 60),
        "pose_expiry": min(5 * scenario.dt, 60),
        # A robot that searches must drive blind.
        "prediction_expiry": LARGEST if control.law == SURROUND else min(10 * scenario.dt, 60),
    }
    limits = validate(Limits, defaults | vehicles.safety, "control.options.safety")
    fence = Safety(limits, plan.dimensions)
    if any(fence.clearance(robot.pose[:2]) < 0 for robot in robots):
        x, y, _ = target.pose
        raise BadInput(
            "the robots would start outside control.options.safety.fence, and never move; they "
            f"line up behind the target, at ({x:.3g}, {y:.3g})"
        )
    return limits


def line_up(plan: Plan) -> list[sdf.Vehicle]:
    """The target at the start of its route, and the robots behind it: abreast, or in arcs."""
    route, swarm = route_of(plan), plan.scenario.swarm
    start: Floats = route[0]
    away = route[np.argmax(np.linalg.norm(route - start, axis=1) > 0.5 * plan.scale)] - start
    heading = math.atan2(away[1], away[0])
    poses = start_poses(plan)
    if swarm.start == "row":
        ahead = np.array([math.cos(heading), math.sin(heading)])
        spacing = max(swarm.spacing, plan.scenario.control.min_separation)
        places = np.arange(swarm.robots)[:, None] - (swarm.robots - 1) / 2
        middle = start - ahead * plan.scenario.control.stand_off
        poses[:, :2], poses[:, 2] = middle + places * [ahead[1], -ahead[0]] * spacing, heading
    robots = [sdf.Vehicle(sdf.robot_name(n), pose) for n, pose in enumerate(poses.tolist())]
    return [sdf.Vehicle(sdf.TARGET, [*start.tolist(), heading]), *robots]


def start_in_gazebo(
    job: Job,
    programs: Path,
    *,
    window: bool,
    speed: float,
    transport: str,
    out: str | PathLike[str] | None,
) -> Swarm:
    """``speed`` is the most simulated seconds in one of the wall's, or 0 for no limit."""
    if not 0.01 <= (speed or 1) < math.inf:
        raise BadInput("the speed must be 0, for as fast as it goes, or at least 0.01")
    if window and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise BadInput("there is no display for Gazebo's window; leave --window out")
    scenario, vehicles, launcher = job.scenario, line_up(job.plan), Launcher()
    try:
        address = str(launcher.scratch / "gazebo")
        options: dict[str, Any] = scenario.control.options | {"socket": address}
        sizes = options["radius"], options["acceleration"], scenario.dt
        world = sdf.world_file(vehicles, *sizes, route_of(job.plan), obstacles_of(job.plan))
        (launcher.scratch / "world.sdf").write_text(world)
        settings = {
            "world": str(launcher.scratch / "world.sdf"),
            "poses": dict(vehicles),
            "dt": scenario.dt,
            "iterations": sdf.iterations_in(scenario.dt),
            "window": window and [sdf.TARGET, sdf.VIEW * options["radius"]],
            "speed": speed if scenario.clock == "lockstep" else 0,
        }
        gazebo = Gazebo(programs, launcher.scratch, address, settings)
        launcher.cleanup.callback(gazebo.close)
        gazebo.wait_until_up(scenario.timeouts.join)
    except BaseException:
        launcher.close()
        raise
    job = job.changed(control=replace(scenario.control, options=options))
    return _GazeboSwarm(job, out, transport, launcher, gazebo, world)


class _GazeboSwarm(Swarm):
    def __init__(
        self,
        job: Job,
        out: str | PathLike[str] | None,
        transport: str,
        launcher: Launcher,
        gazebo: Gazebo,
        world: str,
    ) -> None:
        self._gazebo, self._world = gazebo, world
        super().__init__(job, out, transport, launcher)

    def _run(self) -> None:
        self._writer.record |= {"engine": "gazebo", "gazebo_partition": self._gazebo.partition}
        self._launcher.cleanup.callback(self._keep_gazebo_files)
        super()._run()

    def _keep_gazebo_files(self) -> None:
        log = self.folder / "logs" / "gazebo.log"
        if self._gazebo.has_ended:
            self._writer.fail(f"Gazebo has gone; see {log}")
        with suppress(OSError, DomeError):  # The run's own files matter more, and come next.
            write_file(self.folder / "world.sdf", self._world)
            write_file(log, self._gazebo.log())


class GazeboRun(Run):
    """Its summary also says how the vehicles fared."""

    @cached_property
    def summary(self) -> dict[str, Any]:
        summary, world = dict(super().summary), self.world_columns()
        rows = self.telemetry_columns("x", "y")
        if not self.steps or not rows:
            return summary
        apart = np.hypot(*(rows[axis] - world[axis][rows["step"]] for axis in "xy"))
        low, median, high = np.percentile(apart, [5, 50, 95]).tolist()
        touching = world["touching"] > 0
        return summary | {
            "simulated_seconds": self.steps * self.scenario.dt,
            "collisions": int((np.diff(touching, prepend=False) & touching).sum()),
            "stand_off": {
                "wanted": self.scenario.control.stand_off,
                "least": float(world["stand_off"].min()),
                "p5": low,
                "median": median,
                "p95": high,
            },
        }
