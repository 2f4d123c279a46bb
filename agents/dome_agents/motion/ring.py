"""How a robot takes its place round a target.

It keeps the stand-off, and makes for the middle between its two neighbours on that ring. So no
robot is given a place, and the others close the gap that a dead one leaves.
"""

import math

from dome_agents.lanes import any_lane, atan2, blend, clip, maximum, minimum, norm, where, wrapped
from dome_agents.motion.handling import Handling
from dome_agents.motion.spacing import (
    as_sensed,
    brisk_speed,
    gaps,
    left_of,
    linked_within,
    position_gain,
)
from dome_agents.motion.surroundings import Motion, Surroundings
from dome_bus.settings.briefing import Briefing
from dome_bus.vectors import Number, Vec
from dome_bus.wire.tick import FAR_AWAY

_WIDEST = math.tau / 3
"""Between neighbours. Two robots on opposite sides would see along one line."""
_SIDEWAYS = 0.5
"""Of a brisk speed: the most for going round the ring."""
_CRABBING = 0.25
"""Of the target's speed: the most for that on wheels."""
_VIEW_MARGIN = 0.3
"""Radians by which a robot on wheels keeps the target from the edge of its view."""
_SHADOW_MARGIN = 0.2
"""In S: how far a line of sight is kept from an obstacle."""
_SLOW = 0.3
"""In S a second: a target under this speed is about still."""


class Ring:
    def __init__(self, briefing: Briefing, handling: Handling) -> None:
        control, self._handling = briefing.control, handling
        self._dt, self._scale, self._view = briefing.dt, briefing.scale, briefing.sensor.view
        self._gain, self._sideways = position_gain(briefing), _SIDEWAYS * brisk_speed(briefing)
        self._heading_gain = min(control.heading_gain, 1 / briefing.dt) / 2
        self._radius = max(control.stand_off, control.min_separation, 1e-9 * briefing.scale)
        in_range = 2 * math.asin(min(linked_within(briefing) / (2 * self._radius), 1.0))
        self._widest = min(_WIDEST, in_range)

    def steer(self, around: Surroundings, target: Motion, heading: Number) -> tuple[Vec, Number]:
        """The level velocity in the world's frame, and a yaw rate that faces the target."""
        drift = Vec(target.velocity[:2])
        # The robots' places are those of this step, and the target's is that of the next.
        offset = Vec(around.believed.position[:2]) - target.position + drift * self._dt
        distance = norm(offset) + 1e-9 * self._scale
        outward = offset / distance
        sensed, slowness = as_sensed(outward, around), _SLOW * self._scale
        stillness = 1 / (1 + drift.dot(drift) / (slowness * slowness))

        left, right = self._gaps(around, sensed, distance)
        most = self._sideways
        if self._view < math.tau and any_lane(has_wheels := self._handling.has_wheels):
            # Wheels face where they go, so they see only from behind, and while going its way.
            following = *self._from_behind(left, right, outward, drift), _CRABBING * norm(drift)
            left, right, most = where(has_wheels, following, (left, right, most))
        to_the_middle = clip(self._gain * self._radius * (left - right) / 2, most)
        # A moving target's shadows sweep past, and a robot that ran before one would stay in it.
        to_the_light = 2 * self._sideways * stillness * self._shadows(around, sensed, distance)
        sideways = clip(to_the_middle + to_the_light, self._sideways)

        away = self._gain * (self._radius - distance)
        velocity = drift + blend(outward, away, left_of(outward), sideways)
        aim = wrapped(atan2(-outward[1], -outward[0]) - heading)
        return velocity, self._heading_gain * aim + sideways / maximum(distance, self._radius)

    def _gaps(self, around: Surroundings, outward: Vec, distance: Number) -> tuple[Number, Number]:
        """The angles about the target to the next robot anticlockwise, and clockwise."""
        angles, along = [], left_of(outward)
        for other in around.others:
            way = other.position - around.pose.position
            place = Vec((outward.dot(way) + distance, along.dot(way)))
            is_on_the_ring = abs(norm(place) - self._radius) < self._radius / 2
            angles.append(where(is_on_the_ring, atan2(place[1], place[0]), FAR_AWAY))
        return gaps(angles, self._widest)

    def _from_behind(
        self, left: Number, right: Number, outward: Vec, drift: Vec
    ) -> tuple[Number, Number]:
        """The edges of the sector from which the view holds the target stand in for neighbours."""
        edge = max(self._view / 2 - _VIEW_MARGIN, _VIEW_MARGIN / 2)
        angle = atan2(drift.dot(left_of(outward)), -drift.dot(outward))
        return minimum(left, 2 * (edge - angle)), minimum(right, 2 * (edge + angle))

    def _shadows(self, around: Surroundings, outward: Vec, distance: Number) -> Number:
        """Up to 1 for each obstacle that hides the target, or nearly does, towards its edge."""
        push: Number = 0.0
        along, (x, y, *_) = left_of(outward), around.pose.position
        for x1, y1, x2, y2, radius in around.obstacles:
            first, second = (x1 - x, y1 - y), (x2 - x, y2 - y)
            side_1, side_2 = along.dot(first), along.dot(second)
            # The point of a wall that is nearest to the line of sight.
            part = minimum(maximum(side_1 / (side_1 - side_2 + 1e-30), 0.0), 1.0)
            aside = side_1 + (side_2 - side_1) * part
            depth = -(outward.dot(first) * (1 - part) + outward.dot(second) * part)
            cover = maximum(1 - abs(aside) / (radius + _SHADOW_MARGIN * self._scale), 0.0)
            is_between = (depth > 0) & (depth + radius + _SHADOW_MARGIN * self._scale < distance)
            push = push + where(is_between, where(side_1 + side_2 > 0, -cover, cover), 0.0)
        return push
