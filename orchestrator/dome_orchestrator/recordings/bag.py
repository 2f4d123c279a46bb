"""A ROS 1 or ROS 2 bag, with a topic of poses and one of detections for each robot."""

import re
from collections import defaultdict
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from dome_bus.draws import Floats
from dome_bus.errors import BadInput
from dome_bus.settings.recording import RecordingSettings
from dome_orchestrator.recordings.columns import plain_name
from dome_orchestrator.recordings.log import UNNAMED, Log, Sightings, listed, polar_of
from dome_orchestrator.recordings.topics import DETECTIONS, POINT, POSES, RANGE, Topics, find_topics
from dome_orchestrator.tracks.bag import TF, Messages, nanoseconds_of, open_bag
from dome_orchestrator.tracks.transforms import TransformTree

_XYZ, _XYZW = attrgetter(*"xyz"), attrgetter(*"xyzw")
_OF_THE_WORLD = re.compile(r"(^|[/_])(map|world|odom|earth)$")
_OF_THE_BODY = re.compile(r"(^|[/_])base_(link|footprint)$")
_FROM_OPTICAL = Rotation.from_matrix([[0, 0, 1], [-1, 0, 0], [0, -1, 0]])
_TALL = 0.2
"""Heights that differ by this part of the ground covered make a recording 3-D."""


class _Body(NamedTuple):
    """In ``frame``, which is the topic's own or the one that it is fixed in."""

    times: Floats
    positions: Floats
    turns: Rotation
    frame: str
    base: str

    @property
    def headings(self) -> Floats:
        x, y, _ = self.turns.apply([1.0, 0.0, 0.0]).T
        return np.asarray(np.arctan2(y, x))


def read(path: Path, settings: RecordingSettings) -> Log:
    with open_bag(path) as reader:
        types = {one.topic: one.msgtype for one in reader.connections if one.msgcount}
        try:
            bag = _Bag(Messages(reader), types, find_topics(types, settings), settings)
            return bag.log("ROS 2 bag" if reader.is2 else "ROS 1 bag")
        except BadInput as error:
            raise BadInput(f"{path}: {error}") from None


class _Bag:
    def __init__(
        self, messages: Messages, types: dict[str, str], topics: Topics, settings: RecordingSettings
    ) -> None:
        self._types, self._topics = types, topics
        self._rows: dict[str, list[tuple[Any, ...]]] = defaultdict(list)
        """By topic: the time, the frame, a name, and numbers."""
        self._fixed: list[tuple[str, Any]] = []
        fixed = [t for t, kind in types.items() if kind in TF and t.endswith("tf_static")]
        self._seen = {topic for own in topics.detections.values() for topic in own}
        wanted = *topics.poses.values(), *topics.paths.values(), *self._seen, *fixed
        for topic, recorded, message in messages.on(*wanted):
            if types[topic] in TF:
                self._fixed += [(topic, one) for one in message.transforms]
            else:
                stamp = 0 if settings.stamp == "recorded" else nanoseconds_of(message)
                self._add(topic, (stamp / 1e9, recorded / 1e9), message)
        self._damaged = messages.damaged
        self._unmounted: set[str] = set()

    def _add(self, topic: str, stamps: tuple[float, float], message: Any) -> None:
        kind, rows = self._types[topic], self._rows[topic]
        frame = message.header.frame_id.strip("/") if hasattr(message, "header") else ""
        child = getattr(message, "child_frame_id", "").strip("/")
        if kind == RANGE:
            if message.min_range <= message.range < (message.max_range or np.inf):
                rows.append((stamps, frame, UNNAMED, (message.range, np.nan, np.nan)))
        elif topic not in self._seen:
            point, turn = (message.point, None) if kind == POINT else POSES[kind](message)
            rows.append(
                (stamps, frame, child, (*_XYZ(point), *(_XYZW(turn) if turn else (0, 0, 0, 1))))
            )
        else:
            found = (
                DETECTIONS[kind](message)
                if kind in DETECTIONS
                else [(child, POSES[kind](message)[0])]
            )
            rows += [(stamps, frame, plain_name(name), _XYZ(point)) for name, point in found]

    def log(self, name: str) -> Log:
        topics = self._topics
        robots = {robot: self._body(topic, robot) for robot, topic in topics.poses.items()}
        others = {subject: self._body(topic, subject) for subject, topic in topics.paths.items()}
        frames = {body.frame for body in (*robots.values(), *others.values())} - {""}
        if len(frames) > 1:
            raise BadInput(
                f"the poses are in different frames: {listed(frames)}. They need one frame, or "
                "transforms on /tf_static that join them."
            )
        seen = [
            self._sightings(topic, robot, robots[robot])
            for robot, own in topics.detections.items()
            for topic in own
            if self._rows[topic]
        ]
        log = Log(
            name,
            {
                n: np.column_stack([one.times, one.positions, one.headings])
                for n, one in robots.items()
            },
            Sightings.joined(seen or [Sightings.of(np.empty(0), "", "")]),
            {n: np.column_stack([one.times, one.positions]) for n, one in others.items()},
        )
        log.has_heights = _has_heights(log)
        log.skipped["damaged messages"] += self._damaged
        log.notes.append(
            f"Poses are from {listed(topics.poses.values())}, detections from "
            f"{listed(self._seen)}, and true paths from {listed(topics.paths.values())}."
        )
        if self._unmounted:
            log.notes.append(
                f"/tf_static does not join {listed(self._unmounted)} to a robot, so each is taken "
                "to be at the robot's origin, and to face ahead."
            )
        if any(frame.endswith("odom") for frame in frames) and len(robots) > 1:
            log.notes.append("The poses are in an odom frame. Check that all robots share it.")
        return log

    def _columns(self, topic: str) -> tuple[Floats, Any, Any, Floats]:
        """A topic whose stamps are all unset goes by when it was recorded."""
        if not self._rows[topic]:
            raise BadInput(f"no message on {topic} can be read")
        stamps, frames, names, numbers = map(np.array, zip(*self._rows[topic], strict=True))
        header, recorded = stamps.T
        is_unset = (header == 0) & (header.max() > 1e8)
        times = np.where(is_unset, np.nan, header) if header.any() else recorded
        return times, frames, names, numbers.astype(float)

    def _tree(self, robot: str) -> TransformTree:
        """A robot may have a tree of its own, in its namespace."""
        tree = TransformTree()
        for topic, one in self._fixed:
            if plain_name(topic.rpartition("/")[0]) in ("", robot):
                tree.add(one, 0, static=True)
        return tree

    def _body(self, topic: str, name: str) -> _Body:
        times, frames, children, numbers = self._columns(topic)
        if len(kinds := {*zip(frames.tolist(), children.tolist(), strict=True)}) > 1:
            pairs = listed(f"{child} in {frame}".strip() for frame, child in kinds)
            raise BadInput(f"{topic} mixes frames: {pairs}")
        is_sound = np.isfinite(numbers).all(axis=1) & np.isfinite(times)
        if not is_sound.any():
            raise BadInput(f"no message on {topic} has a finite pose")
        self._damaged += int((~is_sound).sum())
        order = np.flatnonzero(is_sound)[np.argsort(times[is_sound])]
        times, numbers, tree = times[order], numbers[order], self._tree(name)
        numbers[~numbers[:, 3:].any(axis=1), 6] = 1.0  # ROS 1 leaves an unset quaternion at zero.
        *chain, root = tree.ancestors(str(frames[0]))
        turn, move = tree.fixed(chain)
        turns = turn * Rotation.from_quat(numbers[:, 3:])
        return _Body(times, turn.apply(numbers[:, :3]) + move, turns, root, str(children[0]))

    def _sightings(self, topic: str, robot: str, body: _Body) -> Sightings:
        times, frames, names, points = self._columns(topic)
        if self._types[topic] == RANGE:
            return Sightings.of(times, robot, names, polar=points)
        tree, in_the_world = self._tree(robot), np.zeros(len(times), bool)
        for frame in np.unique(frames).tolist():
            rows, chain = frames == frame, tree.ancestors(frame)
            bases = (n for n, one in enumerate(chain) if one == body.base)
            likely = (n for n, one in enumerate(chain) if _OF_THE_BODY.search(one))
            last = next(bases, next(likely, len(chain) - 1))
            turn, move = tree.fixed(chain[:last])
            is_known = chain[last] in ("", body.base, body.frame) or _OF_THE_BODY.search(
                chain[last]
            )
            self._unmounted |= set() if is_known else {frame}
            if "optical" in chain[last]:
                turn, move = _FROM_OPTICAL * turn, _FROM_OPTICAL.apply(move)
            points[rows] = turn.apply(points[rows]) + move
            in_the_world[rows] = is_world = chain[last] == body.frame != ""
            if not is_world and _OF_THE_WORLD.search(chain[last]):
                if body.frame:
                    raise BadInput(
                        f"{topic} is in the frame {frame}, and the poses in {body.frame}"
                    )
                in_the_world[rows] = True
        # A sighting's bearing and elevation are those of a level robot.
        nearest = np.rint(np.interp(np.nan_to_num(times), body.times, np.arange(len(body.times))))
        levelled = Rotation.from_rotvec(np.outer(-body.headings, [0, 0, 1])) * body.turns
        polar = polar_of(levelled[nearest.astype(int)].apply(points))
        position = np.where(in_the_world[:, None], points, np.nan)
        polar[in_the_world] = np.nan
        return Sightings.of(times, robot, names, position=position, polar=polar)


def _has_heights(log: Log) -> bool:
    seen, poses = log.sightings, np.concatenate(list(log.poses.values()))
    reach, _, elevation = np.nan_to_num(seen.polar).T
    own = np.zeros(len(reach))
    for name, rows in log.poses.items():
        own[seen.robot == name] = np.median(rows[:, 3])
    heights = np.where(
        np.isnan(seen.position[:, 2]), own + reach * np.sin(elevation), seen.position[:, 2]
    )
    ends = [np.quantile(one, [0.05, 0.95]) for one in (poses[:, 3], heights) if len(one)]
    ground = max(*np.ptp(poses[:, 1:3], axis=0), np.median(np.append(reach, 0.0)))
    return bool(np.ptp(ends) > _TALL * ground)
