"""ROS 1 and ROS 2 bags: pose, odometry, GNSS and tf."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.highlevel import AnyReader
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_typestore

from dome_bus.errors import BadInput
from dome_bus.settings.target import Frame, Target
from dome_orchestrator.tracks.fixes import Fixes, choose, option
from dome_orchestrator.tracks.transforms import TransformTree

_GNSS = attrgetter("latitude", "longitude", "altitude")


def _xyz(field: str) -> Callable[[Any], tuple[float, ...]]:
    return attrgetter(f"{field}.x", f"{field}.y", f"{field}.z")


POSITIONS: dict[str, Callable[[Any], tuple[float, ...]]] = {
    "geometry_msgs/msg/PointStamped": _xyz("point"),
    "geometry_msgs/msg/Pose": _xyz("position"),
    "geometry_msgs/msg/PoseStamped": _xyz("pose.position"),
    "geometry_msgs/msg/PoseWithCovarianceStamped": _xyz("pose.pose.position"),
    "geometry_msgs/msg/TransformStamped": _xyz("transform.translation"),
    "gps_msgs/msg/GPSFix": _GNSS,
    "nav_msgs/msg/Odometry": _xyz("pose.pose.position"),
    "sensor_msgs/msg/NavSatFix": _GNSS,
}
TF = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")


class Messages:
    """A topic's messages with the times they were recorded at. Counts those that do not decode."""

    def __init__(self, reader: AnyReader) -> None:
        self.reader = reader
        self.damaged = 0

    def on(self, *topics: str) -> Iterator[tuple[str, int, Any]]:
        connections = [one for one in self.reader.connections if one.topic in topics]
        for connection, recorded, data in self.reader.messages(connections):
            try:
                yield connection.topic, recorded, self.reader.deserialize(data, connection.msgtype)
            except SerdeError:
                self.damaged += 1


@contextmanager
def open_bag(path: Path) -> Iterator[AnyReader]:
    source = path.parent if path.name == "metadata.yaml" else path
    try:
        with AnyReader([source], default_typestore=get_typestore(Stores.LATEST)) as reader:
            yield reader
    except BadInput:
        raise
    except Exception as error:  # A broken bag fails in whichever decoder meets the damage first.
        raise BadInput(f"{path}: not a readable ROS bag: {error}") from None


def read(path: Path, target: Target) -> Fixes:
    with open_bag(path) as reader:
        return _read_topic(path, reader, target)


def _read_topic(path: Path, reader: AnyReader, target: Target) -> Fixes:
    counts: Counter[str] = Counter()
    kinds = {}
    for one in reader.connections:
        if (one.msgtype in POSITIONS or one.msgtype in TF) and one.msgcount:
            counts[one.topic] += one.msgcount
            kinds[one.topic] = one.msgtype
    moving = {topic: count for topic, count in counts.items() if not topic.endswith("tf_static")}
    if not moving:
        held = ", ".join(sorted(reader.topics)) or "none"
        raise BadInput(f"{path}: no topic holds poses, odometry, GNSS fixes or tf. Topics: {held}.")
    wanted, _, reference = (target.topic or "").partition(":")
    topic = choose(path, "topics with positions", "topic", moving, wanted or None)
    messages = Messages(reader)
    taken = {"format": "ROS 2 bag" if reader.is2 else "ROS 1 bag", "topic": topic}
    if kinds[topic] in TF:
        fixes = _from_tf(path, messages, topic, reference, target, taken)
    else:
        fixes = _from_positions(path, messages, topic, kinds[topic], target, taken)
    fixes.damaged += messages.damaged
    return fixes


def nanoseconds_of(message: Any) -> int:
    header = getattr(message, "header", None)
    return int(header.stamp.sec * 10**9 + header.stamp.nanosec) if header else 0


def _from_positions(
    path: Path, messages: Messages, topic: str, kind: str, target: Target, taken: dict[str, str]
) -> Fixes:
    position = POSITIONS[kind]
    bodies: dict[str, list[tuple[int, int, tuple[float, ...]]]] = {}
    no_fix = 0
    for _, recorded, message in messages.on(topic):
        if position is _GNSS and message.status.status < 0:
            no_fix += 1
        else:
            rows = bodies.setdefault(getattr(message, "child_frame_id", ""), [])
            rows.append((nanoseconds_of(message), recorded, position(message)))
    if not bodies:
        raise BadInput(f"{path}: no message on {topic} has a position ({no_fix:,} without a fix).")
    counts = {body: len(rows) for body, rows in bodies.items()}
    body = choose(path, f"frames on {topic}", "vehicle", counts, target.vehicle)
    stamps, recorded_at, positions = map(np.array, zip(*bodies[body], strict=True))
    stamp = target.stamp or ("header" if np.ptp(stamps) else "recorded")
    clock = stamps if stamp == "header" else recorded_at
    times = np.where((clock == 0) & (clock.max() > 10**17), np.nan, (clock - clock.max()) / 1e9)
    frame: Frame = "geodetic" if position is _GNSS else "enu"
    taken |= {"time": f"{stamp} stamps", "position": kind}
    fixes = Fixes(times, list(positions.T), frame, taken, no_fix=no_fix)
    spans = np.ptp(stamps) / 1e9, np.ptp(recorded_at) / 1e9
    if not target.stamp and stamp == "header" and abs(spans[0] - spans[1]) > 0.005 * spans[1]:
        fixes.notes.append(
            f"The header stamps span {spans[0]:.1f} s and the recording {spans[1]:.1f} s. "
            f"{option('stamp', 'recorded')} takes the other clock."
        )
    return fixes


def _from_tf(
    path: Path,
    messages: Messages,
    topic: str,
    reference: str,
    target: Target,
    taken: dict[str, str],
) -> Fixes:
    tree = TransformTree()
    for source, recorded, message in messages.on(topic, f"{topic}_static"):
        for one in message.transforms:
            time = recorded if target.stamp == "recorded" else nanoseconds_of(one)
            tree.add(one, time, static=source != topic)
    counts = tree.moving_frames()
    if target.vehicle is None:
        # Parts bolted to a body are no choice of their own, but may be asked for by name.
        counts = {frame: count for frame, count in counts.items() if frame not in tree.static}
    frame = choose(path, f"moving frames on {topic}", "vehicle", counts, target.vehicle)
    chain = tree.ancestors(frame)
    reference = reference.strip("/") or chain[-1]
    if reference not in chain[1:]:
        raise BadInput(f"{path}: {frame} hangs from {', '.join(chain[1:])}, not {reference!r}.")
    times, positions = tree.follow(chain[: chain.index(reference)])
    taken |= {"time": f"{target.stamp or 'header'} stamps", "position": f"{frame} in {reference}"}
    fixes = Fixes(times, list(positions.T), "enu", taken)
    if len(chain) > 2 and reference == chain[-1]:
        fixes.notes.append(f"{option('topic', f'{topic}:{chain[-2]}')} measures from {chain[-2]}.")
    return fixes
