"""Feeds on ROS 2 topics, addressed as ``ros2:/TOPIC``. They speak DDS, and need no ROS install."""

from importlib.util import find_spec

from dome_bus.errors import BadInput

if not find_spec("cyclonedds"):
    raise BadInput(
        'ROS 2 topics need cyclonedds: in a clone, pip install ".[ros2]"; '
        "on an ARM board, run deploy/install-cyclonedds.sh"
    )

from dome_adapters.ros2.ports import Ros2Sink, Ros2Source

__all__ = ["Ros2Sink", "Ros2Source"]
