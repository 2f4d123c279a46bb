"""The scenario that a comparison or a sweep varies."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

from dome_orchestrator.scenario.files import (
    Settings,
    Source,
    name_of,
    read_scenario,
    with_settings,
)
from dome_orchestrator.scenario.job import Job
from dome_orchestrator.studies.options import drop_unaccepted
from dome_orchestrator.studies.track_cache import TrackCache


@dataclass(frozen=True)
class Base:
    keys: dict[str, Any]
    origin: str
    """What errors call it."""
    folder: Path = Path()
    """Where plug-ins are looked for, after the current folder."""
    name: str = "run"
    changed: tuple[str, ...] = ()
    """The keys that were set on top of the scenario's file."""
    stored: bool = False
    tracks: TrackCache = field(default_factory=TrackCache, compare=False, repr=False)

    @classmethod
    def read(
        cls, source: Source, track: str | PathLike[str] | None = None, settings: Settings = None
    ) -> Base:
        given = read_scenario(source, track, settings)
        origin = str(source or "default") if given.path else "the scenario"
        return cls(given.keys, origin, given.folder, given.name, given.changed)

    def job(self, settings: Mapping[str, Any]) -> Job:
        origin = f"{self.origin} with {describe(settings)}" if settings else self.origin
        keys = with_settings(self.keys, settings)
        drop_unaccepted(keys, settings, self.folder)
        changed = *self.changed, *settings
        job = self.tracks.make_job(keys, origin, self.folder, changed=changed, stored=self.stored)
        return replace(job, name=self.name)


def plain(value: Any) -> Any:
    """What JSON has in place of a class, a path or a NumPy value."""
    if isinstance(value, type):
        return name_of(value)
    return value.tolist() if hasattr(value, "tolist") else str(value)


def text_of(value: Any) -> str:
    """A key's value as a name: words as they are, and the rest as JSON."""
    text = json.dumps(value, default=plain, ensure_ascii=False)
    return str(json.loads(text)) if text.startswith('"') else text


def describe(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{key} = {text_of(value)[:60]}" for key, value in settings.items())


def value_at(keys: Any, dotted: str) -> Any:
    """None where there is no such key."""
    try:
        for part in dotted.split("."):
            keys = keys[int(part)] if isinstance(keys, list) else keys[part]
    except LookupError, TypeError, ValueError:
        return None
    return keys
