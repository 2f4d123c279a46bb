"""Reads a scenario's keys from a file, and changes them as ``--set`` asks."""

import copy
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from dome_bus.errors import BadInput

CONFIGS = Path(__file__).parent.parent / "configs"
MAX_FILE_BYTES = 1 << 20
MAX_DEPTH = 16
FILE_KEYS = (
    ("target", "track"),
    ("target", "times"),
    ("recording", "path"),
    ("recording", "landmarks"),
)
"""The tables and keys that may name a file."""

type Source = str | PathLike[str] | Mapping[str, Any] | None
"""A file, the name of a shipped one, or the keys themselves."""
type Settings = Mapping[str, Any] | Iterable[str] | None
"""Values by dotted key, or texts of the form KEY=VALUE."""


def find_file(name: str | PathLike[str], shipped: Path = CONFIGS) -> Path:
    given = Path(name)
    for candidate in (given, shipped / f"{given}.toml", shipped / given, CONFIGS.parent / given):
        if candidate.is_file():
            return candidate
    names = sorted(
        p.relative_to(shipped).with_suffix("").as_posix() for p in shipped.glob("*.toml")
    )
    raise BadInput(f"{given}: no such file, and not one of the shipped {', '.join(names)}")


def read_toml(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise BadInput(f"{path}: it is larger than the limit of {MAX_FILE_BYTES:,} bytes")
        return _copied(tomllib.loads(path.read_text("utf-8-sig")))  # type: ignore[no-any-return]
    except UnicodeDecodeError:
        raise BadInput(f"{path}: it is not UTF-8 text; save it as UTF-8") from None
    except RecursionError:
        raise BadInput(f"{path}: it is nested more than {MAX_DEPTH} deep") from None
    except (OSError, tomllib.TOMLDecodeError) as error:
        raise BadInput(f"{path}: {getattr(error, 'strerror', None) or error}") from None


@dataclass(frozen=True)
class Given:
    """A scenario as the user gave it, not yet checked."""

    keys: dict[str, Any]
    path: Path | None
    changed: tuple[str, ...]
    """The keys that were set on top of the file."""
    name: str
    """For a run's folder."""

    @property
    def folder(self) -> Path:
        return self.path.parent if self.path else Path()


def read_scenario(
    source: Source, track: str | PathLike[str] | None = None, settings: Settings = None
) -> Given:
    """The file's keys, with its paths made absolute, and ``--set`` and ``--track`` on top."""
    if isinstance(source, Mapping):
        keys, path = with_settings({}, source), None
    else:
        path = find_file(source or "default")
        keys = read_toml(path)
        for table, name, file in files_named(keys):
            keys[table][name] = str(path.parent.absolute() / file.expanduser())
    settings = parse_settings(settings)
    settings |= {} if track is None else {"target.track": str(track)}
    keys = with_settings(keys, settings)
    name = Path(str(settings.get("recording.path") or track or path or "run")).stem
    return Given(keys, path, tuple(settings), name or "run")


def files_named(keys: Mapping[str, Any]) -> Iterator[tuple[str, str, Path]]:
    for table, name in FILE_KEYS:
        if isinstance(keys.get(table), dict) and isinstance(keys[table].get(name), str | Path):
            yield table, name, Path(keys[table][name])


def version_of(path: Path) -> object:
    """Differs once the file has changed, or any in the folder."""
    try:
        files = sorted(path.iterdir()) if path.is_dir() else [path]
        return [(stat.st_size, stat.st_ctime_ns) for stat in map(Path.stat, files)]
    except OSError, ValueError:
        return None


def with_recording(settings: Settings, recording: str | PathLike[str] | None) -> Settings:
    """As ``--recording`` adds to ``--set``."""
    if recording is None:
        return settings
    return parse_settings(settings) | {"recording.path": str(recording)}


def parse_settings(settings: Settings) -> dict[str, Any]:
    if settings is None or isinstance(settings, Mapping):
        return dict(settings or {})
    parsed = {}
    for setting in [settings] if isinstance(settings, str) else settings:
        name, equals, text = setting.partition("=")
        if not equals:
            raise BadInput(f"--set {setting}: write it as KEY=VALUE, such as network.drop=0.3")
        try:
            parsed[name.strip()] = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError, RecursionError:
            parsed[name.strip()] = text.strip()  # Words need no quotes on a command line.
    return parsed


def with_settings(keys: Mapping[str, Any], settings: Settings) -> dict[str, Any]:
    """A copy with the settings made. A number picks from a list, as in ``faults.0.at``."""
    changed = copy.deepcopy(dict(keys))
    for name, value in parse_settings(settings).items():
        table: Any = changed
        *path, last = name.split(".")
        try:
            for part in path:
                table = table[int(part)] if isinstance(table, list) else table.setdefault(part, {})
            table[int(last) if isinstance(table, list) else last] = _copied(value)
        except AttributeError, IndexError, TypeError, ValueError:
            raise BadInput(f"cannot set {name}: the scenario has no such table or item") from None
        except RecursionError:
            raise BadInput(f"cannot set {name}: it is nested more than {MAX_DEPTH} deep") from None
    return changed


def _copied(value: Any, depth: int = 0) -> Any:
    if depth > MAX_DEPTH:
        raise RecursionError
    if isinstance(value, Mapping):
        return {name: _copied(item, depth + 1) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_copied(item, depth + 1) for item in value]
    return value


@contextmanager
def errors_from(origin: str) -> Iterator[None]:
    try:
        yield
    except BadInput as error:
        raise BadInput(f"{origin}: {error}") from None


def name_of(found: type[Any]) -> str:
    """As a scenario's file names a class."""
    return f"{found.__module__}:{found.__qualname__}"
