"""The agent as one file: a zip archive that Python runs."""

import importlib.metadata
import importlib.util
import io
import py_compile
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from dome_bus.errors import BadInput
from dome_orchestrator.files.disk import draft_of

_OURS = ("dome_agents", "dome_bus", "dome_adapters", "dome_broker")
"""A robot that shares with its peers directly applies the broker's link faults itself."""
_FOR_MQTT = {"aiomqtt": "aiomqtt", "paho": "paho-mqtt"}
"""Pure Python, by package and distribution. Debian 12 lacks the one, and its other is too old."""
_MARK = b"DOME agent"
_MAIN = b"""\
import sys

if sys.version_info < (3, 11):
    sys.exit("error: the agent needs Python 3.11 or later, as in Debian 12 or Raspberry Pi OS 12")

from dome_agents.__main__ import main

sys.exit(main())
"""


def write_bundle(path: Path, include: Iterable[Path] = ()) -> bool:
    """Returns whether it speaks MQTT. Only an earlier bundle is overwritten."""
    has_mqtt = all(map(importlib.util.find_spec, _FOR_MQTT))
    files = {"__main__.py": _MAIN}
    for package in (*_OURS, *(_FOR_MQTT if has_mqtt else ())):
        spec = importlib.util.find_spec(package)
        assert spec and spec.submodule_search_locations
        files.update(_sources(Path(spec.submodule_search_locations[0])))
    files = {name: text for name, text in files.items() if "dome_adapters/gazebo/" not in name}
    for distribution in _FOR_MQTT.values() if has_mqtt else ():
        files.update(_licences(distribution))
    for extra in include:
        sources = dict(_sources(extra.resolve()))
        if not sources:
            raise BadInput(f"{extra}: not a Python file, nor a folder with any")
        if taken := sources.keys() & files.keys():
            raise BadInput(f"{extra}: the bundle has a {min(taken)} already; rename yours")
        files |= sources
    with draft_of(path, parents=True) as draft:
        if path.exists() and not path.read_bytes().endswith(_MARK):
            raise BadInput(f"{path} exists, and is not a bundle; give another name with --out")
        draft.write_bytes(_archive(files))
        draft.chmod(0o755)
    return has_mqtt


def _sources(top: Path) -> Iterator[tuple[str, bytes]]:
    for path in sorted(top.rglob("*.py")) if top.is_dir() else [top]:
        if path.suffix == ".py" and path.is_file():
            yield path.relative_to(top.parent).as_posix(), path.read_bytes()


def _licences(distribution: str) -> Iterator[tuple[str, bytes]]:
    for file in importlib.metadata.files(distribution) or ():
        if file.name.startswith(("LICENSE", "METADATA")):
            yield f"licences/{distribution}/{file.name}", file.read_binary()


def _archive(files: dict[str, bytes]) -> bytes:
    compiled = {f"{n}c": _compiled(n, text) for n, text in files.items() if n.endswith(".py")}
    buffer = io.BytesIO()
    buffer.write(b"#!/usr/bin/env python3\n")
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.comment = _MARK
        for name, data in (files | compiled).items():
            # With no date, the same sources give the same file.
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _compiled(name: str, source: bytes) -> bytes:
    """An archive has no cache. Another version of Python passes over this, and reads the source."""
    with tempfile.TemporaryDirectory() as folder:
        text, code = Path(folder, "text"), Path(folder, "code")
        text.write_bytes(source)
        unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
        try:
            py_compile.compile(str(text), str(code), name, True, invalidation_mode=unchecked)
        except py_compile.PyCompileError as error:
            raise BadInput(f"{name}: {error.exc_value}") from None
        return code.read_bytes()
