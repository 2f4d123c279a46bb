"""The telemetry in order, with what really happened beside it."""

from collections.abc import Iterator

import numpy as np

from dome_orchestrator.runs.folder import Run
from dome_orchestrator.runs.ordering import telemetry_in_order
from dome_orchestrator.runs.parquet import Columns
from dome_orchestrator.scenario.view import Export


def scored_rows(run: Run, export: Export) -> Iterator[Columns]:
    """Blocks of whole steps, with ``time`` and the mission's scores."""
    for rows in telemetry_in_order(run):
        yield {"time": np.round(rows["step"] * run.scenario.dt, 9)} | rows | export.scores(rows)
