"""A tick: all that a robot is given at the start of a step, and its form on the wire.

Only this module knows the order of a tick's items. docs/protocol.md lists them.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from dome_bus.errors import BadMessage
from dome_bus.settings.briefing import Briefing
from dome_bus.settings.sensors import POSITION, RANGE_BEARING, SENSOR_KINDS
from dome_bus.shapes import Shape
from dome_bus.vectors import Number, Pose, Vec
from dome_bus.wire.messages import check_numbers
from dome_bus.wire.sighting import (
    FROM_THE_ROBOT,
    OFFSET,
    PREDICTION,
    Landmark,
    Sighting,
    size_of,
    with_usual_noise,
)

MOST_OTHERS, MOST_OBSTACLES_NEAR = 12, 6
FAR_AWAY = 1e20
"""Where a stack puts what is missing in some of its lanes."""


class Truth(NamedTuple):
    """Where the target was at a step, as the robot was told. It may be late, and noisy."""

    step: int
    position: Vec


class Lie(NamedTuple):
    """What a liar adds to its shared predictions, and whether it claims to be perfect."""

    next: Vec
    ahead: Vec
    boast: Any
    relays: Any = True
    """Whether it also adds ``next`` to the others' sightings that it passes on."""
    invents: bool = False
    """In a search: whether it makes up targets, in place of shifting real ones."""


class Sighted(NamedTuple):
    """Where another robot was, so many seconds ago."""

    position: Vec
    age: float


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
    """As the robot measures it. A simulated one works out its own, and has this if it is wrong."""
    obstacles: Sequence[Shape] = ()
    """Those near it, nearest first."""
    landmarks: Sequence[Landmark] = ()
    others: Sequence[Sighted] | None = None
    """The robots that may be nearest, in that order."""

    def to_wire(self, in_full: bool = False) -> list[Any]:
        """A reading is only its numbers, unless the sightings and the pose are wanted in full."""
        _, truth, sightings, nearest, lie, stall, pose, obstacles, landmarks, others = self
        reading = None if sightings is None else (_in_full if in_full else _numbers)(sightings)
        told = truth and [truth.step, *truth.position]
        lying = lie and [*lie.next, *lie.ahead, int(lie.boast), *_more_flags(lie)]
        items: list[Any] = [told, reading, nearest, lying, stall]
        if not (in_full or pose or obstacles or landmarks or others is not None):
            return items
        marks = [[*_in_full([sighting]), position] for sighting, position in landmarks]
        items += pose and pose.numbers, obstacles, marks
        if others is not None:
            return [*items, [[*position, age] for position, age in others]]
        return items if marks else items[:7] if obstacles else items[:6]


def _more_flags(lie: Lie) -> list[int]:
    """Those that have their usual value are left out."""
    return [int(lie.relays), 1] if lie.invents else [] if lie.relays else [0]


def _numbers(sightings: Sequence[Sighting]) -> list[Number]:
    numbers: list[Number] = []
    for sighting in sightings:
        numbers += sighting.values
        if sighting.kind == PREDICTION:
            numbers += sighting.noise
    return numbers


def _in_full(sightings: Sequence[Sighting]) -> list[Any]:
    return [
        [*one[:4], one.pose and one.pose.numbers, *[one.robot] * (one.robot is not None)]
        for one in sightings
    ]


class TickReader:
    """Checks ticks from the wire. A reading of plain numbers has this ``kind`` and ``noise``."""

    def __init__(self, briefing: Briefing, kind: str, noise: float) -> None:
        self._steps, self._width, self._robots = (
            briefing.steps,
            briefing.dimensions,
            briefing.robots,
        )
        self._kind, self._noise, self._sensor = kind, noise, briefing.sensor
        kinds = *SENSOR_KINDS, OFFSET, PREDICTION
        self._sizes = {kind: size_of(kind, self._width) for kind in kinds}

    def read(self, step: int, items: list[Any], own_pose: Pose) -> Tick:
        if not 5 <= len(items) <= 9 or not 0 <= step < self._steps:
            raise BadMessage("malformed")
        truth, reading, nearest, lie, stall, *more = items
        width, sightings = self._width, None
        if truth is not None:
            check_numbers(truth, width + 1)
            truth = Truth(_checked_step(truth[0], step, int), Vec(truth[1:]))
        if type(reading) is list and reading and type(reading[0]) is list:
            sightings = [self._sighting(step, fields) for fields in reading]
        elif reading == []:
            sightings = []
        elif reading is not None:
            sightings = self._from_numbers(step, reading, own_pose)
        if nearest is not None:
            check_numbers(nearest, width)
            nearest = Vec(nearest)
        if stall is not None:
            check_numbers([stall])
        lie = None if lie is None else self._lie(lie)
        if not more:
            return Tick(step, truth, sightings, nearest, lie, stall)
        rest = self._pose(more[0]), _shapes(*more[1:2]), self._landmarks(step, *more[2:3])
        return Tick(step, truth, sightings, nearest, lie, stall, *rest, self._others(*more[3:]))

    def _others(self, rows: Any = None) -> Sequence[Sighted] | None:
        if rows is None:
            return None
        if not isinstance(rows, list | tuple) or len(rows) > MOST_OTHERS:
            raise BadMessage("malformed")
        for row in rows:
            check_numbers(row, self._width + 1)
        return tuple(Sighted(Vec(row[:-1]), max(row[-1], 0.0)) for row in rows)

    def _landmarks(self, step: int, pairs: Any = ()) -> Sequence[Landmark]:
        if not isinstance(pairs, list | tuple):
            raise BadMessage("malformed")
        landmarks = []
        for pair in pairs:
            match pair:
                case [[str(kind), *_] as fields, position] if kind in SENSOR_KINDS:
                    check_numbers(position, self._width)
                    landmarks.append(Landmark(self._sighting(step, fields), Vec(position)))
                case _:
                    raise BadMessage("malformed")
        return tuple(landmarks)

    def _lie(self, numbers: Any) -> Lie:
        check_numbers(numbers)
        width = self._width
        if len(numbers) - 2 * width not in (1, 2, 3):
            raise BadMessage("malformed")
        flags = numbers[2 * width :]
        return Lie(Vec(numbers[:width]), Vec(numbers[width : 2 * width]), *map(bool, flags))

    def _from_numbers(self, step: int, numbers: Any, pose: Pose) -> list[Sighting]:
        kind, size = self._kind, self._sizes[self._kind]
        if kind == PREDICTION:
            check_numbers(numbers, size + 2)
            return [Sighting(kind, step, numbers[:size], _variances(numbers[size:], 2), pose)]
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
            case [str(kind), made_at, values, noise, pose, *whose] if kind in self._sizes:
                check_numbers(values, self._sizes[kind])
                pose, made_at = self._pose(pose), _checked_step(made_at, step, int, float)
                if noise is None and kind in SENSOR_KINDS:
                    unstated = Sighting(kind, made_at, values, None, pose)
                    noise = with_usual_noise(unstated, self._sensor).noise
                _variances(*((noise, 2) if kind in (PREDICTION, RANGE_BEARING) else ([noise], 1)))
                is_known = all(type(robot) is int and 0 <= robot < self._robots for robot in whose)
                if is_known and len(whose) < 2 and (pose or kind not in FROM_THE_ROBOT):
                    return Sighting(kind, made_at, values, noise, pose, True, *whose)
        raise BadMessage("malformed")

    def _pose(self, numbers: Any) -> Pose | None:
        if numbers is None:
            return None
        check_numbers(numbers, self._width + 1)
        return Pose.of(numbers)


def _variances(numbers: Any, count: int) -> Any:
    check_numbers(numbers, count)
    if min(numbers) < 0:
        raise BadMessage("malformed")
    return numbers


def _shapes(rows: Any = ()) -> Sequence[Shape]:
    if not isinstance(rows, list | tuple) or len(rows) > MOST_OBSTACLES_NEAR:
        raise BadMessage("malformed")
    for row in rows:
        check_numbers(row, len(Shape._fields))
    return tuple(map(Shape._make, rows))


def _checked_step(step: Any, now: int, *kinds: type) -> Any:
    if type(step) not in kinds or not -(1 << 32) < step <= now:
        raise BadMessage("from the future")
    return step
