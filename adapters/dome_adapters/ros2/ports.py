"""A topic as a feed's source or sink."""

import asyncio
import logging
import math
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any

from cyclonedds.builtin import BuiltinDataReader, BuiltinTopicDcpsPublication
from cyclonedds.core import (
    GuardCondition,
    InstanceState,
    ReadCondition,
    SampleState,
    ViewState,
    WaitSet,
)
from cyclonedds.pub import DataWriter
from cyclonedds.sub import DataReader
from cyclonedds.topic import Topic
from cyclonedds.util import duration

from dome_adapters.feeds import Receive, Send
from dome_adapters.ros2 import messages as ros
from dome_adapters.ros2.network import dds_topic, participant, qos
from dome_bus.errors import BadInput

_READABLE = {kind.__idl_typename__: kind for kind in (ros.PoseStamped, ros.Odometry)}
_DEPTH = 10
_ANY = SampleState.Any | ViewState.Any | InstanceState.Any
_FAREWELL = 0.5
"""Seconds to wait at the end for subscribers to confirm the last command, which is a stop."""

_ONE_AT_A_TIME = threading.Lock()
"""cyclonedds prepares each type and call at its first use, and crashes if two threads do that."""

log = logging.getLogger("dome.ros2")


def sample_of(message: ros.PoseStamped | ros.Odometry) -> dict[str, Any]:
    pose = message.pose.pose if isinstance(message, ros.Odometry) else message.pose
    place, turn = pose.position, pose.orientation
    sample: dict[str, Any] = {"position": [place.x, place.y, place.z]}
    # A publisher that leaves the stamp or the orientation unset sends zeros.
    if seconds := message.header.stamp.seconds:
        sample["t"] = seconds
    if any(quaternion := [turn.x, turn.y, turn.z, turn.w]):
        sample["quaternion"] = quaternion
    return sample


class Ros2Source:
    """Reads ``PoseStamped`` or ``Odometry``, whichever the topic's publisher offers.

    ``bodies`` gives more topics by the name of the body on each, for a truth feed.
    """

    def __init__(self, address: str, bodies: dict[str, str] | None = None, **unknown: Any) -> None:
        _refuse(unknown, "bodies")
        if not isinstance(bodies := bodies or {}, dict):
            raise BadInput('options.bodies must be a table, as { robot-0 = "/mocap/rover/pose" }')
        self._names: dict[str, str | None] = {dds_topic(address): None}
        self._names |= {dds_topic(f"ros2:{topic}"): name for name, topic in bodies.items()}
        if len(self._names) <= len(bodies):
            raise BadInput(f"{address} and its options.bodies name one topic twice")

    @asynccontextmanager
    async def open(self, receive: Receive) -> AsyncIterator[None]:
        with _ONE_AT_A_TIME:
            listener = _Listener(self._names, receive)
        listener.start()
        try:
            yield
        finally:
            listener.stop.set(True)
            await asyncio.to_thread(listener.join)


class _Listener(threading.Thread):
    """It subscribes once a publisher shows its type. A second type would confuse ROS's tools."""

    def __init__(self, names: dict[str, str | None], receive: Receive) -> None:
        super().__init__(name="ros2", daemon=True)
        self._names, self._receive = names, receive
        self._publishers = BuiltinDataReader(participant(), BuiltinTopicDcpsPublication)
        self._readers: dict[tuple[str, str], DataReader[Any]] = {}
        self._refused: set[str] = set()
        self.stop = GuardCondition(participant())
        self._events = WaitSet(participant())
        self._events.attach(self.stop)
        self._events.attach(ReadCondition(self._publishers, _ANY))

    def run(self) -> None:
        while not self.stop.read():
            self._events.wait(duration(infinite=True))
            with _ONE_AT_A_TIME:
                for publisher in self._publishers.take(_DEPTH):
                    if getattr(publisher, "topic_name", None) in self._names:
                        self._subscribe(publisher.topic_name, publisher.type_name)
                for (topic, _), reader in self._readers.items():
                    self._pass_on(topic, reader)

    def _subscribe(self, topic: str, type_name: str) -> None:
        kind = _READABLE.get(type_name)
        if kind is None:
            self._warn(f"{topic[2:]} carries {type_name[:80]!r}, not PoseStamped or Odometry")
        elif (topic, type_name) not in self._readers:
            # Best effort matches reliable publishers too, and an old pose is not worth resending.
            wanted = qos(kind, reliable=False, depth=_DEPTH)
            reader = DataReader(participant(), Topic(participant(), topic, kind), wanted)
            self._readers[topic, type_name] = reader
            self._events.attach(ReadCondition(reader, _ANY))
            log.info("reading %s as %s", topic[2:], kind.__name__)

    def _pass_on(self, topic: str, reader: DataReader[Any]) -> None:
        try:
            taken = reader.take(_DEPTH)
        except Exception:  # cyclonedds raises whatever its decoder meets first.
            self._warn(f"{topic[2:]} carries messages that do not decode")
            return
        name = self._names[topic]
        for message in taken:
            if message.sample_info.valid_data:
                self._receive(sample_of(message) | ({"name": name} if name else {}))

    def _warn(self, text: str) -> None:
        if text not in self._refused and len(self._refused) < 20:
            self._refused.add(text)
            log.warning("%s", text)


def message_of(output: dict[str, Any], frame_id: str | None, stamped: bool) -> Any:
    if output["kind"] == "velocity":
        twist = ros.Twist(
            ros.Vector3(output["vx"], output["vy"], output.get("vz", 0.0)),
            ros.Vector3(z=output["yaw_rate"]),
        )
        header = ros.Header(ros.Time.at(output["t"]), frame_id or "base_link")
        return ros.TwistStamped(header, twist) if stamped else twist
    soon, ahead = output["next"], output["ahead"]
    course = math.atan2(ahead[1] - soon[1], ahead[0] - soon[0])
    return ros.PoseStamped(
        ros.Header(ros.Time.at(output["ahead_t"]), frame_id or "map"),
        ros.Pose(ros.Point(*ahead), ros.Quaternion.facing(course)),
    )


class Ros2Sink:
    """Publishes a velocity as ``Twist`` or ``TwistStamped``, a prediction as ``PoseStamped``."""

    def __init__(
        self, address: str, frame_id: str | None = None, stamped: bool = False, **unknown: Any
    ) -> None:
        _refuse(unknown, "frame_id and stamped")
        if not isinstance(frame_id, str | None) or not isinstance(stamped, bool):
            raise BadInput("options.frame_id must be text, and options.stamped true or false")
        self._topic = dds_topic(address)
        self._convert = partial(message_of, frame_id=frame_id, stamped=stamped)

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Send]:
        node, writers = participant(), dict[type[Any], DataWriter[Any]]()

        def send(output: dict[str, Any]) -> None:
            message = self._convert(output)
            with _ONE_AT_A_TIME:
                if (kind := type(message)) not in writers:
                    offered = qos(kind, reliable=True, depth=1)
                    writers[kind] = DataWriter(node, Topic(node, self._topic, kind), offered)
                writers[kind].write(message)

        try:
            yield send
        finally:
            for writer in writers.values():
                # On a timeout, cyclonedds trips over a name of its own.
                with suppress(AttributeError):
                    await asyncio.to_thread(writer.wait_for_acks, duration(seconds=_FAREWELL))


def _refuse(unknown: dict[str, Any], known: str) -> None:
    if unknown:
        raise BadInput(f"a ROS 2 topic has no option {min(unknown)[:40]!r}; it takes {known}")
