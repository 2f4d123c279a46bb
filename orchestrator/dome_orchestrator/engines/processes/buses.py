"""The bus of a local run, by ``--transport``: a private one, or the user's own MQTT server."""

import os
import secrets
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from dome_bus.errors import BadInput
from dome_bus.transport import Transport, transport_at
from dome_orchestrator.engines.processes.operator import run_on_own_thread

if TYPE_CHECKING:
    from dome_orchestrator.engines.processes.launcher import Launcher


class Bus(NamedTuple):
    transport_for: Callable[[str], Transport]
    """The way onto it for each process's name."""
    notes: tuple[str, ...] = ()


Host = Callable[["Launcher", int, Path], Bus]
"""Gets the launcher, the number of robots and the folder for logs."""


def choose_host(transport: str) -> Host:
    """Whatever can be wrong with the choice shows here, before a run folder is made."""
    if transport == "zmq":
        return _private_zeromq
    if transport == "mqtt" and not os.environ.get("DOME_MQTT_URL"):
        import dome_bus.transport.mqtt  # noqa: F401
        from dome_orchestrator.engines.processes.mosquitto import find_program

        find_program()
        return _private_mosquitto
    address = os.environ["DOME_MQTT_URL"] if transport == "mqtt" else transport
    if not address.startswith(("mqtt://", "mqtts://")):
        raise BadInput("the transport must be zmq, mqtt, or a server such as mqtts://USER@HOST")
    bus = _own_server(address)
    return lambda *_: bus


def examine(transport: Transport) -> list[str]:
    """What the user should know about the bus. Raises if an MQTT server cannot be used."""
    if not hasattr(transport, "examine"):
        return []
    return list(run_on_own_thread(transport.examine()))


def _private_zeromq(launcher: Launcher, robots: int, logs: Path) -> Bus:
    return Bus(lambda name: transport_at(f"ipc://{launcher.scratch}/broker"))


def _private_mosquitto(launcher: Launcher, robots: int, logs: Path) -> Bus:
    """With keys, as other users of this machine can reach its port."""
    from dome_orchestrator.engines.processes import keys, mosquitto

    folder, port, made = launcher.scratch / "keys", mosquitto.free_port(), keys.make_keys(robots)
    files = keys.key_files(made) | mosquitto.server_files(made, folder, None, port)
    keys.write_privately(folder, files)
    server = mosquitto.running(folder / "mosquitto.conf", port, logs / "mosquitto.log")
    launcher.cleanup.enter_context(server)
    return Bus(lambda name: transport_at(f"mqtt://127.0.0.1:{port}", name, folder))


def _own_server(address: str) -> Bus:
    from dome_bus.transport.address import Address

    where = Address.parse(address)
    if not where.path and "keys" not in where.options:
        where = replace(where, path=f"run-{secrets.token_hex(4)}")
    notes = examine(transport_at(where.url, "orchestrator"))
    return Bus(lambda name: transport_at(where.url, name), tuple(notes))
