"""The telemetry in order, with what really happened beside it."""

from collections.abc import Iterator

import numpy as np

from dome_orchestrator.metrics.errors import Errors
from dome_orchestrator.runs.folder import Run
from dome_orchestrator.runs.ordering import telemetry_in_order
from dome_orchestrator.runs.parquet import Columns


def scored_rows(run: Run) -> Iterator[Columns]:
    """Blocks of whole steps, with ``time``, and the target and the error or a search's scores."""
    scenario = run.scenario
    errors = None
    if scenario.mission == "track":
        world, axes = run.world_columns(), "xyz"[: run.plan.dimensions]
        by_step = {f"target_{axis}": world[axis][: run.steps] for axis in axes}
        errors = Errors(
            "social", "ahead", np.column_stack([*by_step.values()]), scenario.horizon, 0
        )
    else:
        by_step = {name: run.outcome.curves[name] for name in ("ospa", "ei")}
    for rows in telemetry_in_order(run):
        steps = rows["step"]
        scores = {name: values[steps] for name, values in by_step.items()}
        scores |= {"error": errors.of(rows)} if errors else {}
        yield {"time": np.round(steps * scenario.dt, 9)} | rows | scores
