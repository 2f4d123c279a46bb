"""Turns a robot's readings into scans, in the layout that they are shared in."""

import math
from collections.abc import Sequence

import numpy as np

from dome_agents.lanes import cos_sin, rotate
from dome_agents.sensing.geometry import located
from dome_bus.draws import Floats
from dome_bus.draws.compiled import Ints, inlined, kernel
from dome_bus.settings.briefing import Briefing
from dome_bus.settings.sensors import BEARING, POSITION, RANGE_BEARING
from dome_bus.shapes import Shape
from dome_bus.vectors import Pose, Vec
from dome_bus.wire import news
from dome_bus.wire.news import (
    FOUND,
    MOST_DETECTIONS,
    ORIGIN,
    RANGE,
    SCAN_HEAD,
    X,
    Y,
    as_sent,
    scan_at,
)
from dome_bus.wire.sighting import OFFSET, Sighting
from dome_bus.wire.tick import MOST_OBSTACLES_NEAR, Tick

_FEWEST_FALSE = 0.02
"""In a scan. Even a faultless sensor's detection may lie far from its track."""
_USUALLY_IN_VIEW = 3
"""Targets. It turns the share of wild sightings into their number."""
_FINEST = 1e-3
"""Of the range: the least noise that is assumed."""


class Scanner:
    def __init__(self, briefing: Briefing) -> None:
        search, sensor = briefing.search, briefing.sensor
        self._robot, self._corner = briefing.robot, Vec(search.corner)
        self._range = reach = sensor.range or search.radius
        self._head = head = np.zeros(SCAN_HEAD)
        detection, false = 1.0 - search.miss, search.false_detections
        if sensor.range:
            detection = sensor.detection * (1.0 - sensor.outliers)
            false = sensor.false_sightings + sensor.outliers * _USUALLY_IN_VIEW
        head[[news.RANGE, news.VIEW, news.DETECTION]] = reach, sensor.view, detection
        head[news.CLUTTER] = max(false, _FEWEST_FALSE) / (sensor.view / 2 * reach * reach)
        self._finest = _FINEST * reach
        self._disc_noise = np.full((1, 2), max(search.noise, self._finest))
        self._no_shapes = np.empty(0)

    def of_team(self, step: int, positions: Floats, detections: Floats, stops: Ints) -> Floats:
        """Every robot's scan, from the paper's sensor. Robot k's offsets end at ``stops[k]``."""
        self._head[news.STEP] = step
        scans = np.empty(len(stops) * SCAN_HEAD + stops[-1] * news.DETECTION_SIZE)
        noise, shapes = self._disc_noise, self._no_shapes
        return scans[: _write(self._head, 0, positions, detections, noise, stops, shapes, scans)]

    def of_tick(self, tick: Tick, true: Pose, believed: Pose) -> Floats:
        """Obstacles are measured from the ``true`` pose, and placed by the ``believed`` one."""
        head, sightings = self._head.copy(), tick.sightings or ()
        pose = (sightings[0].pose if sightings else None) or believed
        head[news.STEP], head[news.HEADING] = tick.step, math.remainder(pose.heading, math.tau)
        head[news.LAG] = tick.step - sightings[0].step if sightings else 0.0
        head[news.DETECTION] *= tick.sightings is not None
        rows = [row for sighting in sightings if (row := self._detection(sighting, pose))]
        found = np.array(rows, float).reshape(-1, 4)
        shapes = _shapes_from(true, believed.heading - true.heading, tick.obstacles)
        if len(tick.obstacles) == MOST_OBSTACLES_NEAR:
            # There may be more beyond the last.
            clear = max(tick.obstacles[-1].gap_from(true.position), self._finest)
            head[news.RANGE] = min(self._range, clear)
        place, stops = np.array([pose.position - self._corner]), np.array([len(found)])
        scan = np.empty(SCAN_HEAD + found.size + len(shapes))
        offsets, noise = found[:, :2].copy(), found[:, 2:].copy()
        return scan[: _write(head, self._robot, place, offsets, noise, stops, shapes, scan)]

    def _detection(self, sighting: Sighting, pose: Pose) -> tuple[float, ...] | None:
        if sighting.kind == OFFSET:
            return *sighting.values, *self._disc_noise[0].tolist()
        if sighting.kind not in (POSITION, RANGE_BEARING, BEARING):
            return None
        base, offset, along, angle = located(sighting, 4 / 3 * self._range)
        across = along if sighting.kind == POSITION else angle * offset.dot(offset)
        along, across = (max(math.sqrt(one), self._finest) for one in (along, across))
        return *(base - pose.position + offset), along * (sighting.kind != BEARING), across


def detections_of(scans: Floats, count: int) -> tuple[Ints, Floats]:
    """For telemetry: how many numbers each scan has, and all their x and y in a row."""
    lengths, numbers = np.empty(count, np.int64), np.empty(len(scans))
    return lengths, numbers[: _list_detections(scans, lengths, numbers)]


@kernel
def _list_detections(scans: Floats, lengths: Ints, numbers: Floats) -> int:
    start = count = 0
    for k in range(len(lengths)):
        scan = scan_at(scans, start)
        start, lengths[k] = start + len(scan), 2 * int(scan[FOUND])
        for place in range(SCAN_HEAD, SCAN_HEAD + 2 * lengths[k], news.DETECTION_SIZE):
            numbers[count], numbers[count + 1], count = scan[place], scan[place + 1], count + 2
    return count


def _shapes_from(pose: Pose, turn: float, obstacles: Sequence[Shape]) -> Floats:
    axes = cos_sin(turn)
    numbers: list[float] = []
    for x1, y1, x2, y2, radius in obstacles:
        for end in (x1, y1), (x2, y2):
            numbers += rotate(Vec(end) - pose.position, *axes)
        numbers.append(radius)
    return np.array(numbers, float)


@inlined
def _reach_that_fits(detections: Floats) -> float:
    """The distance within which there are no more detections than a scan holds."""
    if len(detections) <= MOST_DETECTIONS:
        return math.inf
    reach = 0.0
    for one in detections:
        square, nearer = one[0] ** 2 + one[1] ** 2, 0
        for other in detections:
            nearer += other[0] ** 2 + other[1] ** 2 < square
        if nearer <= MOST_DETECTIONS:
            reach = max(reach, math.sqrt(square))
    return reach


@kernel
def _write(
    head: Floats,
    first_robot: int,
    positions: Floats,
    detections: Floats,
    noise: Floats,
    stops: Ints,
    shapes: Floats,
    scans: Floats,
) -> int:
    """``noise`` has a row for each detection, or one for all. Returns the length written."""
    length = 0
    for k in range(len(stops)):
        scan, first = scans[length:], stops[k - 1] if k else 0
        for index in range(SCAN_HEAD):
            scan[index] = head[index]
        reach, size = _reach_that_fits(detections[first : stops[k]]), SCAN_HEAD
        scan[ORIGIN], scan[X], scan[Y] = first_robot + k, positions[k, 0], positions[k, 1]
        scan[RANGE] = min(head[RANGE], max(reach, _FINEST * head[RANGE]))
        for index in range(first, stops[k]):
            x, y, row = detections[index, 0], detections[index, 1], index % len(noise)
            if math.sqrt(x**2 + y**2) < reach:
                scan[size], scan[size + 1] = x, y
                scan[size + 2], scan[size + 3] = noise[row, 0], noise[row, 1]
                scan[FOUND], size = scan[FOUND] + 1, size + news.DETECTION_SIZE
        scan[news.SHAPES] = len(shapes) // news.SHAPE_SIZE
        for number in shapes:
            scan[size], size = number, size + 1
        for index in range(size):
            scan[index] = as_sent(scan[index])
        length += size
    return length
