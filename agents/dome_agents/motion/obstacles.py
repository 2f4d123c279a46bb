"""What an obstacle does to a simulated body: it stops it, and lets it slide."""

from collections.abc import Sequence

from dome_agents.lanes import maximum, minimum, norm, where
from dome_bus.settings.sensors import OBSTACLE_GAP
from dome_bus.vectors import Number, Pose, Vec


def slide(pose: Pose, wanted: Pose, ways: Sequence[Vec], scale: float) -> Pose:
    """``ways`` lead to the nearest point of each obstacle, which is convex, so lies behind it."""
    move = Vec((wanted.position - pose.position)[:2])
    fences = [(way / norm(way), maximum(norm(way) - OBSTACLE_GAP * scale, 0.0)) for way in ways]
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
