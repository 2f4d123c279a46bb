"""A robot's body in Gazebo: odometry comes in, and velocity commands go out."""

from typing import Any

from dome_adapters.gazebo.link import Link
from dome_adapters.gazebo.sdf import robot_name
from dome_agents.motion.bodies import Status, Unicycle
from dome_agents.motion.command import Command
from dome_bus.settings.briefing import Briefing
from dome_bus.settings.field import Limits
from dome_bus.vectors import Pose


class GazeboBody(Unicycle):
    limits: Limits

    def __init__(
        self,
        briefing: Briefing,
        socket: str,
        radius: float,
        acceleration: float,
        safety: dict[str, Any],
    ) -> None:
        super().__init__(briefing)
        self.limits = Limits(**safety)
        # It brakes evenly along its way, and so coasts at half its speed on average.
        self.has_wheels, self.braking_time = True, self.limits.max_speed / (2 * acceleration)
        self._name = robot_name(briefing.robot)
        self._link = Link(socket, briefing.timeouts.step)
        self._step, self._pose_age = -1, 0.0

    def status(self, pose: Pose) -> Status:
        step, odometry, armed = self._link.call("odometry", self._name)
        self._pose_age = self._pose_age + self._dt if step == self._step else 0.0
        self._step = step
        return Status(Pose.of(odometry), armed, self._pose_age)

    def move(self, pose: Pose, command: Command) -> Pose:
        """Gazebo has yet to run this step, so the pose returned is odometry carried a step on."""
        forward, lifetime = command.velocity[0], self.limits.command_expiry
        self._link.call("drive", self._name, forward, command.yaw_rate, lifetime)
        return super().move(pose, command)
