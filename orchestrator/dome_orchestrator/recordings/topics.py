"""Which topics of a bag hold each robot's poses and detections, and which the true paths."""

import re
from collections.abc import Callable, Iterable, Mapping
from operator import attrgetter
from typing import Any, NamedTuple

from dome_bus.errors import BadInput
from dome_bus.settings.recording import RecordingSettings
from dome_orchestrator.recordings.columns import plain_name
from dome_orchestrator.recordings.log import UNNAMED, listed

Detections = Iterable[tuple[object, Any]]
"""Each one's id, and its point."""

POSES: dict[str, Callable[[Any], tuple[Any, Any]]] = {
    "geometry_msgs/msg/Pose": attrgetter("position", "orientation"),
    "geometry_msgs/msg/PoseStamped": attrgetter("pose.position", "pose.orientation"),
    **dict.fromkeys(
        ("geometry_msgs/msg/PoseWithCovarianceStamped", "nav_msgs/msg/Odometry"),
        attrgetter("pose.pose.position", "pose.pose.orientation"),
    ),
    "geometry_msgs/msg/TransformStamped": attrgetter("transform.translation", "transform.rotation"),
}
POINT, RANGE = "geometry_msgs/msg/PointStamped", "sensor_msgs/msg/Range"


def _of_vision_msgs(message: Any) -> Detections:
    """A detection's own id follows one object. Failing that, its class stands for it."""
    for one in message.detections:
        best = one.results[0] if len(one.results) else None
        hypothesis = getattr(best, "hypothesis", best)
        kind = getattr(hypothesis, "class_id", getattr(hypothesis, "id", UNNAMED))
        centre = one.bbox.center.position
        is_unset = best is not None and not (centre.x or centre.y or centre.z)
        yield (
            getattr(one, "id", "") or kind,
            best.pose.pose.position if best and is_unset else centre,
        )


DETECTIONS: dict[str, Callable[[Any], Detections]] = {
    POINT: lambda message: [(UNNAMED, message.point)],
    "geometry_msgs/msg/PoseArray": lambda message: [(UNNAMED, p.position) for p in message.poses],
    "vision_msgs/msg/Detection3DArray": _of_vision_msgs,
    "apriltag_ros/msg/AprilTagDetectionArray": lambda message: [
        (one.id[0], one.pose.pose.pose.position) for one in message.detections if len(one.id)
    ],
    "aruco_msgs/msg/MarkerArray": lambda message: [
        (one.id, one.pose.pose.position) for one in message.markers
    ],
}
_OF_DETECTIONS = re.compile(
    r"detect|sight|observ|measure|target|marker|aruco|april|(\b|_)tags?(\b|_)"
)
_OF_THE_TRUTH = re.compile(r"truth|target")
_OF_WISHES = re.compile(r"goal|initial|clicked|setpoint|cmd|command|particle|waypoint|dome/")


class Topics(NamedTuple):
    poses: dict[str, str]
    detections: dict[str, list[str]]
    """Both are by robot."""
    paths: dict[str, str]
    """By subject."""


def find_topics(types: Mapping[str, str], settings: RecordingSettings) -> Topics:
    """``types`` has each topic's. A robot is a namespace with poses and detections in it."""
    usable = {t: kind for t, kind in types.items() if kind in (*POSES, *DETECTIONS, RANGE)}
    truth = settings.truth_topic and _named(settings.truth_topic, usable)
    free = {t: kind for t, kind in usable.items() if t != truth and not _OF_WISHES.search(t)}
    posed = {topic: kind for topic, kind in types.items() if kind in POSES}
    own = _matching(settings.pose_topic, "pose_topic", posed) if settings.pose_topic else {}
    if settings.detection_topic:
        seen = _matching(settings.detection_topic, "detection_topic", usable)
    else:
        found = (topic for topic, kind in free.items() if _holds_detections(topic, kind))
        seen = _grouped(topic for topic in found if [topic] not in own.values())
    taken = {topic for topics in seen.values() for topic in topics}
    bodies = _grouped(t for t, kind in free.items() if t not in taken and kind in (*POSES, POINT))
    if own:
        bodies = {n: topics for n, topics in bodies.items() if _OF_THE_TRUTH.search(n)} | own
    else:
        own = {name: [t for t in topics if t in posed] for name, topics in bodies.items()}
    if not seen or (lost := [name for name in seen if not own.get(name)]):
        problem = f"no pose topic goes with {listed(seen[n][0] for n in lost)}" if seen else ""
        raise BadInput(
            f"{problem or 'no topic holds detections'}. Name the topics, as in "
            'recording.pose_topic = "/{robot}/odom" and recording.detection_topic. '
            f"It has {listed(types)}."
        )
    poses = {name: _only(name, own[name], "pose_topic") for name in seen}
    others = {name: topics for name, topics in bodies.items() if name not in seen}
    if truth:
        return Topics(poses, seen, {UNNAMED: truth})
    if marked := [t for topics in others.values() for t in topics if _OF_THE_TRUTH.search(t)]:
        return Topics(poses, seen, {UNNAMED: _only("the target", marked, "truth_topic")})
    return Topics(poses, seen, {n: _only(n, topics, "truth_topic") for n, topics in others.items()})


def _holds_detections(topic: str, kind: str) -> bool:
    namespace, _, rest = topic.strip("/").lower().partition("/")
    if not rest or _OF_THE_TRUTH.search(namespace) or "truth" in rest:
        return False
    # Most topics of ranges are a robot's bumpers, and most poses its own.
    return bool(_OF_DETECTIONS.search(rest)) or kind in DETECTIONS


def _grouped(topics: Iterable[str]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for topic in topics:
        groups.setdefault(plain_name(topic.strip("/").partition("/")[0]), []).append(topic)
    return groups


def _matching(template: str, key: str, topics: Iterable[str]) -> dict[str, list[str]]:
    pattern = re.escape(template.strip("/")).replace(r"\{robot\}", "([^/]+)", 1)
    pattern = pattern.replace(r"\{robot\}", r"\1")
    matches = [match for topic in topics if (match := re.fullmatch(f"/?{pattern}", topic))]
    if not matches:
        raise BadInput(f"recording.{key} = {template[:80]} matches none of {listed(topics)}")
    return {plain_name((match.groups() or "0")[0]): [match[0]] for match in matches}


def _named(wanted: str, types: Mapping[str, str]) -> str:
    topics = [topic for topic, kind in types.items() if kind in (*POSES, POINT)]
    matching = _matching(wanted, "truth_topic", topics).values()
    return _only("the target", [topic for [topic] in matching], "truth_topic")


def _only(name: str, topics: list[str], key: str) -> str:
    if len(topics) > 1:
        raise BadInput(f"{name} has poses on {listed(topics)}; choose with recording.{key}")
    return topics[0]
