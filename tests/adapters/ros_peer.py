"""Another DDS participant, on loopback only. rosbags makes and reads its bytes, not DOME's types.

As a program, it takes orders as JSON lines, and prints what it hears as JSON lines.
"""

import dataclasses
import json
import os
import sys
import threading

import numpy as np
from cyclonedds.builtin import BuiltinDataReader, BuiltinTopicDcpsPublication
from cyclonedds.core import Policy, Qos
from cyclonedds.domain import Domain, DomainParticipant
from cyclonedds.idl import IdlStruct, make_idl_struct
from cyclonedds.pub import DataWriter
from cyclonedds.sub import DataReader
from cyclonedds.topic import Topic
from rosbags.typesys import Stores, get_typestore

from dome_adapters.ros2 import messages

STORE = get_typestore(Stores.ROS2_JAZZY)
ODOMETRY, POSE = "nav_msgs/msg/Odometry", "geometry_msgs/msg/PoseStamped"
TWIST, STAMPED_TWIST = "geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped"
CONFIG = """<CycloneDDS><Domain>
<General><Interfaces><NetworkInterface name="lo"/></Interfaces>
<AllowMulticast>false</AllowMulticast></General>
<Discovery><ParticipantIndex>auto</ParticipantIndex><Peers><Peer address="127.0.0.1"/></Peers>
</Discovery></Domain></CycloneDDS>"""


def build(name, given):
    """A rosbags message from nested dicts. What is left out is zero."""
    values = {}
    for field, (kind, about) in STORE.fielddefs[name][1]:
        if kind.name == "NAME":
            values[field] = build(about, given.get(field, {}))
        elif kind.name == "ARRAY":
            values[field] = np.array(given.get(field, [0.0] * about[1]))
        else:
            values[field] = given.get(field, "" if about[0] == "string" else 0)
    return STORE.types[name](**values)


def plain(message):
    """Nested dicts, from a message of rosbags' or of DOME's."""
    if not dataclasses.is_dataclass(message):
        return message.tolist() if isinstance(message, np.ndarray) else message
    names = [field.name for field in dataclasses.fields(message) if field.name[0] != "_"]
    return {name: plain(getattr(message, name)) for name in names}


def to_bytes(name, given, **options):
    return bytes(STORE.serialize_cdr(build(name, given), name, **options))


def carrier(name):
    """A DDS type with ROS 2's name for it, whose samples are whatever bytes they are given."""
    package, _, short = name.split("/")
    like = getattr(messages, short, messages.Time)
    kind = make_idl_struct(short, f"{package}::msg::dds_::{short}_", like.__annotations__)

    def holding(data):
        sample = IdlStruct.__new__(kind)
        sample.data = data
        return sample

    kind.serialize = lambda sample, **_: sample.data
    kind.deserialize = staticmethod(holding)
    return kind


class Peer:
    def __init__(self):
        number = int(os.environ["ROS_DOMAIN_ID"])
        self._domain, self._node = Domain(number, CONFIG), DomainParticipant(number)
        self._publishers = BuiltinDataReader(self._node, BuiltinTopicDcpsPublication)
        self._writers, self._readers = {}, {}

    def _endpoint(self, role, topic, name, reliable):
        """With ROS 2's default QoS, or that of its sensors."""
        how = Policy.Reliability.Reliable(10**8) if reliable else Policy.Reliability.BestEffort
        qos = Qos(how, Policy.Durability.Volatile, Policy.History.KeepLast(10))
        return role(self._node, Topic(self._node, f"rt{topic}", carrier(name)), qos)

    def publish(self, topic, name, given, reliable=True):
        if topic not in self._writers:
            self._writers[topic] = self._endpoint(DataWriter, topic, name, reliable)
        writer = self._writers[topic]
        writer.write(writer.topic.data_type.deserialize(to_bytes(name, given)))

    def subscribe(self, topic, name):
        self._readers[topic] = name, self._endpoint(DataReader, topic, name, reliable=True)

    def hear(self):
        for topic, (name, reader) in list(self._readers.items()):
            for sample in reader.take(10):
                if sample.sample_info.valid_data:
                    yield topic, plain(STORE.deserialize_cdr(sample.data, name))

    def publishers(self):
        for seen in self._publishers.take(10):
            if getattr(seen, "topic_name", None):
                yield seen.topic_name, {"type": seen.type_name, "qos": repr(seen.qos)}


def main():
    """An order is ["subscribe", topic, type], or ["publish", ...], which repeats until the end."""
    peer, orders, ended = Peer(), [], threading.Event()

    def listen():
        for line in sys.stdin:
            orders.append(json.loads(line))
        ended.set()

    threading.Thread(target=listen, daemon=True).start()
    while not ended.wait(0.02):
        for order in list(orders):
            getattr(peer, order[0])(*order[1:])
            if order[0] == "subscribe":
                orders.remove(order)
        for heard in (*peer.publishers(), *peer.hear()):
            print(json.dumps(heard), flush=True)


if __name__ == "__main__":
    main()
