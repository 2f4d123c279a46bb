"""What the ring round a target and the line of a search both need, to space their robots."""

import math
from collections.abc import Iterable

from dome_agents.lanes import cos_sin, minimum, rotate, where
from dome_agents.motion.surroundings import Surroundings
from dome_bus.settings.briefing import Briefing
from dome_bus.vectors import Number, Vec
from dome_bus.wire.tick import FAR_AWAY

_RADIO_SHARE = 0.85


def linked_within(briefing: Briefing) -> float:
    """The most between two neighbours, so that a swerve does not take them out of radio range."""
    return _RADIO_SHARE * (briefing.radio_range or math.inf)


def position_gain(briefing: Briefing) -> float:
    """In 1/s. Half the chase's, as the target's own velocity is added."""
    return min(briefing.control.chase_gain, 0.4 / briefing.dt) / 2


def brisk_speed(briefing: Briefing) -> float:
    """The top speed, unless that is far more than keeping up with the target needs."""
    return min(briefing.control.max_speed, 2 * briefing.scale)


def left_of(way: Vec) -> Vec:
    return Vec((-way[1], way[0]))


def as_sensed(way: Vec, around: Surroundings) -> Vec:
    """From the frame of the robot's predictions to that of its proximity sensor."""
    return rotate(way, *cos_sin(around.pose.heading - around.believed.heading))


def gaps(places: Iterable[Number], usual: float) -> tuple[Number, Number]:
    """To the nearest place above 0, and to the nearest below. With none, the ``usual`` gap."""
    left = right = FAR_AWAY
    for place in places:
        left = minimum(left, where(place > 0, place, FAR_AWAY))
        right = minimum(right, where(place > 0, FAR_AWAY, -place))
    return where(left < FAR_AWAY, left, usual), where(right < FAR_AWAY, right, usual)
