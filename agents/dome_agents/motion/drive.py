"""The one path from a prediction to motion: control law, collision filter, safety limits, body.

Simulated robots on both engines, robots in Gazebo and real ones all take it. They differ only in
their ``Body``, which says which stages it needs.
"""

import math
from collections.abc import Sequence
from typing import Any

from dome_agents.fusion.base import Fused
from dome_agents.lanes import where
from dome_agents.motion.bodies import Body, Carried, Status
from dome_agents.motion.command import Command
from dome_agents.motion.control import ControlLaw
from dome_agents.motion.obstacles import slide
from dome_agents.motion.safety import MOVING, OTHERS_UNKNOWN, Ages, Safety
from dome_agents.motion.separation import Separation
from dome_agents.motion.wheels import steer_wheels
from dome_bus.settings.briefing import Briefing
from dome_bus.vectors import Pose, Vec


class Drive:
    def __init__(self, briefing: Briefing, body: Body) -> None:
        self._briefing, self._body = briefing, body
        self.obeys = not isinstance(body, Carried)
        """Whether its commands have any effect."""
        self._law = ControlLaw(briefing)
        self._safety = body.limits and Safety(body.limits, briefing.dimensions)
        self._separation = Separation(body.limits) if body.limits and body.is_real else None
        self._target: Vec | None = None
        self._still = self._wish = Command.still(briefing.dimensions)
        self._sight_age = math.inf
        self.pose = self.next_pose = self._believed = Pose.of(briefing.pose)

    def open_step(self, measured: Pose | None, obstacles: Sequence[Vec] = ()) -> None:
        """A simulated body takes the last step's command now, so its next pose can go out early."""
        if self._body.is_real:
            self.pose = self.next_pose = measured or Pose.of([math.nan] * len(self.pose.numbers))
        else:
            self.pose = self.next_pose
            self.next_pose = self._carry_out()
            if obstacles:
                self.next_pose = slide(self.pose, self.next_pose, obstacles, self._briefing.scale)
        self._believed = measured or self.pose

    def steer(self, target: Vec, fused: Fused, nearest: Vec | None, lanes: Any = True) -> None:
        """Towards the prediction, in the lanes that have one."""
        command = self._law.steer(self._believed, target, fused, nearest)
        self._wish, self._target = where(lanes, command, self._still), target

    def stand_still(self) -> None:
        self._wish = self._still

    def close_step(self, sight_age: Any) -> None:
        """``sight_age`` is the steps since the robot's own last reading."""
        self._sight_age = sight_age
        if self._body.is_real:
            self._carry_out()

    def hindrance(self) -> str | None:
        """What would keep the robot still if it were armed now."""
        if not self._safety:
            return None
        status = self._body.status(self.pose)
        return self._safety.hindrance(status.pose, self._ages(status))

    def _carry_out(self) -> Pose:
        body, command, state = self._body, self._wish, MOVING
        if not (body.collisions or self._safety):
            return body.move(self.pose, self._for_the_body(command))
        status = body.status(self.pose)
        command = self._kept_apart(command, status)
        if body.collisions:
            command = body.collisions.allow(command, status.others)
        if self._safety:
            ages = self._ages(status)
            command, state = self._safety.allow(command, status.pose, ages, status.armed)
        if state == MOVING and status.sighted is None:
            command, state = self._still, OTHERS_UNKNOWN
        return body.obey(status.pose or self.pose, command, state)

    def _for_the_body(self, command: Command) -> Command:
        return steer_wheels(command, self._briefing) if self._body.has_wheels else command

    def _kept_apart(self, wish: Command, status: Status) -> Command:
        """Without a pose or a finite wish, the safety limits stop the robot anyway."""
        separation, pose, others = self._separation, status.pose, status.sighted or ()
        if not (separation and pose and math.isfinite(sum(pose.numbers) + sum(wish.velocity))):
            return self._for_the_body(wish)
        known = pose, status.pose_age, others, self._target
        return separation.allow(wish, *known, self._for_the_body)

    def _ages(self, status: Status) -> Ages:
        prediction_age = self._sight_age * self._briefing.dt + status.step_age
        return Ages(status.pose_age, prediction_age, status.operator_age)
