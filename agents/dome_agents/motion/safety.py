"""What stands between the control law and real motors. It does no I/O and reads no clock."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dome_agents.motion.command import Command
from dome_bus.errors import BadInput
from dome_bus.settings.field import Limits
from dome_bus.vectors import Pose, Vec

MOVING, AT_THE_FENCE, DISARMED = "moving", "at the fence", "disarmed"
OTHERS_UNKNOWN = "others unknown"
_PATH_POINTS = 8


class Ages(NamedTuple):
    """Seconds since each was last known, or infinity."""

    pose: float
    prediction: float
    operator: float


class Safety:
    def __init__(self, limits: Limits, dimensions: int) -> None:
        check_limits(limits)
        if dimensions == 3 and not limits.heights:
            raise BadInput("safety.heights must give the floor and the ceiling of a run in 3-D")
        self.limits = limits
        self.still = Command.still(dimensions)

    def allow(
        self, wish: Command, pose: Pose | None, ages: Ages, armed: bool
    ) -> tuple[Command, str]:
        """The command that may go to the motors for ``command_expiry`` seconds, and why."""
        limits = self.limits
        if not armed:
            return self.still, DISARMED
        if reason := self.hindrance(pose, ages):
            return self.still, reason
        if pose is None or not math.isfinite(sum(wish.velocity) + wish.yaw_rate):
            return self.still, "no command"
        speed = math.hypot(*wish.velocity)
        velocity = wish.velocity * (limits.max_speed / max(speed, limits.max_speed))
        yaw_rate = max(-limits.max_yaw_rate, min(wish.yaw_rate, limits.max_yaw_rate))
        if self._nears_the_fence(Command(velocity, yaw_rate), pose, ages.pose):
            # It may still turn, or a wheeled robot could never leave again.
            return Command(self.still.velocity, yaw_rate), AT_THE_FENCE
        return Command(velocity, yaw_rate), MOVING

    def hindrance(self, pose: Pose | None, ages: Ages) -> str | None:
        """Why the robot must stand still, even if it is armed. NaN fails each test."""
        limits = self.limits
        if not ages.operator <= limits.operator_expiry:
            return "no operator"
        if pose is None or not ages.pose <= limits.pose_expiry or not math.isfinite(pose.heading):
            return "stale pose"
        if not self.clearance(pose.position) >= 0:
            return "outside the fence"
        if not ages.prediction <= limits.prediction_expiry:
            return "stale prediction"
        return None

    def clearance(self, position: Sequence[float]) -> float:
        """The distance to the fence: negative outside."""
        if not math.isfinite(sum(position)):
            return -math.inf
        (x, y, *height), corners, inside = position, self.limits.fence, False
        for (ax, ay), (bx, by) in zip(corners, (*corners[1:], corners[0]), strict=True):
            if (ay > y) != (by > y) and x < ax + (y - ay) * (bx - ax) / (by - ay):
                inside = not inside
        nearest = min(math.hypot(*way) for way in fence_ways(self.limits, (x, y)))
        clearance = nearest if inside else -nearest
        if height:
            floor, ceiling = self.limits.heights
            return min(clearance, height[0] - floor, ceiling - height[0])
        return clearance

    def _nears_the_fence(self, command: Command, pose: Pose, pose_age: float) -> bool:
        """Follows the command's arc to its expiry. Within the margin, only a way out is allowed."""
        limits = self.limits
        now = self.clearance(pose.position)
        # The robot may have gone on since its pose was measured.
        margin = limits.margin + limits.max_speed * max(pose_age, 0.0)
        if now - math.hypot(*command.velocity) * limits.command_expiry >= margin:
            return False
        (forward, left, *up), position = command.velocity, pose.position
        tick = limits.command_expiry / _PATH_POINTS
        for point in range(_PATH_POINTS):
            heading = pose.heading + command.yaw_rate * tick * (point + 0.5)
            cos, sin = math.cos(heading), math.sin(heading)
            position += Vec((forward * cos - left * sin, forward * sin + left * cos, *up)) * tick
            if self.clearance(position) < min(margin, now) - 1e-9:
                return True
        return False


def fence_ways(limits: Limits, position: Sequence[float]) -> Iterator[Vec]:
    """To the nearest point of each side, and in 3-D to the floor and the ceiling."""
    (x, y, *height), corners = position, limits.fence
    for (ax, ay), (bx, by) in zip(corners, (*corners[1:], corners[0]), strict=True):
        dx, dy = bx - ax, by - ay
        along = max(0.0, min(((x - ax) * dx + (y - ay) * dy) / (dx * dx + dy * dy or 1), 1.0))
        yield Vec((ax + along * dx - x, ay + along * dy - y, *[0.0] * len(height)))
    for level in limits.heights if height else ():
        yield Vec((0.0, 0.0, level - height[0]))


def check_limits(limits: Limits) -> None:
    corners = limits.fence
    if len(set(map(tuple, corners))) < 3 or any(len(corner) != 2 for corner in corners):
        raise BadInput("safety.fence must list three or more corners, as [[x, y], ...]")
    edges = list(zip(corners, (*corners[1:], corners[0]), strict=True))
    if any(_parts(a, b) and _parts(b, a) for a in edges for b in edges):
        raise BadInput("safety.fence crosses itself; list its corners in order around the area")
    if limits.heights and (len(limits.heights) != 2 or limits.heights[0] >= limits.heights[1]):
        raise BadInput("safety.heights must be [floor, ceiling]")


def _parts(edge: Sequence[Sequence[float]], ends: Sequence[Sequence[float]]) -> bool:
    """Whether the two ends lie on opposite sides of the edge's line."""
    (ax, ay), (bx, by) = edge
    first, second = ((bx - ax) * (y - ay) - (by - ay) * (x - ax) for x, y in ends)
    return first * second < 0


class Arming:
    """A robot arms only on an order that is given while it listens.

    So one that starts, or returns from a long silence, stays still in an armed swarm.
    """

    def __init__(self, disarm_after: float) -> None:
        self._disarm_after = disarm_after
        self._order: int | None = None
        self._armed = False
        self.contact = -math.inf
        """When the operator was last known to be there."""

    def hear(self, order: int | None, contact: float, now: float) -> None:
        """``order`` names the swarm's newest ``dome arm``, and is None after ``dome stop``."""
        listening = now - self.contact <= self._disarm_after
        self._armed = listening and order is not None and (self._armed or order != self._order)
        self._order, self.contact = order, max(contact, self.contact)

    def is_armed(self, now: float) -> bool:
        return self._armed and now - self.contact <= self._disarm_after
