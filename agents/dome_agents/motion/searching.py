"""Where a team looks for a target that it has lost.

The robots spread along a line across its course. The line moves on as the target is expected to,
bent like the front of the places that it could have reached. Later it wheels outwards in a spiral.
Robots that had the same predictions draw the same line, so they need not agree on it.
"""

import math
from typing import Any, NamedTuple

from dome_agents.lanes import (
    add_scaled,
    atan2,
    blend,
    clip,
    cos_sin,
    exp,
    maximum,
    minimum,
    norm,
    sqrt,
    where,
)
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
from dome_bus.vectors import Number, Pose, Vec
from dome_bus.wire.tick import FAR_AWAY

_RECENT, _USUAL = 2.0, 30.0
"""Seconds over which the target's velocity is averaged, and its habits."""
_STRAIGHT_ON = 10.0
"""Seconds for which the line goes on, once the target's course must have changed."""
_FIRST_LOOK = 3.0
"""Seconds for which a robot that starts blind looks round from where it is."""
_FRONT = 2.0
"""The line's middle is for a target that keeps its course this many times as long as usual."""
_LONGEST_COURSE = 30.0
"""Seconds for which the steadiest target is taken to keep its course."""
_CRUISE = 0.4
"""Of a brisk speed. The outer end of a line that wheels goes twice as fast."""
_WIDEST = 6
"""Robots. A longer line takes so long to form that the spiral must not count on it."""
_SIDEWAYS = 0.8
"""Of a brisk speed: the most for moving along the line."""


class Line(NamedTuple):
    centre: Vec
    course: Number
    speed: Number = 0.0
    turn_rate: Number = 0.0
    travelled: Number = 0.0
    lost_for: Number = 0.0


class Habits(NamedTuple):
    recent_velocity: Vec
    recent_speed: Number
    velocity_square: Number
    speed_square: Number
    """The usual squares of those two. The more the target turns, the further apart they are."""


class Search:
    def __init__(self, briefing: Briefing) -> None:
        self._dt, self._brisk = briefing.dt, brisk_speed(briefing)
        self._gain, sensor = position_gain(briefing), briefing.sensor
        self._spacing = min(linked_within(briefing), 1.5 * sensor.reach(briefing.scale))
        self._width = self._spacing * min(briefing.robots, _WIDEST)
        # The target stays in view for half a second, which is a few scans.
        self._yaw_rate = 2 * sensor.view * (sensor.view < math.tau)
        # A robot that has never seen the target has no course to follow.
        self.line = Line(*Pose.of(briefing.pose), lost_for=_STRAIGHT_ON - _FIRST_LOOK)
        self._habits = Habits(Vec((0.0, 0.0)), 0.0, 0.0, 0.0)

    def follow(self, target: Motion, is_seen: Any) -> None:
        """Called in every step. Where the team sees the target, the line is put across it."""
        level, old = Vec(target.velocity[:2]), self._habits
        quickly, slowly = (min(self._dt / memory, 1.0) for memory in (_RECENT, _USUAL))
        velocity = add_scaled(old.recent_velocity, level - old.recent_velocity, quickly)
        speed = old.recent_speed + quickly * (norm(level) - old.recent_speed)
        habits = Habits(
            velocity,
            speed,
            old.velocity_square + slowly * (velocity.dot(velocity) - old.velocity_square),
            old.speed_square + slowly * (speed * speed - old.speed_square),
        )
        across_it = Line(target.position, atan2(level[1], level[0]), norm(level))
        self.line = where(is_seen, across_it, self._moved_on())
        self._habits = where(is_seen, habits, self._habits)

    def _moved_on(self) -> Line:
        line, keeps_course, dt = self.line, self._keeps_course(), self._dt
        wheeling_for = line.lost_for - (keeps_course + _STRAIGHT_ON)
        cruise = _CRUISE * self._brisk
        # Each turn of the spiral lies one width of the line further out.
        swept = maximum(wheeling_for, 0.0) * (cruise * self._width / math.pi)
        radius = sqrt(self._width * self._width / 4 + swept)
        expected = line.speed * exp(-dt / (keeps_course + dt))
        speed, turn_rate = where(wheeling_for > 0, (cruise, cruise / radius), (expected, 0.0))
        x, y = add_scaled(Vec(line.centre[:2]), Vec(cos_sin(line.course)), speed * dt)
        return Line(
            Vec((x, y, *line.centre[2:])),
            line.course + turn_rate * dt,
            speed,
            turn_rate,
            line.travelled + speed * dt,
            line.lost_for + dt,
        )

    def _keeps_course(self) -> Number:
        """Seconds. If a course lasts t, the steadiness is t / (t + the time of averaging)."""
        steadiness = self._habits.velocity_square / (self._habits.speed_square + 1e-300)
        on_average = _RECENT * steadiness / maximum(1 - steadiness, 1e-9)
        return minimum(_FRONT * on_average, _LONGEST_COURSE)

    def steer(self, around: Surroundings) -> tuple[Vec, Number]:
        """The level velocity in the world's frame, and a yaw rate that looks all round."""
        line, spacing = self.line, self._spacing
        ahead = Vec(cos_sin(line.course))
        across, sensed = left_of(ahead), as_sensed(ahead, around)
        places = []
        for other in around.others:
            way = Vec((other.position - around.pose.position)[:2])
            apart, is_left = norm(way), left_of(sensed).dot(way) > 0
            is_beside = (abs(sensed.dot(way)) < spacing) & (apart < 2 * spacing)
            places.append(where(is_beside, where(is_left, apart, -apart), FAR_AWAY))
        left, right = gaps(places, spacing)

        offset = around.believed.position - line.centre
        out = across.dot(offset)
        held_back = out * out / (2 * maximum(line.travelled, self._width / 3))
        too_far = ahead.dot(offset) + held_back
        forward = line.speed - line.turn_rate * out - self._gain / 2 * too_far
        sideways = clip(0.75 * self._gain * (left - right), _SIDEWAYS * self._brisk)
        return blend(ahead, forward, across, sideways), self._yaw_rate
