"""Keeps a real robot off the others and the target, and lets it slide along its fence.

Two robots each take half of the gap between them, as in "Fast, On-line Collision Avoidance for
Dynamic Vehicles Using Buffered Voronoi Cells". A robot's speed into its half is at most that half
over a time, which makes the gap a barrier function, as in "Safety Barrier Certificates for
Collisions-Free Multirobot Systems". The time is so long that the bound never falls faster than
the robot can brake.
"""

import math
from collections.abc import Callable, Sequence

from dome_agents.lanes import norm, rotate
from dome_agents.motion.barriers import Barrier, allowed_part, projected
from dome_agents.motion.command import Command
from dome_agents.motion.safety import fence_ways
from dome_bus.settings.field import Limits
from dome_bus.vectors import Pose, Vec
from dome_bus.wire.tick import MOST_OTHERS, Sighted

_GIVE = 0.1
"""A part of the top speed. A robot aims this far inside each bound, so that a crowd keeps room to
move, and wheels turn past the line along which they could not yet drive."""
_SWERVE = 1.0
"""How much of the speed that is lost head-on goes into passing on the right."""


class Separation:
    """The other robots are taken to have the same limits."""

    def __init__(self, limits: Limits) -> None:
        self._limits, self._give = limits, _GIVE * limits.max_speed
        braking_time = limits.max_speed / limits.deceleration
        self._time = limits.command_expiry + braking_time
        self._margin = max(limits.margin, limits.radius + limits.max_speed * braking_time / 2)
        # A robot that nobody hears of hears of nobody, or has lost its pose, and so it stops.
        self._stops_after = max(limits.operator_expiry, limits.pose_expiry)
        self._stops_after += limits.command_expiry + braking_time / 2

    def allow(
        self,
        wish: Command,
        pose: Pose,
        pose_age: float,
        others: Sequence[Sighted],
        target: Vec | None,
        for_the_body: Callable[[Command], Command],
    ) -> Command:
        """``for_the_body`` turns a velocity into a command that the body can follow."""
        limits = self._limits
        unseen = limits.max_speed * max(pose_age, 0.0)
        robots = [self._of_robot(pose, unseen, other) for other in others]
        # Robots that did not fit on the list may be as near as its last, on any side.
        is_full = len(robots) == MOST_OTHERS
        top_speed = min(limits.max_speed, max(robots[-1].speed, 0.0) if is_full else math.inf)
        if target is not None:
            room = math.dist(target, pose.position) - 2 * limits.radius - unseen
            robots.append(_barrier(pose, target - pose.position, room / self._time))
        # The fence's margin has the braking in it.
        fence = [
            _barrier(pose, way, (norm(way) - self._margin - unseen) / limits.command_expiry)
            for way in fence_ways(limits, pose.position)
        ]
        velocity = self._slid(_capped(wish.velocity, limits.max_speed), robots, fence)
        command = for_the_body(wish._replace(velocity=_capped(velocity, top_speed)))
        return self._slowed(command, robots + fence)

    def _of_robot(self, pose: Pose, unseen: float, other: Sighted) -> Barrier:
        limits, way = self._limits, other.position - pose.position
        unseen += limits.max_speed * min(other.age, self._stops_after)
        return _barrier(pose, way, (norm(way) - 2 * limits.radius - unseen) / 2 / self._time)

    def _slid(self, wish: Vec, robots: list[Barrier], fence: list[Barrier]) -> Vec:
        """Robots that meet head-on would both stop for good, so a blocked one bears right."""
        robots, fence = (
            [Barrier(towards, max(speed, 0.0) - self._give) for towards, speed in barriers]
            for barriers in (robots, fence)
        )
        straight = projected(wish, robots)
        x, y, *up = wish - straight
        blocked = max(1.0 - straight.dot(wish) / (wish.dot(wish) or 1.0), 0.0)
        aside = Vec((y, -x, *[0.0] * len(up))) * (_SWERVE * min(blocked, 1.0) * any(wish))
        return projected(wish + aside, robots + fence)

    def _slowed(self, command: Command, barriers: Sequence[Barrier]) -> Command:
        """Wheels cannot slide, and any body's velocity turns with it while the command holds."""
        limits = self._limits
        turn = max(-limits.max_yaw_rate, min(command.yaw_rate, limits.max_yaw_rate))
        turn *= limits.command_expiry / 2
        on_average = rotate(command.velocity, math.cos(turn), math.sin(turn))
        part = min(allowed_part(velocity, barriers) for velocity in (command.velocity, on_average))
        return command._replace(velocity=command.velocity * part)


def _barrier(pose: Pose, way: Vec, speed: float) -> Barrier:
    """Along the body's axes."""
    towards = way / (norm(way) or 1.0)
    return Barrier(rotate(towards, math.cos(pose.heading), -math.sin(pose.heading)), speed)


def _capped(velocity: Vec, top_speed: float) -> Vec:
    speed = norm(velocity)
    return velocity * (top_speed / speed) if speed > top_speed else velocity
