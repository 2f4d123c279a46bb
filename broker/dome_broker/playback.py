"""A recording, laid out on a run's steps."""

from typing import NamedTuple

from dome_bus.draws import Floats


class Playback(NamedTuple):
    """The tables' rows are in order of ``step``: the first one at or after their time."""

    poses: Floats
    """With the axes (step, robot, number)."""
    sightings: Floats
    """Of the target: the robot, then ``sighting_columns``. The variances may be NaN."""
    landmarks: Floats
    """The same for landmarks, and then where the landmark stands."""
