"""The scenario that a comparison or a sweep varies, and what is measured in its runs."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from dome_orchestrator.scenario.files import (
    Settings,
    Source,
    parse_settings,
    read_keys,
    with_settings,
)
from dome_orchestrator.scenario.job import Job
from dome_orchestrator.studies.options import drop_unaccepted
from dome_orchestrator.studies.track_cache import TrackCache


class Measures(NamedTuple):
    """Names, with their labels."""

    figures: dict[str, str]
    curves: dict[str, str]

    @property
    def ranked(self) -> list[str]:
        """The figures that methods are judged by. Lower is better."""
        return list(self.figures)[:2]


MEASURES = {
    "track": Measures(
        {
            "loss": "Loss",
            "mean_error": "Mean error (m)",
            "one_step_loss": "One-step loss",
            "one_step_error": "One-step error (m)",
            "availability": "Availability",
            "radius_coverage": "Radius coverage",
            "scored_steps": "Scored steps",
        },
        {"error": "Error (m)", "loss": "Loss in a step", "availability": "Availability"},
    ),
    "search": Measures(
        {
            "steady_ospa": "Steady OSPA (m)",
            "final_ei": "Final EI",
            "availability": "Availability",
        },
        {"ospa": "OSPA (m)", "ei": "Exploration inefficiency"},
    ),
}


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
    ) -> "Base":
        keys, path = read_keys(source)
        settings = parse_settings(settings)
        keys = with_settings(keys, settings)
        if track is not None:
            keys = with_settings(keys, {"target.track": str(track)})
        if path is None:
            return cls(keys, "the scenario", changed=tuple(settings))
        return cls(
            keys, str(source or "default"), path.parent, Path(track or path).stem, tuple(settings)
        )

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
        return f"{value.__module__}:{value.__qualname__}"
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
    except (LookupError, TypeError, ValueError):
        return None
    return keys
