"""How one searching robot gets to its goal: as a point, or with a body as in tracking."""

import math
from dataclasses import replace

import numpy as np

from dome_agents.lanes import capped, clip, cos_sin, norm, rotate
from dome_agents.motion.bodies import Body
from dome_agents.motion.command import Command
from dome_agents.motion.drive import Drive
from dome_agents.motion.surroundings import Motion
from dome_agents.motion.wheels import turn_gain
from dome_agents.plugins import Plugins
from dome_agents.search.points import Points
from dome_agents.tracking.tracker import build_body
from dome_bus.draws import Floats
from dome_bus.draws.compiled import clamped, kernel
from dome_bus.settings.briefing import Briefing
from dome_bus.settings.tracking import SURROUND
from dome_bus.vectors import Pose, Vec
from dome_bus.wire.tick import Tick

_LOOK_AHEAD = 1.0
"""Seconds. The target to keep clear of is the one that would be nearest within this time."""
_GAIN = 2.0
"""In 1/s: the speed for each metre still to go."""


class PointLegs:
    drive = None

    def __init__(self, briefing: Briefing) -> None:
        self._points = Points(briefing, np.array([briefing.pose[:2]], float))
        self._cell = briefing.search.cell_side
        self.pose = self.next_pose = self.believed = Pose.of(briefing.pose)

    def open_step(self, tick: Tick) -> None:
        if (others := tick.others) is None:
            self._points.move(None)
        else:
            places = np.array([other.position for other in others], float).reshape(-1, 2)
            self._points.move(places, others if any(other.age for other in others) else ())
        self.pose = self.next_pose
        self.next_pose = Pose(Vec(self._points.next_positions[0].tolist()), 0.0)
        self.believed = tick.pose or self.pose

    def head_for(self, goal: Floats, stand_off: float, targets: Floats, blind_for: int) -> None:
        """``goal`` is in cells, and has one row."""
        self._points.goals = goal
        if self.believed is not self.pose:
            error = np.subtract(self.believed.position, self.pose.position) / self._cell
            self._points.goals = goal - error


class BodyLegs:
    """The robot faces its goal. ``targets`` has a row of x, y and their velocities for each."""

    def __init__(self, briefing: Briefing, body: Body) -> None:
        self._search, self._dt, self._is_real = briefing.search, briefing.dt, body.is_real
        self._yaw_rate = briefing.control.max_yaw_rate
        self.drive = Drive(briefing, body)
        self.believed = self.drive.pose

    @property
    def pose(self) -> Pose:
        return self.drive.pose

    @property
    def next_pose(self) -> Pose:
        return self.drive.next_pose

    def open_step(self, tick: Tick) -> None:
        self.drive.open_step(tick.pose, tick.others, tick.obstacles)
        self.believed = tick.pose or self.pose

    def head_for(self, goal: Floats, stand_off: float, targets: Floats, blind_for: int) -> None:
        """``blind_for`` is the steps since its sensor's last reading."""
        search = self._search
        bounds = zip(goal[0].tolist(), search.size, strict=True)
        inside = Vec(
            [min(max((cells + 0.5) * search.cell_side, 0.0), most) for cells, most in bounds]
        )
        # The command starts from the next pose.
        start = self.believed.position + (self.next_pose.position - self.pose.position)
        heading = self.believed.heading + (self.next_pose.heading - self.pose.heading)
        way = rotate(inside + search.corner - start, *cos_sin(-heading))
        length = norm(way) + 1e-30
        velocity = way * (min(_GAIN, 0.5 / self._dt) * max(length - stand_off, 0.0) / length)
        turn = clip(2 * turn_gain(self._dt) * math.atan2(way[1], way[0]), self._yaw_rate)
        wish = Command(capped(velocity, search.speed), turn)
        self.drive.follow(wish, self._nearest(targets, start) if search.avoid_targets else None)
        self.drive.close_step(blind_for)

    def _nearest(self, targets: Floats, start: Vec) -> Motion | None:
        if not len(targets):
            return None
        x, y, *velocity = targets[most_in_the_way(targets.copy(), *map(float, start))].tolist()
        lead = 0.0 if self._is_real else self._dt
        return Motion(Vec((x, y)) + Vec(velocity) * lead, Vec(velocity))


@kernel
def most_in_the_way(targets: Floats, x: float, y: float) -> int:
    """By its distance now, and the least that it will soon have."""
    best, least = 0, math.inf
    for row in range(len(targets)):
        dx, dy, vx, vy = targets[row, 0] - x, targets[row, 1] - y, targets[row, 2], targets[row, 3]
        soonest = clamped(-(dx * vx + dy * vy) / (vx * vx + vy * vy), 0.0, _LOOK_AHEAD)
        distances = math.hypot(dx, dy) + math.hypot(dx + vx * soonest, dy + vy * soonest)
        if distances < least:
            best, least = row, distances
    return best


def build_legs(briefing: Briefing, plugins: Plugins, body: Body | None) -> PointLegs | BodyLegs:
    if body is None and briefing.is_point:
        return PointLegs(briefing)
    # Under that law a speed limit holds in every direction, and wheels know that they must turn.
    speed = briefing.search.speed
    control = replace(briefing.control, max_speed=speed, law=SURROUND)
    briefing = replace(briefing, control=control, scale=min(briefing.scale, speed or math.inf))
    return BodyLegs(briefing, body or build_body(briefing, plugins))
