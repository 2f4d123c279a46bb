"""What a body is, and the simulated ones: eq. 1 of the DOME paper, and its form for wheels."""

from collections.abc import Sequence
from typing import NamedTuple

from dome_agents.lanes import add_scaled, cos_sin, rotate
from dome_agents.motion.command import Command
from dome_bus.settings.briefing import Briefing
from dome_bus.settings.field import Limits
from dome_bus.vectors import Pose, Vec
from dome_bus.wire.tick import Sighted


class Status(NamedTuple):
    """What a body knows just before a command. Ages are in seconds."""

    pose: Pose | None
    armed: bool = True
    pose_age: float = 0.0
    operator_age: float = 0.0
    step_age: float = 0.0
    """Since the time of the step that made the command."""
    others: Sequence[Sighted] | None = ()
    """Where the nearest robots were. None if that is not known."""


class Body:
    """Built as ``Body(briefing, **options)``. A user's own needs only ``move``.

    The attributes tell ``Drive`` what to allow for. It learns the first two where they are None.
    """

    has_wheels: bool | None = None
    """Whether it must be turned towards where it is to go."""
    braking_time: float | None = None
    """Told to stop, it coasts for no more than its speed times this."""
    limits: Limits | None = None
    """With these, it passes the safety rules, and must give its ``status``."""
    is_real = False
    """A real body takes each command at once, and its poses come with the ticks."""

    def move(self, pose: Pose, command: Command) -> Pose:
        """Follow the command for one step, and return the new pose."""
        raise NotImplementedError

    def status(self, pose: Pose) -> Status:
        """``pose`` is where the robot believes that it is."""
        return Status(pose)

    def obey(self, pose: Pose, command: Command, state: str) -> Pose:
        """As ``move``, for a body that also wants the safety limits' reason for the command."""
        return self.move(pose, command)


class Carried(Body):
    """A real robot's, in a replay or a recording. It goes where it went, whatever it is told."""

    is_real = True

    def move(self, pose: Pose, command: Command) -> Pose:
        return pose


class Holonomic(Body):
    stackable = True
    has_wheels, braking_time = False, 0.0

    def __init__(self, briefing: Briefing) -> None:
        self._dt = briefing.dt

    def move(self, pose: Pose, command: Command) -> Pose:
        velocity = rotate(command.velocity, *cos_sin(pose.heading))
        position = add_scaled(pose.position, velocity, self._dt)
        return Pose(position, pose.heading + command.yaw_rate * self._dt)


class Unicycle(Holonomic):
    """It goes only forward or back, and keeps its height."""

    stackable = True

    def __init__(self, briefing: Briefing) -> None:
        super().__init__(briefing)
        # Under the published law it only faces the target, and so could never pass anything.
        self.has_wheels = briefing.control.senses_others

    def move(self, pose: Pose, command: Command) -> Pose:
        forward = Vec((command.velocity[0], 0.0, 0.0)[: len(command.velocity)])
        return super().move(pose, Command(forward, command.yaw_rate))


BODIES: dict[str, type[Body]] = {"holonomic": Holonomic, "unicycle": Unicycle}
