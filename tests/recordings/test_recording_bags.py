"""Bags, with cameras that are mounted askew on robots that lean."""

from dataclasses import fields

import numpy as np
import pytest
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from scipy.spatial.transform import Rotation

import dome
from dome_agents.sensing.geometry import as_position
from dome_bus.wire.sighting_rows import from_row
from dome_orchestrator.missions import load_job
from recordings.made import ROBOTS, START, pose, run, target

LEAN = Rotation.from_euler("xy", [0.1, -0.15])
OPTICAL = Rotation.from_euler("ZYX", [-np.pi / 2, 0, -np.pi / 2])
MOUNT, MOUNTED_AT = Rotation.from_euler("z", 0.3) * OPTICAL, np.array([0.2, -0.1, 0.3])
POSED = "geometry_msgs/PoseWithCovariance pose"
STAMPED = "geometry_msgs/PoseWithCovarianceStamped pose"
DEFINITIONS = {
    "tf2_msgs/msg/TFMessage": "geometry_msgs/TransformStamped[] transforms",
    "apriltag_ros/msg/AprilTagDetection": f"int32[] id\n{STAMPED}",
    "apriltag_ros/msg/AprilTagDetectionArray": "Header header\nAprilTagDetection[] detections",
    "aruco_msgs/msg/Marker": f"uint32 id\n{POSED}",
    "aruco_msgs/msg/MarkerArray": "Header header\nMarker[] markers",
    "vision_msgs/msg/ObjectHypothesis": "string class_id",
    "vision_msgs/msg/ObjectHypothesisWithPose": f"ObjectHypothesis hypothesis\n{POSED}",
    "vision_msgs/msg/BoundingBox3D": "geometry_msgs/Pose center",
    "vision_msgs/msg/Detection3D": (
        "ObjectHypothesisWithPose[] results\nBoundingBox3D bbox\nstring id"
    ),
    "vision_msgs/msg/Detection3DArray": "Header header\nDetection3D[] detections",
}
DETECTIONS = {
    "geometry_msgs/msg/PointStamped": lambda at: {"point": at["position"]},
    "geometry_msgs/msg/PoseStamped": lambda at: {"pose": at},
    "geometry_msgs/msg/PoseArray": lambda at: {"poses": [at]},
    "apriltag_ros/msg/AprilTagDetectionArray": lambda at: {
        "detections": [{"id": np.int32([7]), "pose": {"pose": {"pose": at}}}]
    },
    "aruco_msgs/msg/MarkerArray": lambda at: {"markers": [{"id": 7, "pose": {"pose": at}}]},
    "vision_msgs/msg/Detection3DArray": lambda at: {
        "detections": [
            {"results": [{"hypothesis": {"class_id": "Person"}}], "bbox": {"center": at}}
        ]
    },
}


class Bag:
    """Builds messages from dicts, with zeros for what those leave out."""

    def __init__(self, path, ros=2):
        self.path = path.with_suffix(".bag") if ros == 1 else path
        self._store = store = get_typestore(Stores.ROS1_NOETIC if ros == 1 else Stores.LATEST)
        for name, text in DEFINITIONS.items():
            if name not in store.types:
                store.register(get_types_from_msg(text, name))
        self._serialize = store.serialize_ros1 if ros == 1 else store.serialize_cdr
        self._writer = rosbag1.Writer(self.path) if ros == 1 else rosbag2.Writer(path, version=9)
        self._writer.open()
        self._connections = {}

    def add(self, topic, kind, time, frame, **given):
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(
                topic, kind, typestore=self._store
            )
        nanoseconds = int(START) * 10**9 + round(time * 1e9)
        stamp = dict(zip(("sec", "nanosec"), divmod(nanoseconds, 10**9), strict=True))
        message = self._built(kind, {"header": {"stamp": stamp, "frame_id": frame}} | given)
        data = self._serialize(message, kind)
        self._writer.write(self._connections[topic], nanoseconds + 30_000_000, data)

    def _built(self, kind, given):
        def value(name, form, detail):
            if form.name == "NAME":
                return self._built(detail, given.get(name, {}))
            if form.name == "BASE":
                return given.get(name, "" if detail[0] == "string" else 0)
            (inner, of), length = detail
            if inner.name == "NAME":
                return [self._built(of, one) for one in given.get(name, ())]
            return given.get(name, np.zeros(length))

        made = self._store.types[kind]
        described = dict(self._store.fielddefs[kind][1])
        names = (one.name for one in fields(made) if one.name in described)
        return made(**{name: value(name, *described[name]) for name in names})

    def close(self):
        self._writer.close()
        return self.path


def placed(position, turn=None):
    quaternion = dict(zip("xyzw", (turn or Rotation.identity()).as_quat(), strict=True))
    return {"position": dict(zip("xyz", position, strict=True)), "orientation": quaternion}


def fix(bag, parent, child, move, turn):
    translation, rotation = placed(move, turn).values()
    transform = {"translation": translation, "rotation": rotation}
    one = {"header": {"frame_id": parent}, "child_frame_id": child, "transform": transform}
    bag.add("/tf_static", "tf2_msgs/msg/TFMessage", 0.0, "", transforms=[one])


def true_place(time, climb=0.0):
    return np.append(target(np.array([time]))[0], climb * time)


def write(bag, kind="geometry_msgs/msg/PointStamped", frame="camera", climb=0.0, **names):
    names = {"pose": "/tb{}/odom", "seen": "/tb{}/detections", "world": "map"} | names
    for time in np.arange(0, 8, 0.05):
        true = placed(true_place(time, climb))
        bag.add("/target/pose", "geometry_msgs/msg/PoseStamped", time, "map", pose=true)
        for robot in ROBOTS:
            *position, heading = pose(robot, np.array([time]))[0]
            position, turn = np.array([*position, 0]), Rotation.from_euler("z", heading) * LEAN
            base, own = f"tb{robot}/base_link", {"pose": placed(position, turn)}
            odometry = "nav_msgs/msg/Odometry", time, names["world"].format(robot)
            bag.add(names["pose"].format(robot), *odometry, pose=own, child_frame_id=base)
            way = turn.inv().apply(true_place(time, climb) - position)
            name, point = {
                "camera": (f"tb{robot}/camera", MOUNT.inv().apply(way - MOUNTED_AT)),
                "optical": ("camera_optical_frame", OPTICAL.inv().apply(way)),
                "body": (base, way),
                "world": ("map", true_place(time, climb)),
            }[frame]
            if round(time * 20) % (robot + 2) == 0:
                bag.add(
                    names["seen"].format(robot), kind, time, name, **DETECTIONS[kind](placed(point))
                )
    for robot in ROBOTS:
        fix(bag, f"tb{robot}/base_link", f"tb{robot}/camera", MOUNTED_AT, MOUNT)
    return bag


def assert_places_the_target(path, climb=0.0, **keys):
    settings = {f"recording.{name}": value for name, value in keys.items()}
    plan = load_job(None, None, {"recording.path": str(path)} | settings).plan
    width = 3 if climb else 2
    assert (plan.dimensions, len(plan.playback.sightings)) == (width, 54 + 40 + 32)
    np.testing.assert_allclose(plan.track[30], true_place(3.0, climb)[:width], atol=1e-5)
    for _, *row in plan.playback.sightings.tolist():
        sighting = as_position(from_row(row, width))
        assert sighting.values == pytest.approx(
            true_place(sighting.step / 10, climb)[:width], abs=1e-4
        )


@pytest.mark.parametrize("ros", [1, 2])
@pytest.mark.parametrize("kind", DETECTIONS)
def test_each_kind_of_detection(kind, ros, tmp_path):
    assert_places_the_target(write(Bag(tmp_path / "bag", ros), kind).close())


@pytest.mark.parametrize("climb", [0.0, 0.5])
@pytest.mark.parametrize("frame", ["camera", "optical", "body", "world"])
def test_each_frame(frame, climb, tmp_path):
    path = write(Bag(tmp_path / "bag"), frame=frame, climb=climb).close()
    assert_places_the_target(path, climb)
    assert run(path)["contact_error"] < 0.15


def test_topics_by_name(tmp_path):
    path = write(Bag(tmp_path / "bag"), pose="/vicon/tb{}/pose", seen="/eyes/tb{}").close()
    with pytest.raises(dome.BadInput, match=r"no pose topic goes with /eyes/tb1.*pose_topic"):
        dome.recording(path)
    assert_places_the_target(
        path, pose_topic="/vicon/{robot}/pose", detection_topic="/eyes/{robot}"
    )


@pytest.mark.parametrize("is_joined", [False, True])
def test_each_robot_in_a_frame_of_its_own(is_joined, tmp_path):
    bag = write(Bag(tmp_path / "bag"), world="tb{}/odom")
    if is_joined:
        for robot in ROBOTS:
            fix(bag, "map", f"tb{robot}/odom", [0, 0, 0], Rotation.identity())
        assert_places_the_target(bag.close())
    else:
        with pytest.raises(dome.BadInput, match="different frames: map, tb1/odom"):
            dome.recording(bag.close())


def test_two_topics_of_poses_need_a_choice(tmp_path):
    bag = write(Bag(tmp_path / "bag"))
    bag.add("/tb1/amcl_pose", "geometry_msgs/msg/PoseWithCovarianceStamped", 0.0, "map")
    bag.add("/goal_pose", "geometry_msgs/msg/PoseStamped", 0.0, "map")
    with pytest.raises(dome.BadInput, match="tb1 has poses on /tb1/amcl_pose, /tb1/odom"):
        dome.recording(path := bag.close())
    assert_places_the_target(path, pose_topic="/{robot}/odom")
