"""ROS 2's conventions on DDS: the domain, how far discovery reaches, topic names and QoS."""

import logging
import os
import re
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version
from typing import Any

from cyclonedds.core import DDSException
from cyclonedds.domain import Domain, DomainParticipant
from cyclonedds.qos import Policy, Qos
from cyclonedds.util import duration

from dome_adapters.ros2.messages import TYPE_HASHES, Odometry
from dome_bus.errors import BadInput, RunFailed

_MOST_DOMAIN = 232
_LOOPBACK = """<CycloneDDS><Domain>
  <General><Interfaces><NetworkInterface address="127.0.0.1"/></Interfaces></General>
  <Discovery>
    <ParticipantIndex>auto</ParticipantIndex>
    <MaxAutoParticipantIndex>64</MaxAutoParticipantIndex>
    <Peers><Peer address="127.0.0.1"/></Peers>
  </Discovery>
</Domain></CycloneDDS>"""
_IGNORE_FAST_DDS_TYPES = """<CycloneDDS><Domain><Compatibility>
  <IgnoreTypeInformation>1.15</IgnoreTypeInformation>
</Compatibility></Domain></CycloneDDS>"""

log = logging.getLogger("dome.ros2")


def dds_topic(address: str) -> str:
    """
    >>> dds_topic("ros2:/robot_0/cmd_vel")
    'rt/robot_0/cmd_vel'
    """
    name = address.partition(":")[2]
    if not re.fullmatch(r"(/[A-Za-z_]\w*)+", name, re.ASCII) or len(name) > 247:
        raise BadInput(
            f"{address[:80]} is no ROS 2 topic; write it as ros2:/robot_0/odom, with letters, "
            "digits and _ only, and no digit after a /"
        )
    return f"rt{name}"


def domain_id(environment: Mapping[str, str]) -> int:
    given = environment.get("ROS_DOMAIN_ID", "").strip() or "0"
    if not re.fullmatch(r"[0-9]{1,3}", given) or int(given) > _MOST_DOMAIN:
        raise BadInput(f"ROS_DOMAIN_ID must be from 0 to {_MOST_DOMAIN}, not {given[:20]!r}")
    return int(given)


def stays_on_loopback(environment: Mapping[str, str]) -> bool:
    """DDS lets anyone who can reach it move the robot, so going further must be asked of DOME.

    Sourcing ROS sets its variables unasked, so they can only narrow the reach.
    """
    reach = environment.get("DOME_DDS_REACH", "").strip().lower() or "loopback"
    if reach not in ("loopback", "network"):
        raise BadInput(f"DOME_DDS_REACH must be loopback or network, not {reach[:20]!r}")
    ros_range = environment.get("ROS_AUTOMATIC_DISCOVERY_RANGE", "").strip().upper()
    return (
        reach == "loopback"
        or ros_range in ("LOCALHOST", "OFF")
        or environment.get("ROS_LOCALHOST_ONLY") == "1"
    )


@cache
def _join() -> tuple[Domain, DomainParticipant]:
    """The domain is kept too, as its settings last only as long as the object."""
    number = domain_id(os.environ)
    # Given settings of our own, Cyclone does not read CYCLONEDDS_URI by itself.
    if stays_on_loopback(os.environ):
        log.info("DDS stays on loopback; for other machines, see DOME_DDS_REACH in docs/ros2.md")
        parts = [_LOOPBACK]
    else:
        parts = [os.environ.get("CYCLONEDDS_URI", "")]
    # Fast DDS 3 describes Odometry's arrays in a way that cyclonedds cannot match to ours, and the
    # two would never connect. With one side's description gone, they match by the type's name.
    if version("cyclonedds").startswith("0."):
        Odometry.__idl__.fill_type_data = lambda: None  # type: ignore[method-assign]
    else:
        parts.append(_IGNORE_FAST_DDS_TYPES)
    try:
        return Domain(number, ",".join(filter(None, parts))), DomainParticipant(number)
    except DDSException as error:
        raise RunFailed(f"cannot join DDS domain {number}: {error}") from None


def participant() -> DomainParticipant:
    """This process's one participant, as a ROS 2 process has."""
    return _join()[1]


def qos(message: type[Any], reliable: bool, depth: int) -> Qos:
    # A writer never waits for a slow reader, because it keeps only its newest messages.
    reliably = Policy.Reliability.Reliable(duration(milliseconds=100))
    return Qos(
        reliably if reliable else Policy.Reliability.BestEffort,
        Policy.Durability.Volatile,
        Policy.History.KeepLast(depth),
        Policy.DataRepresentation(use_cdrv0_representation=True),
        Policy.Userdata(f"typehash={TYPE_HASHES[message]};".encode()),
    )
