"""What an obstacle does to a simulated body: it stops it, and lets it slide."""

from collections.abc import Sequence

from dome_agents.lanes import maximum, minimum, norm, where
from dome_bus.settings.sensors import OBSTACLE_GAP
from dome_bus.shapes import Shape
from dome_bus.vectors import Number, Pose, Vec


def slide(pose: Pose, wanted: Pose, obstacles: Sequence[Shape], scale: float) -> Pose:
    """Each obstacle is convex, so it lies behind a fence through its nearest point."""
    move, fences = Vec((wanted.position - pose.position)[:2]), []
    for shape in obstacles:
        way = shape.way_from(pose.position)
        length = norm(way) + 1e-30
        fences.append((way / length, maximum(length - shape.radius - OBSTACLE_GAP * scale, 0.0)))
    is_stopped = False
    for towards, room in fences:
        over = move.dot(towards) - room
        move, is_stopped = where(over > 0, move - towards * over, move), is_stopped | (over > 0)
    # Sliding along one obstacle may lead into another.
    part: Number = 1.0
    for towards, room in fences:
        allowed = room + 1e-9 * scale
        part = minimum(part, allowed / maximum(move.dot(towards), allowed))
    x, y = Vec(pose.position[:2]) + move * part
    position = where(is_stopped, Vec((x, y, *wanted.position[2:])), wanted.position)
    return Pose(position, wanted.heading)
