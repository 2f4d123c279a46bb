"""Reads what each robot of a real-time run received."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgpack

from dome_orchestrator.files.disk import damaged


def inputs_path(folder: Path, robot: int) -> Path:
    return folder / "inputs" / f"robot-{robot}.msgpack"


def recorded_events(path: Path) -> Iterator[list[Any]]:
    with path.open("rb") as file:
        try:
            for event in msgpack.Unpacker(file):
                if not isinstance(event, list) or not event:
                    raise ValueError
                yield event
        except (ValueError, msgpack.UnpackException):
            raise damaged(path, "it holds something other than events") from None


def completed_steps(path: Path) -> list[int]:
    """The steps whose inputs are all there. The robot made a row of telemetry for each."""
    steps, opened = [], 0
    for verb, *arguments in recorded_events(path) if path.exists() else ():
        if verb in ("open", "step") and arguments:
            opened = arguments[0]
        # A field robot logs a whole step as one event.
        if verb in ("close", "step"):
            steps.append(opened)
    return steps
