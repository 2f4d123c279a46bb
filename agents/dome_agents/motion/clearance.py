"""How fast a robot may go towards each thing near it, along its body's axes.

Two robots each take half of the gap between them, as in "Fast, On-line Collision Avoidance for
Dynamic Vehicles Using Buffered Voronoi Cells". Each goes only so fast that it could stop within its
half, which makes the gap a barrier function, as in "Safety Barrier Certificates for
Collisions-Free Multirobot Systems". Standing still keeps to every such bound.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from dome_agents.lanes import any_lane, cos_sin, maximum, minimum, norm, rotate, where
from dome_agents.motion.barriers import Barrier
from dome_agents.motion.handling import Handling
from dome_agents.motion.safety import fence_ways
from dome_agents.motion.surroundings import Motion, Surroundings
from dome_bus.settings.field import Limits
from dome_bus.vectors import Number, Vec
from dome_bus.wire.tick import FAR_AWAY, MOST_OBSTACLES_NEAR, MOST_OTHERS

_WARNING = 0.6
"""Seconds. The target takes no half of the gap, so a robot gives way to it this much earlier."""
_BACKING_OFF = 0.2
"""Of the usual speed: the most at which a robot that cannot stop in time is told to reverse."""
_OUT_OF_REACH = 1.5
"""Of the top speed. A looser bound changes no command, so it is left out."""
_TINY = 1e-30


class _Room(NamedTuple):
    way: Vec
    length: Number
    room: Number
    """The part of that length which is this robot's to use."""


class Clearance:
    """For one command. A robot is a ball whose diameter is ``separation``."""

    def __init__(self, separation: float, handling: Handling, around: Surroundings) -> None:
        self._separation, self._handling, self._around = separation, handling, around
        self._axes = cos_sin(-around.pose.heading)
        self._unseen = handling.top_speed * max(around.pose_age, 0.0)
        """How far the robot may have gone since its pose was measured."""
        self._stopping_time = handling.hold + handling.braking_time
        self.top_speed: Number = handling.top_speed
        """It is less where a list is full, as more may be as near as its last, on any side."""
        self.robots = self._barriers(self._rooms_to_robots(), MOST_OTHERS)
        self.obstacles = self._barriers(self._rooms_to_obstacles(), MOST_OBSTACLES_NEAR)

    def _rooms_to_robots(self) -> Iterator[_Room]:
        handling, here = self._handling, self._around.pose.position
        for position, age in self._around.others:
            way = position - here
            length, driven = norm(way), handling.top_speed * min(age, handling.silent_for)
            yield _Room(way, length, (length - (self._separation + self._unseen + driven)) / 2)

    def _rooms_to_obstacles(self) -> Iterator[_Room]:
        here = self._around.pose.position
        for shape in self._around.obstacles:
            way = Vec((*shape.way_from(here), *[0.0] * (len(here) - 2)))
            length = norm(way)
            yield _Room(way, length, length - shape.radius - (self._separation / 2 + self._unseen))

    def _barriers(self, rooms: Iterable[_Room], most: int) -> list[Barrier]:
        handling, velocity, barriers = self._handling, self._around.velocity, []
        for count, (way, length, room) in enumerate(rooms, 1):
            speed = room / self._stopping_time
            if count == most:
                self.top_speed = minimum(self.top_speed, maximum(speed, 0.0))
            if not any_lane(matters := speed < _OUT_OF_REACH * handling.top_speed):
                continue
            towards, least = rotate(way / (length + _TINY), *self._axes), 0.0
            if velocity:
                coasting = handling.braking_time * velocity.dot(towards)
                speed = minimum(speed, (room - coasting) / handling.hold)
                least = -_BACKING_OFF * handling.usual_speed
            barriers.append(Barrier(towards, where(matters, maximum(speed, least), FAR_AWAY)))
        return barriers

    def of_target(self, target: Motion, distance: float) -> Barrier:
        """To keep that far from it. The speed is below 0 when the robot must get out of its way."""
        believed = self._around.believed
        way = target.position - believed.position
        length = norm(way)
        towards, room = way / (length + _TINY), length - (distance + self._unseen)
        speed = target.velocity.dot(towards) + room / (self._stopping_time + _WARNING)
        speed = maximum(speed, -self._handling.top_speed)
        return Barrier(rotate(towards, *cos_sin(-believed.heading)), speed)

    def of_fence(self, limits: Limits) -> Iterator[Barrier]:
        """Its margin has the braking in it."""
        braking_distance = limits.max_speed**2 / (2 * limits.deceleration)
        margin = max(limits.margin, limits.radius + braking_distance) + self._unseen
        for way in fence_ways(limits, self._around.pose.position):
            length = norm(way)
            speed = max((length - margin) / self._handling.hold, 0.0)
            yield Barrier(rotate(way / (length + _TINY), *self._axes), speed)
