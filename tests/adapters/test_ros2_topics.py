"""Our sources and sinks, across real DDS participants."""

import math
import subprocess
import sys

import pytest

from adapters.isolation import Namespace
from adapters.ros_peer import ODOMETRY, POSE, STAMPED_TWIST, STORE, TWIST
from adapters.talkers import Talkers

HEADER = {"stamp": {"sec": 12, "nanosec": 250_000_000}, "frame_id": "map"}
PLACE = {"position": {"x": 1.5, "y": -2.0, "z": 0.25}, "orientation": {"z": 0.6, "w": 0.8}}
SAMPLE = {"t": 12.25, "position": [1.5, -2.0, 0.25], "quaternion": [0.0, 0.0, 0.6, 0.8]}
VELOCITY = {"kind": "velocity", "t": 7.5, "vx": 0.4, "vy": -0.1, "vz": 0.0, "yaw_rate": 0.3}
MOVING = {"linear": {"x": 0.4, "y": -0.1, "z": 0.0}, "angular": {"x": 0.0, "y": 0.0, "z": 0.3}}


@pytest.fixture
def talkers():
    with Talkers() as started:
        yield started


def test_a_source_reads_either_type_from_reliable_and_best_effort_publishers(talkers):
    ports = talkers.ports(reading={"bodies": {"a": "/a/pose", "bare": "/bare", "odd": "/odd"}})
    talkers.peer(
        ["publish", "/in", ODOMETRY, {"header": HEADER, "pose": {"pose": PLACE}}],
        ["publish", "/a/pose", POSE, {"header": HEADER, "pose": PLACE}, False],
        ["publish", "/bare", POSE, {"pose": {"position": {"x": 3.0}}}],
        ["publish", "/odd", TWIST, {}],
    )
    assert ports.first(None) == SAMPLE
    assert ports.first("a") == SAMPLE | {"name": "a"}
    assert ports.first("bare") == {"position": [3.0, 0.0, 0.0], "name": "bare"}
    assert "/odd carries 'geometry_msgs::msg::dds_::Twist_'" in ports.first("log")


def test_a_source_outlives_its_publisher(talkers):
    ports, first = talkers.ports(), talkers.peer(["publish", "/in", POSE, {"pose": PLACE}])
    ports.first(None)
    first.process.stdin.close()
    first.process.wait()
    talkers.peer(["publish", "/in", POSE, {"header": HEADER, "pose": PLACE}])
    assert ports.first(None, lambda sample: "t" in sample) == SAMPLE


def test_a_twist_has_ros_2s_names_and_qos_and_the_last_one_arrives(talkers):
    ports = talkers.ports(sink="/robot_0/cmd_vel")
    peer = talkers.peer(["subscribe", "/robot_0/cmd_vel", TWIST])
    assert peer.first("/robot_0/cmd_vel", meanwhile=lambda: ports.say(VELOCITY)) == MOVING
    offered = peer.first("rt/robot_0/cmd_vel")
    assert offered["type"] == "geometry_msgs::msg::dds_::Twist_"
    for policy in ("Reliability.Reliable", "Durability.Volatile", STORE.hash_rihs01(TWIST)):
        assert policy in offered["qos"]

    ports.say(VELOCITY | {"vx": 0.0})
    ports.process.stdin.close()
    assert ports.process.wait() == 0
    assert peer.first("/robot_0/cmd_vel", lambda twist: twist != MOVING)["linear"]["x"] == 0


def test_stamped_outputs_carry_their_time_and_frame(talkers):
    twists = talkers.ports(sink="/twist", writing={"stamped": True})
    poses = talkers.ports(sink="/pose", writing={"frame_id": "world"})
    peer = talkers.peer(["subscribe", "/twist", STAMPED_TWIST], ["subscribe", "/pose", POSE])
    header = {"stamp": {"sec": 7, "nanosec": 500_000_000}, "frame_id": "base_link"}
    stamped = peer.first("/twist", meanwhile=lambda: twists.say(VELOCITY))
    assert stamped == {"header": header, "twist": MOVING}

    prediction = {"kind": "prediction", "next": [1, 1], "ahead": [1, 3], "ahead_t": 7.5}
    pose = peer.first("/pose", meanwhile=lambda: poses.say(prediction))
    assert pose["header"] == header | {"frame_id": "world"}
    assert pose["pose"]["position"] == {"x": 1, "y": 3, "z": 0}
    north = {"x": 0, "y": 0, "z": math.sqrt(0.5), "w": math.sqrt(0.5)}
    assert pose["pose"]["orientation"] == pytest.approx(north)


def test_without_cyclonedds_the_error_says_what_to_install():
    program = "import sys; sys.modules['cyclonedds'] = None; import dome_adapters.ros2"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (
        'BadInput: ROS 2 topics need cyclonedds: in a clone, pip install ".[ros2]"' in done.stderr
    )


@pytest.mark.system
@pytest.mark.parametrize(
    "shell",
    [
        {},
        {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET", "ROS_LOCALHOST_ONLY": "0"},
        {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT", "ROS_STATIC_PEERS": "192.0.2.2"},
        {"CYCLONEDDS_URI": '<Discovery><Peers><Peer address="192.0.2.2"/></Peers></Discovery>'},
    ],
)
def test_no_packet_leaves_loopback_unless_dome_is_asked(shell):
    with Namespace() as namespace, Talkers(namespace.words) as talkers:
        ports, peer = talkers.ports(**shell), talkers.peer(["subscribe", "/out", TWIST])
        peer.first("/out", meanwhile=lambda: ports.say(VELOCITY))
        assert namespace.packets_on_the_lan() == 0

        wider = talkers.ports(DOME_DDS_REACH="network", **shell)
        wider.process.stdin.close()
        assert wider.process.wait() == 0
        assert namespace.packets_on_the_lan() > 0
