"""compare_bag.py BAG: checks DOME's message types against a bag that ROS 2 itself recorded."""

import sys
from pathlib import Path

from ros_peer import plain
from rosbags.highlevel import AnyReader

from dome_adapters.ros2 import messages

with AnyReader([Path(sys.argv[1])]) as bag:
    kinds = {kind.__name__: kind for kind in messages.TYPE_HASHES}
    count = identical = 0
    for connection, _, data in bag.messages():
        if kind := kinds.get(connection.msgtype.rpartition("/")[2]):
            ours = kind.deserialize(bytes(data))
            assert plain(ours) == plain(bag.deserialize(data, connection.msgtype))
            count, identical = count + 1, identical + (ours.serialize() == bytes(data))
assert count, "the bag holds none of DOME's types"
print(f"{count} messages read as rosbags reads them; {identical} written back byte for byte")
