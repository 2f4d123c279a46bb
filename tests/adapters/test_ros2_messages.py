"""Our message types, against rosbags' own serialiser and type definitions."""

import dataclasses
import random

import pytest
from cyclonedds.idl import Endianness

from adapters.ros_peer import ODOMETRY, POSE, STAMPED_TWIST, STORE, TWIST, plain, to_bytes
from dome_adapters.ros2 import Ros2Sink, Ros2Source, messages, network
from dome_bus.errors import BadInput

KINDS = {
    ODOMETRY: messages.Odometry,
    POSE: messages.PoseStamped,
    TWIST: messages.Twist,
    STAMPED_TWIST: messages.TwistStamped,
}


def filled(blank, draw):
    """Texts have every length modulo 8, so each padding comes up."""
    if dataclasses.is_dataclass(blank):
        return type(blank)(**{name: filled(value, draw) for name, value in vars(blank).items()})
    if isinstance(blank, list):
        return [filled(item, draw) for item in blank]
    if isinstance(blank, str):
        return "".join(draw.choices("map/é_0", k=draw.randrange(12)))
    return draw.randrange(2**31) if isinstance(blank, int) else draw.gauss(0, 1e3)


@pytest.mark.parametrize("name", KINDS)
@pytest.mark.parametrize("order", [Endianness.Little, Endianness.Big])
def test_the_bytes_are_those_of_rosbags(name, order):
    kind, draw = KINDS[name], random.Random(1)
    for _ in range(60):
        message = filled(kind(), draw)
        theirs = to_bytes(name, plain(message), little_endian=order is Endianness.Little)
        assert message.serialize(endianness=order) == theirs
        assert kind.deserialize(theirs) == message


@pytest.mark.parametrize("name", KINDS)
def test_type_names_and_hashes_are_ros_2s(name):
    package, _, short = name.split("/")
    assert KINDS[name].__idl_typename__ == f"{package}::msg::dds_::{short}_"
    assert messages.TYPE_HASHES[KINDS[name]] == STORE.hash_rihs01(name)


def test_a_stamp_that_rounds_up_carries_into_the_seconds():
    assert messages.Time.at(4.9999999999) == messages.Time(5, 0)


@pytest.mark.parametrize("topic", ["/", "//a", "/a/", "/robot-0/odom", "/0/odom", "/a b", "/é"])
@pytest.mark.parametrize("port", [Ros2Source, Ros2Sink])
def test_a_name_that_ros_would_refuse_is_refused(port, topic):
    with pytest.raises(BadInput, match="no ROS 2 topic"):
        port(f"ros2:{topic}")


@pytest.mark.parametrize(
    ("port", "options", "named"),
    [
        (Ros2Source, {"body": {}}, "no option 'body'"),
        (Ros2Source, {"bodies": ["/b"]}, "must be a table"),
        (Ros2Source, {"bodies": {"robot-0": "/a"}}, "twice"),
        (Ros2Sink, {"stamped": "false"}, "true or false"),
    ],
)
def test_bad_options_are_named(port, options, named):
    with pytest.raises(BadInput, match=named):
        port("ros2:/a", **options)


@pytest.mark.parametrize(
    ("environment", "stays"),
    [
        ({}, True),
        ({"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"}, True),
        ({"ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT", "ROS_LOCALHOST_ONLY": "0"}, True),
        ({"CYCLONEDDS_URI": "mine.xml"}, True),
        ({"DOME_DDS_REACH": "network"}, False),
        ({"DOME_DDS_REACH": "network", "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"}, False),
        ({"DOME_DDS_REACH": "network", "ROS_AUTOMATIC_DISCOVERY_RANGE": "localhost"}, True),
        ({"DOME_DDS_REACH": "network", "ROS_AUTOMATIC_DISCOVERY_RANGE": "OFF"}, True),
        ({"DOME_DDS_REACH": "network", "ROS_LOCALHOST_ONLY": "1"}, True),
    ],
)
def test_discovery_leaves_loopback_only_when_asked(environment, stays):
    assert network.stays_on_loopback(environment) is stays


def test_a_bad_reach_is_named():
    with pytest.raises(BadInput, match="DOME_DDS_REACH must be loopback or network"):
        network.stays_on_loopback({"DOME_DDS_REACH": "0"})


@pytest.mark.parametrize("given", ["233", "-1", "one"])
def test_a_bad_domain_is_named(given):
    with pytest.raises(BadInput, match="ROS_DOMAIN_ID"):
        network.domain_id({"ROS_DOMAIN_ID": given})
