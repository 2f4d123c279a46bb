"""Tells whether two studies are the same: in all that could change a result, and nothing else."""

import hashlib
import inspect
import json
import sys
from contextlib import suppress
from pathlib import Path
from types import CodeType
from typing import Any

from dome_bus import VERSION
from dome_orchestrator.scenario.files import files_named
from dome_orchestrator.scenario.writing import plain_keys
from dome_orchestrator.studies.base import plain
from dome_orchestrator.studies.study import Study


def identity_of(study: Study) -> dict[str, str]:
    """A digest for each part, so that a refusal can say which part differs."""
    scenarios, tracks = hashlib.sha256(), hashlib.sha256()
    code: dict[str, str] = {}
    for job in study.probes:
        keys = plain_keys(job.scenario)
        # A track counts by what it holds, so that a project may be moved.
        for table, name, _ in list(files_named(keys)):
            del keys[table][name]
        # More patience changes no result, and may be just what a failed run needs.
        del keys["timeouts"]["join"], keys["timeouts"]["step"]
        scenarios.update(json.dumps(keys, sort_keys=True).encode())
        for rows in (job.plan.track, job.plan.crowd, *(job.plan.playback or ())):
            if rows is not None:
                tracks.update(rows.tobytes())
        code |= {name: _source(found) for name, found in job.plugins.items() if name not in code}
    return {
        "varied keys": _digest([vars(axis) for axis in study.axes]),
        "scenario": scenarios.hexdigest(),
        "track": tracks.hexdigest(),
        "plug-in code": _digest(code),
        "seeds": _digest([len(study.seeds), study.seeds[0], _gaps(study)]),
        "engine": study.engine,
        "curve_every": str(study.curve_every),
        "version of DOME": VERSION,
    }


def plugin_files(study: Study) -> dict[Path, bytes]:
    """The files that workers import the plug-ins from, with what they hold now."""
    files = {}
    for found in {found for job in study.probes for found in job.plugins.values()}:
        if file := _module_file(found):
            with suppress(OSError):
                files[file] = file.read_bytes()
    return files


def _gaps(study: Study) -> list[tuple[int, int]]:
    return [(n, seed) for n, seed in enumerate(study.seeds) if seed != study.seeds[0] + n]


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, default=plain).encode()).hexdigest()


def _module_file(found: type[Any]) -> Path | None:
    file = getattr(sys.modules.get(found.__module__), "__file__", None)
    return Path(file) if file and found.__module__ != "__main__" else None


def _source(found: type[Any]) -> str:
    """The class's whole module; in a script or a notebook, the code of its own methods."""
    if file := _module_file(found):
        with suppress(OSError):
            return file.read_bytes().hex()
    members = (item for kind in found.__mro__[:-1] for item in vars(kind).items())
    return repr(
        [
            (name, _code_and_constants(member))
            for name, member in members
            if name != "__firstlineno__"
        ]
    )


def _code_and_constants(member: Any) -> Any:
    if inspect.isfunction(member):
        return _code_and_constants(member.__code__), _code_and_constants(member.__defaults__)
    if isinstance(member, CodeType):
        return member.co_code, member.co_names, _code_and_constants(member.co_consts)
    if isinstance(member, tuple):
        return [_code_and_constants(item) for item in member]
    return member if isinstance(member, int | float | str) else None
