"""A tick: all that a robot is given at the start of a step, and its form on the wire.

Only this module knows the order of a tick's items. docs/protocol.md lists them.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from dome_bus.errors import BadMessage
from dome_bus.settings.briefing import Briefing
from dome_bus.vectors import Number, Pose, Vec
from dome_bus.wire.messages import check_numbers

POSITION = "position"
"""Where the target is, in the world's frame."""
PREDICTION = "prediction"
"""Where it will be one step on, then at the horizon: the work of a predictor elsewhere."""
OFFSET = "offset"
"""From the robot to any of many targets, along the world's axes."""


class Sighting(NamedTuple):
    """One thing that a sensor saw."""

    kind: str
    step: int
    """When it was made, which may be before the tick that brings it."""
    values: Sequence[Number]
    noise: Any = None
    """The variance on each axis. A prediction has one for each of its two positions."""
    pose: Pose | None = None
    """The robot's, when it was made."""
    seen: Any = True
    """Always true on a robot. When stacked, lanes where it is false saw nothing."""


class Truth(NamedTuple):
    """Where the target was at a step, as the robot was told. It may be late, and noisy."""

    step: int
    position: Vec


class Lie(NamedTuple):
    """What a liar adds to its shared predictions, and whether it claims to be perfect."""

    next: Vec
    ahead: Vec
    boast: Any


class Tick(NamedTuple):
    """Any of its parts may be absent."""

    step: int
    truth: Truth | None = None
    sightings: Sequence[Sighting] | None = None
    """Empty if the sensor looked and saw nothing, and None if it gave no reading."""
    nearest: Vec | None = None
    """From this robot to the nearest other one."""
    lie: Lie | None = None
    stall: float | None = None
    """Seconds to wait before sharing."""
    pose: Pose | None = None
    """A real robot's, as measured. A simulated one works out its own."""

    def to_wire(self, in_full: bool = False) -> list[Any]:
        """A reading is only its numbers, unless the sightings and the pose are wanted in full."""
        _, truth, sightings, nearest, lie, stall, pose = self
        reading = None if sightings is None else (_in_full if in_full else _numbers)(sightings)
        told = truth and [truth.step, *truth.position]
        items = [told, reading, nearest, lie and [*lie.next, *lie.ahead, int(lie.boast)], stall]
        return [*items, pose and pose.numbers] if in_full else items


def _numbers(sightings: Sequence[Sighting]) -> list[Number]:
    numbers: list[Number] = []
    for sighting in sightings:
        numbers += sighting.values
        if sighting.kind == PREDICTION:
            numbers += sighting.noise
    return numbers


def _in_full(sightings: Sequence[Sighting]) -> list[Any]:
    return [[*one[:4], one.pose and one.pose.numbers] for one in sightings]


class TickReader:
    """Checks ticks from the wire. A reading of plain numbers has this ``kind`` and ``noise``."""

    def __init__(self, briefing: Briefing, kind: str, noise: float) -> None:
        self._steps, self._width = briefing.steps, briefing.dimensions
        self._kind, self._noise = kind, noise
        self._sizes = {POSITION: self._width, OFFSET: self._width, PREDICTION: 2 * self._width}

    def read(self, step: int, items: list[Any], own_pose: Pose) -> Tick:
        if len(items) not in (5, 6) or not 0 <= step < self._steps:
            raise BadMessage("malformed")
        truth, reading, nearest, lie, stall, *pose = items
        width, sightings = self._width, None
        if truth is not None:
            check_numbers(truth, width + 1)
            truth = Truth(_checked_step(truth[0], step), Vec(truth[1:]))
        if type(reading) is list and reading and type(reading[0]) is list:
            sightings = [self._sighting(step, fields) for fields in reading]
        elif reading == []:
            sightings = []
        elif reading is not None:
            sightings = self._from_numbers(step, reading, own_pose)
        if nearest is not None:
            check_numbers(nearest, width)
            nearest = Vec(nearest)
        if lie is not None:
            check_numbers(lie, 2 * width + 1)
            lie = Lie(Vec(lie[:width]), Vec(lie[width:-1]), bool(lie[-1]))
        if stall is not None:
            check_numbers([stall])
        measured = self._pose(*pose) if pose else None
        return Tick(step, truth, sightings, nearest, lie, stall, measured)

    def _from_numbers(self, step: int, numbers: Any, pose: Pose) -> list[Sighting]:
        kind, size = self._kind, self._sizes[self._kind]
        if kind == PREDICTION:
            check_numbers(numbers, size + 2)
            return [Sighting(kind, step, numbers[:size], numbers[size:], pose)]
        if kind == POSITION:
            check_numbers(numbers, size)
            return [Sighting(kind, step, numbers, self._noise, pose)]
        check_numbers(numbers)
        if len(numbers) % size:
            raise BadMessage("malformed")
        starts = range(0, len(numbers), size)
        return [Sighting(kind, step, numbers[at : at + size], self._noise, pose) for at in starts]

    def _sighting(self, step: int, fields: Any) -> Sighting:
        match fields:
            case [str(kind), made_at, values, noise, pose] if kind in self._sizes:
                check_numbers(values, self._sizes[kind])
                check_numbers(*((noise, 2) if kind == PREDICTION else ([noise], 1)))
                return Sighting(kind, _checked_step(made_at, step), values, noise, self._pose(pose))
        raise BadMessage("malformed")

    def _pose(self, numbers: Any) -> Pose | None:
        if numbers is None:
            return None
        check_numbers(numbers, self._width + 1)
        return Pose.of(numbers)


def _checked_step(step: Any, now: int) -> int:
    if type(step) is not int or step > now:
        raise BadMessage("from the future")
    return step
