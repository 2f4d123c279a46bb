"""Live inputs and outputs, by an address from this machine's own settings.

A port is a class that is built as ``Class(address, **options)``. Nothing here needs more than the
standard library, so that a board can run it.
"""

import re
from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager
from pkgutil import resolve_name
from typing import Any, Protocol, TypeAlias

from dome_bus.errors import BadInput
from dome_bus.settings.field import Port

Receive: TypeAlias = Callable[[bytes | Mapping[str, Any]], None]
"""Takes a line of JSON or NMEA, or what the JSON would hold. Any thread may call it."""
Send: TypeAlias = Callable[[dict[str, Any]], None]
"""It must not block."""

MAX_MESSAGE_BYTES = 1 << 16

SOURCES = {
    "pipe": "dome_adapters.feeds.pipes:PipeSource",
    "plugin": "dome_adapters.feeds.plugins:PluginSource",
    "mqtt": "dome_adapters.feeds.mqtt:MqttSource",
    "mqtts": "dome_adapters.feeds.mqtt:MqttSource",
    "ros2": "dome_adapters.ros2:Ros2Source",
}
SINKS = {
    "pipe": "dome_adapters.feeds.pipes:PipeSink",
    "plugin": "dome_adapters.feeds.plugins:PluginSink",
    "mqtt": "dome_adapters.feeds.mqtt:MqttSink",
    "mqtts": "dome_adapters.feeds.mqtt:MqttSink",
    "ros2": "dome_adapters.ros2:Ros2Sink",
}


class Source(Protocol):
    def open(self, receive: Receive) -> AbstractAsyncContextManager[object]: ...


class Sink(Protocol):
    def open(self) -> AbstractAsyncContextManager[Send]: ...


def kind_of(address: str) -> str:
    if scheme := re.match(r"(\w+):/", address):
        return scheme[1].lower()
    return "plugin" if re.fullmatch(r"[\w.]+:[\w.]+", address) else "pipe"


def source_at(port: Port) -> Source:
    source: Source = _build(port, SOURCES)
    return source


def sink_at(port: Port) -> Sink:
    sink: Sink = _build(port, SINKS)
    return sink


def _build(port: Port, known: Mapping[str, str]) -> Any:
    kind = kind_of(port.address)
    if kind not in known:
        raise BadInput(
            f"{kind}: is no kind of feed; give a pipe's path, mqtt://HOST/TOPIC, ros2:/TOPIC "
            "or module:Class"
        )
    if port.options and kind not in ("plugin", "ros2"):
        raise BadInput(f"a feed by {kind} takes no options")
    return resolve_name(known[kind])(port.address, **port.options)
