"""A robot's own settings file. Boards have no pydantic, so it is checked here."""

import math
import tomllib
import typing
from dataclasses import MISSING, dataclass, field, fields, is_dataclass, replace
from os import PathLike
from pathlib import Path
from types import UnionType
from typing import Any, Literal, TypeVar

from dome_adapters.feeds import kind_of
from dome_adapters.feeds.pipes import STANDARD
from dome_agents.motion.safety import check_limits
from dome_bus.errors import BadInput
from dome_bus.settings.field import FeedSettings, Limits, Port
from dome_bus.settings.keys import key, out_of_bounds, required

SomePort = TypeVar("SomePort", bound=Port | None)

_MAX_BYTES = 1 << 20
_WORDS = {float: "a number", int: "a whole number", str: "text in quotes", dict: "a table"}


@dataclass(frozen=True, kw_only=True)
class InputSettings:
    pose: FeedSettings | None = key(None, "Left out, the robot's body in the broker's truth.")
    sensor: FeedSettings | None = key(None, "Where the robot sees the target.")
    prediction: FeedSettings | None = key(None, "Finished predictions, in place of a sensor.")


@dataclass(frozen=True, kw_only=True)
class OutputSettings:
    velocity: Port | None = key(None, "Commands for the motors.")
    prediction: Port | None = key(None, "The fused prediction.")
    tracks: Port | None = key(None, "In a search: the tracks.")


@dataclass(frozen=True, kw_only=True)
class Peer:
    robot: int = required("Its number.", ge=0)
    address: str = required("Where it listens.")
    public_key: str = required("From its key file.")


@dataclass(frozen=True, kw_only=True)
class RobotSettings:
    broker: str | None = key(None, "The broker's address.")
    robot: int | None = key(None, "Which robot to be; left out, the key's.", ge=0, le=999_999)
    keys: str | None = key(None, "This robot's key file.")
    plugins: tuple[str, ...] = key((), "Classes that the scenario may ask this robot to use.")
    listen: str | None = key(None, "Where to listen for peers.")
    peers: tuple[Peer, ...] = key((), "The robots to share with directly.")
    spool: str = key("spool", "The folder for telemetry that cannot be sent yet.")
    spool_megabytes: float = key(100.0, "Its bound.", gt=0, le=1e6)
    inputs: InputSettings = field(default_factory=InputSettings)
    outputs: OutputSettings = field(default_factory=OutputSettings)
    landmarks: dict[str, Any] = key({}, "By name, the positions of things that the sensor may see.")
    safety: Limits | None = key(None, "The limits on motion.")


def read_settings(file: str | PathLike[str]) -> RobotSettings:
    """Paths in the file are taken from its own folder."""
    path = Path(file).expanduser()
    try:
        with path.open("rb") as opened:
            data = opened.read(_MAX_BYTES + 1)
        if len(data) > _MAX_BYTES:
            raise BadInput(f"it is larger than the limit of {_MAX_BYTES:,} bytes")
        settings: RobotSettings = _built(RobotSettings, tomllib.loads(data.decode("utf-8-sig")), "")
        _check(settings)
    except UnicodeDecodeError:
        raise BadInput(f"{file}: it is not UTF-8 text; save it as UTF-8") from None
    except (OSError, ValueError, RecursionError) as error:
        raise BadInput(f"{file}: {getattr(error, 'strerror', None) or error}") from None
    folder = path.parent.absolute()
    return replace(
        settings,
        keys=settings.keys and str(folder / Path(settings.keys).expanduser()),
        spool=str(folder / Path(settings.spool).expanduser()),
        inputs=InputSettings(**{n: beside(p, folder) for n, p in vars(settings.inputs).items()}),
        outputs=OutputSettings(**{n: beside(p, folder) for n, p in vars(settings.outputs).items()}),
    )


def beside(port: SomePort, folder: Path) -> SomePort:
    """With a pipe's path taken from this folder."""
    given: Any = port
    if given and given.address != STANDARD and kind_of(given.address) == "pipe":
        port = replace(given, address=str(folder / Path(given.address).expanduser()))
    return port


def check_for_mission(settings: RobotSettings, mission: str) -> None:
    inputs, outputs = settings.inputs, settings.outputs
    foreign: dict[str, object] = {"[outputs.tracks]": outputs.tracks}
    if mission == "search":
        foreign = {
            "[inputs.prediction]": inputs.prediction,
            "[outputs.prediction]": outputs.prediction,
            "[landmarks]": settings.landmarks,
            'inputs.sensor.frame = "range"': inputs.sensor and inputs.sensor.frame == "range",
        }
    for name, is_given in foreign.items():
        if is_given:
            raise BadInput(f"{name} has no meaning in this run, which is a {mission} mission")


def _check(settings: RobotSettings) -> None:
    inputs, tracks = settings.inputs, settings.outputs.tracks
    if tracks and tracks.address.startswith("ros2:"):
        raise BadInput("outputs.tracks: ROS 2 has no standard message for them; use a pipe or MQTT")
    if bool(inputs.sensor) == bool(inputs.prediction):
        raise BadInput("give either [inputs.sensor] or [inputs.prediction]")
    if inputs.pose and inputs.pose.frame != "world":
        raise BadInput('inputs.pose.frame must be "world"')
    if inputs.prediction and inputs.prediction.frame not in ("world", "body"):
        raise BadInput('inputs.prediction.frame must be "world" or "body"')
    pipes = [port.address for port in vars(inputs).values() if port]
    pipes += {p.address for p in vars(settings.outputs).values() if p} - {STANDARD}
    if any(kind_of(pipe) == "pipe" and pipes.count(pipe) > 1 for pipe in pipes):
        raise BadInput("each input needs a pipe of its own")
    if settings.outputs.velocity and not settings.safety:
        raise BadInput("a robot with [outputs.velocity] needs [safety], with max_speed and fence")
    if settings.safety:
        check_limits(settings.safety)
    for name, place in settings.landmarks.items():
        if len(_built(tuple[float, ...], place, f"landmarks.{name[:80]}")) not in (2, 3):
            raise BadInput(f"landmarks.{name[:80]} must be [x, y] or [x, y, z]")
    if settings.landmarks and not inputs.sensor:
        raise BadInput("[landmarks] calibrate a sensor, so they need [inputs.sensor]")
    if bool(settings.peers) != bool(settings.listen):
        raise BadInput("listen and [[peers]] go together; give both or neither")


def _built(kind: Any, value: Any, name: str) -> Any:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin is UnionType:
        return _built(arguments[0], value, name)
    if is_dataclass(kind):
        return _table(kind, _built(dict, value, name), f"{name}." if name else "")
    if origin is tuple and isinstance(value, list):
        return tuple(_built(arguments[0], item, f"{name}[{i}]") for i, item in enumerate(value))
    if kind is float and type(value) in (int, float) and -math.inf < value < 1e300:
        return float(value)
    if origin is Literal and value in arguments:
        return value
    # A float that has come this far is NaN or infinite.
    if kind is not float and type(value) is (origin or kind):
        return value
    wanted = _WORDS.get(origin or kind, "a list" if origin is tuple else f"one of {arguments}")
    raise BadInput(f"{name} = {repr(value)[:80]}: it should be {wanted}")


def _table(kind: Any, table: dict[str, Any], prefix: str) -> Any:
    known = {item.name: item for item in fields(kind)}
    for name in table.keys() - known.keys():
        raise BadInput(f"unknown key {prefix}{name[:80]}; choose from {', '.join(known)}")
    values = {name: _built(known[name].type, given, prefix + name) for name, given in table.items()}
    for name, item in known.items():
        if name not in values and item.default is item.default_factory is MISSING:
            raise BadInput(f"{prefix}{name} is missing. {item.metadata['description']}")
        if name in values and (wanted := out_of_bounds(item, values[name])):
            raise BadInput(f"{prefix}{name} should be {wanted}")
    return kind(**values)
