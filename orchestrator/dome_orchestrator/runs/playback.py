"""A run folder's own copy of its recording, so that it can be replayed without the source."""

from pathlib import Path

import numpy as np

from dome_broker.playback import Playback
from dome_bus.wire.sighting_rows import sighting_columns
from dome_orchestrator.files.disk import damaged, writing_to
from dome_orchestrator.runs.parquet import read_columns, write_columns

FOLDER = "recording"


def _columns(dimensions: int) -> dict[str, list[str]]:
    axes, seen = "xyz"[:dimensions], ["robot", *sighting_columns(dimensions)]
    marks = [*seen, *(f"landmark_{axis}" for axis in axes)]
    return {"poses": ["step", "robot", *axes, "heading"], "sightings": seen, "landmarks": marks}


def write_playback(run: Path, playback: Playback) -> None:
    steps, robots, numbers = playback.poses.shape
    places = np.indices((steps, robots)).reshape(2, -1).T
    poses = np.column_stack([places, playback.poses.reshape(-1, numbers)])
    with writing_to(run):
        (run / FOLDER).mkdir()
    for (name, columns), rows in zip(
        _columns(numbers - 1).items(), (poses, *playback[1:]), strict=True
    ):
        write_columns(run / FOLDER / f"{name}.parquet", dict(zip(columns, rows.T, strict=True)))


def read_playback(run: Path, steps: int, robots: int, dimensions: int) -> Playback:
    tables = []
    for name, columns in _columns(dimensions).items():
        found = read_columns(run / FOLDER / f"{name}.parquet")
        if list(found) != columns or (name == "poses" and len(found["step"]) != steps * robots):
            raise damaged(run / FOLDER / f"{name}.parquet", "it is not that of this run")
        tables.append(np.column_stack(list(found.values())))
    return Playback(tables[0][:, 2:].reshape(steps, robots, -1), *tables[1:])
