"""The one path from a prediction to motion: control law, collision filter, safety limits, body.

Simulated robots on both engines, robots in Gazebo and real ones all take it. They differ only in
their ``Body``.
"""

import math
from collections.abc import Sequence
from typing import Any

from dome_agents.fusion.base import Fused
from dome_agents.lanes import any_lane, maximum, where
from dome_agents.motion.bodies import Body, Carried, Status
from dome_agents.motion.chase import Chase
from dome_agents.motion.collisions import CollisionFilter
from dome_agents.motion.command import Command
from dome_agents.motion.handling import Handling, Odometer
from dome_agents.motion.obstacles import slide
from dome_agents.motion.safety import MOVING, OTHERS_UNKNOWN, Ages, Safety
from dome_agents.motion.surround import Surround
from dome_agents.motion.surroundings import Motion, Surroundings
from dome_agents.motion.wheels import steer_wheels
from dome_bus.settings.briefing import Briefing
from dome_bus.settings.tracking import SURROUND
from dome_bus.shapes import Shape
from dome_bus.vectors import Pose, Vec
from dome_bus.wire.tick import FAR_AWAY, Sighted


class Drive:
    def __init__(self, briefing: Briefing, body: Body) -> None:
        self._briefing, self._body = briefing, body
        self.obeys = not isinstance(body, Carried)
        """Whether its commands have any effect."""
        control, limits = briefing.control, body.limits
        self._handling = handling = Handling.of(body, briefing)
        self._odometer = Odometer(body, handling, briefing.dt)
        self._chase = Chase(briefing)
        self._surround = Surround(briefing, handling) if control.law == SURROUND else None
        self._safety = limits and Safety(limits, briefing.dimensions)
        self._filter = None
        if control.min_separation or limits:
            self._filter = CollisionFilter(briefing, handling, limits)
        self._still = self._wish = Command.still(briefing.dimensions)
        self._nowhere = Motion(Vec([FAR_AWAY] * briefing.dimensions), self._still.velocity)
        self._target = self._nowhere
        self._sight_age = math.inf
        self._others: Sequence[Sighted] | None = None
        self._obstacles: Sequence[Shape] = ()
        self.pose = self.next_pose = self._believed = Pose.of(briefing.pose)

    def open_step(
        self,
        measured: Pose | None,
        others: Sequence[Sighted] | None = None,
        obstacles: Sequence[Shape] = (),
    ) -> None:
        """A simulated body takes the last step's command now, so its next pose can go out early."""
        self._others, self._obstacles = others, obstacles
        if self._body.is_real:
            self.pose = self.next_pose = measured or Pose.of([math.nan] * len(self.pose.numbers))
            self._believed = self.pose
            return
        self.pose = self.next_pose
        self._believed = measured or self.pose
        self.next_pose = self._carry_out()
        if obstacles and not self._safety:
            self.next_pose = slide(self.pose, self.next_pose, obstacles, self._briefing.scale)

    def steer(
        self, target: Vec, fused: Fused, nearest: Vec | None, lanes: Any = True, news_age: Any = 0
    ) -> None:
        """By the prediction, in the lanes that have one. ``target`` is where that is now.

        ``news_age`` is the steps since the team's newest sighting behind it.
        """
        if self._filter or self._surround:
            self._target = where(lanes, self._motion_of(target, fused), self._nowhere)
        if self._surround:
            self._wish = self._by_surrounding(self._surround, lanes, news_age)
        else:
            command = self._chase.steer(self._believed, target, fused, nearest)
            self._wish = where(lanes, command, self._still)

    def steer_blind(self) -> None:
        """Without a prediction."""
        self._target, law = self._nowhere, self._surround
        self._wish = self._by_surrounding(law, False, 0) if law else self._still

    def follow(self, wish: Command, target: Motion | None) -> None:
        """For a mission with a law of its own. The robot keeps clear of the ``target``."""
        self._wish, self._target = wish, target or self._nowhere

    def close_step(self, sight_age: Any) -> None:
        """``sight_age`` is the steps since the robot's own last reading."""
        self._sight_age = sight_age
        if self._body.is_real:
            self._carry_out()

    def hindrance(self) -> str | None:
        """What would keep the robot still if it were armed now."""
        if not self._safety:
            return None
        status = self._status()
        return self._safety.hindrance(status.pose, self._ages(status))

    def _motion_of(self, target: Vec, fused: Fused) -> Motion:
        horizon = self._briefing.horizon
        start, steps = (fused.next, horizon - 1) if horizon > 1 else (target, 1)
        return Motion(fused.next, (fused.ahead - start) / (steps * self._briefing.dt))

    def _by_surrounding(self, law: Surround, lanes: Any, news_age: Any) -> Command:
        others = self._status().others if self._body.is_real else self._others
        around = Surroundings(self.pose, self._believed, others or (), self._obstacles)
        turned = self.next_pose.heading - self.pose.heading
        return law.steer(around, self._target, lanes, news_age * self._briefing.dt, turned)

    def _status(self) -> Status:
        """Only a real body has its own news of the others. The rest go by their ticks."""
        status = self._body.status(self.pose) if self._safety else Status(self.pose)
        return status if self._body.is_real else status._replace(others=self._others)

    def _carry_out(self) -> Pose:
        if not self._filter:
            return self._body.move(self.pose, self._for_the_body(self._wish))
        status = self._status()
        command, state = self._kept_clear(self._filter, status), MOVING
        if self._safety:
            ages = self._ages(status)
            command, state = self._safety.allow(command, status.pose, ages, status.armed)
        if state == MOVING and status.others is None:
            command, state = self._still, OTHERS_UNKNOWN
        self._odometer.note(command)
        if self._safety:
            return self._body.obey(status.pose or self.pose, command, state)
        return self._body.move(self.pose, command)

    def _kept_clear(self, collisions: CollisionFilter, status: Status) -> Command:
        pose, wish = status.pose, self._wish
        # Without a pose or a finite wish, the safety limits stop the robot anyway.
        if not pose or (self._safety and not math.isfinite(sum((*pose.numbers, *wish.velocity)))):
            return wish
        believed = pose if self._body.is_real else self._believed
        near = status.others or (), self._obstacles
        around = Surroundings(pose, believed, *near, status.pose_age, self._odometer.read(pose))
        return collisions.allow(wish, around, self._target, self._for_the_body)

    def _for_the_body(self, command: Command) -> Command:
        if self._filter and not self._safety:
            # The filter may have turned the velocity. Slowing it down keeps it safe.
            most = fastest = self._briefing.control.max_speed + 1e-300
            for speed in command.velocity:
                fastest = maximum(fastest, abs(speed))
            command = Command(command.velocity * (most / fastest), command.yaw_rate)
        if not any_lane(has_wheels := self._handling.has_wheels):
            return command
        steered: Command = where(has_wheels, steer_wheels(command, self._briefing), command)
        return steered

    def _ages(self, status: Status) -> Ages:
        prediction_age = self._sight_age * self._briefing.dt + status.step_age
        return Ages(status.pose_age, prediction_age, status.operator_age)
