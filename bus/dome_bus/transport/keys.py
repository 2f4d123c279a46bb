"""One process's key: who it is in its swarm, and how it proves that on either transport."""

import fcntl
import json
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from dome_bus.errors import BadInput

KEY_FORMAT = 1
SWARM_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
CURVE_KEY = re.compile(r"[0-9a-zA-Z.:+=^!/*?&<>()\[\]{}@%$#-]{40}")
_MAX_BYTES = 1 << 20


@dataclass(frozen=True, kw_only=True)
class Key:
    name: str
    """``broker``, ``orchestrator``, ``operator`` or ``robot-N``."""
    swarm: str
    public: str
    secret: str = field(repr=False)
    broker: str
    """The broker's public key."""
    password: str = field(repr=False)
    """For the MQTT server."""
    certificate: str = field(default="", repr=False)
    """That of the MQTT server which ``dome keys`` sets up."""
    allowed: dict[str, str] = field(default_factory=dict, repr=False)
    """In the broker's key alone: everyone's name, by public key."""

    @property
    def user(self) -> str:
        return f"{self.swarm}.{self.name}"


def robot_named(name: str) -> int | None:
    match = re.fullmatch(r"robot-([0-9]{1,6})", name)
    return int(match[1]) if match else None


def find_key(place: str | os.PathLike[str], name: str) -> Key:
    """The key of ``name``, from its file or from the folder that holds it.

    The name ``robot`` takes any robot's key that no process on this machine is using.
    """
    path = Path(place).expanduser()
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises where this may not look)
        path = _claim_robot(path) if name == "robot" else path / f"{name}.key"
    key = read_key(path)
    if key.name != name and not (name == "robot" and robot_named(key.name) is not None):
        raise BadInput(f"{path}: this is the key of {key.name}, not of {name}")
    return key


def read_key(path: Path) -> Key:
    """No error quotes the file, as it holds secrets."""
    try:
        with path.open("rb") as file:
            fields = json.loads(file.read(_MAX_BYTES))
        version = fields.pop("format")
        if version == KEY_FORMAT:
            key = Key(**fields)
            curve_keys = key.public, key.secret, key.broker, *key.allowed
            if all(map(CURVE_KEY.fullmatch, curve_keys)) and SWARM_NAME.fullmatch(key.swarm):
                return key
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}; `dome keys` makes the keys") from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        version = None
    if type(version) is int and version > KEY_FORMAT:
        raise BadInput(
            f"{path}: it has format {version}, and this DOME reads {KEY_FORMAT}; upgrade"
        )
    raise BadInput(f"{path}: it is damaged, or not a key that `dome keys` made")


def _claim_robot(folder: Path) -> Path:
    paths = sorted(folder.glob("robot-*.key"), key=lambda path: robot_named(path.stem) or 0)
    for path in paths:
        try:
            descriptor = os.open(path, os.O_RDONLY)
        except OSError:
            return path  # Reading it says what is wrong.
        try:
            # Left open: the lock then lasts exactly as long as this process.
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(descriptor)
        else:
            return path
    problem = f"all its {len(paths)} robot keys are in use" if paths else "it holds no robot's key"
    raise BadInput(f"{folder}: {problem}; make keys with `dome keys --robots N`")
