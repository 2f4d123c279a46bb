"""Reads what each robot of a real-time run received."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgpack

from dome_agents.runtime.input_log import CLOSE, DELIVER, OPEN, START
from dome_bus.settings.sensors import POSITION
from dome_bus.vectors import Pose
from dome_bus.wire.sighting import PREDICTION, Sighting
from dome_bus.wire.tick import Tick
from dome_orchestrator.files.disk import damaged

Event = Sequence[Any]


def inputs_path(folder: Path, robot: int) -> Path:
    return folder / "inputs" / f"robot-{robot}.msgpack"


def recorded_events(path: Path) -> Iterator[Event]:
    """There are none if the robot never took part."""
    if not path.exists():
        return
    with path.open("rb") as file:
        try:
            for event in msgpack.Unpacker(file):
                yield from _brought_up_to_date(event)
        except TypeError, ValueError, msgpack.UnpackException:
            raise damaged(path, "it holds something other than events") from None


def _brought_up_to_date(event: Any) -> Iterator[Event]:
    """Release 0.1.0 logged a real robot's whole step as one event."""
    match event:
        case ["start", bool()]:
            yield START, None
        case ["step", int(step), pose, [truth, reading, *rest], read_at, _, answer, shares]:
            sightings = None
            if reading and len(reading) > 3:
                sightings = [Sighting(PREDICTION, read_at, reading[:-2], reading[-2:])]
            elif reading:
                sightings = [Sighting(POSITION, read_at, reading)]
            tick = Tick(step, sightings=sightings, pose=pose and Pose.of(pose))
            _, in_full, *_, measured = tick.to_wire(in_full=True)
            yield OPEN, step, [truth, in_full, *rest, measured], answer
            yield from ((DELIVER, step, shares), (CLOSE,))
        case ["open" | "deliver", int(), *_] | ["start" | "close" | "samples", *_]:
            yield event
        case _:
            raise ValueError


def completed_steps(path: Path) -> list[int]:
    """The steps whose inputs are all there. The robot made a row of telemetry for each."""
    steps, opened = [], 0
    for verb, *arguments in recorded_events(path):
        if verb == OPEN:
            opened = arguments[0]
        elif verb == CLOSE:
            steps.append(opened)
    return steps
