"""Live inputs and outputs, by an address from this machine's own settings.

A port is a class that is built as ``Class(address, **options)``. Nothing here needs more than the
standard library, so that a board can run it.
"""

import re
from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager
from typing import Any, Protocol, TypeAlias

from dome_bus.errors import BadInput
from dome_bus.settings.field import Port

Receive: TypeAlias = Callable[[bytes | Mapping[str, Any]], None]
"""Takes a line of JSON or NMEA, or what the JSON would hold. Any thread may call it."""
Send: TypeAlias = Callable[[dict[str, Any]], None]
"""It must not block."""

MAX_MESSAGE_BYTES = 1 << 16


class Source(Protocol):
    def open(self, receive: Receive) -> AbstractAsyncContextManager[object]: ...


class Sink(Protocol):
    def open(self) -> AbstractAsyncContextManager[Send]: ...


def kind_of(address: str) -> str:
    if scheme := re.match(r"(\w+):/", address):
        return scheme[1].lower()
    return "plugin" if re.fullmatch(r"[\w.]+:[\w.]+", address) else "pipe"


def source_at(port: Port) -> Source:
    source: Source = _classes_for(port)[0](port.address, **port.options)
    return source


def sink_at(port: Port) -> Sink:
    sink: Sink = _classes_for(port)[1](port.address, **port.options)
    return sink


def _classes_for(port: Port) -> tuple[type[Any], type[Any]]:
    """Its source and its sink. Each kind is loaded only when wanted, as two are extras."""
    kind = kind_of(port.address)
    if port.options and kind in ("pipe", "mqtt", "mqtts"):
        raise BadInput(f"a feed by {kind} takes no options")
    if kind == "pipe":
        from dome_adapters.feeds.pipes import PipeSink, PipeSource

        return PipeSource, PipeSink
    if kind == "plugin":
        from dome_adapters.feeds.plugins import PluginSink, PluginSource

        return PluginSource, PluginSink
    if kind in ("mqtt", "mqtts"):
        from dome_adapters.feeds.mqtt import MqttSink, MqttSource

        return MqttSource, MqttSink
    if kind == "ros2":
        from dome_adapters.ros2 import Ros2Sink, Ros2Source

        return Ros2Source, Ros2Sink
    raise BadInput(
        f"{kind}: is no kind of feed; give a pipe's path, mqtt://HOST/TOPIC, ros2:/TOPIC "
        "or module:Class"
    )
