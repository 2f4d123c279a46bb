"""Telemetry in order of step and robot, without holding all of it."""

from collections.abc import Iterator

import numpy as np

from dome_orchestrator.runs.parquet import Columns, concatenate
from dome_orchestrator.scenario.results import Recorded


def telemetry_in_order(run: Recorded, *names: str) -> Iterator[Columns]:
    """Blocks of whole steps. A step is held back until no later part has any of it."""
    firsts = [int(rows["step"].min(initial=run.steps)) for rows in run.telemetry_parts("received")]
    complete_below = np.minimum.accumulate([run.steps, *firsts[:0:-1]])[::-1]
    held: list[Columns] = []
    for part, limit in zip(run.telemetry_parts(*names), complete_below, strict=False):
        rows = concatenate([*held, part])
        order = np.lexsort([rows["robot"], rows["step"]])
        ready = np.searchsorted(rows["step"][order], limit)
        held = [{name: column.take(order[ready:]) for name, column in rows.items()}]
        if ready:
            yield {name: column.take(order[:ready]) for name, column in rows.items()}
