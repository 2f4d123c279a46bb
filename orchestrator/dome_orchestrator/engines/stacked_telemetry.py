"""One large run on the stacked path, with its bodies and its telemetry."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from dome_agents.mission import Neighbour, Row
from dome_bus.rows import RowWriter
from dome_orchestrator.engines.stacked import Stack
from dome_orchestrator.runs.parquet import Columns, Ragged
from dome_orchestrator.runs.writer import RunWriter
from dome_orchestrator.scenario.job import Job

_ROWS_IN_A_PART = 200_000


def record_stacked(job: Job, writer: RunWriter, on_step: Callable[[int], None]) -> None:
    stack = Stack([job], [job.scenario.seed], with_bodies=True)
    world = RowWriter(("step", *"xyz"[: job.plan.dimensions], "closest", "lateness"))
    started = time.perf_counter()
    for step in range(job.scenario.steps):
        [(row, neighbours)] = stack.step(step)
        writer.add_rows(_rows(stack, step, row, neighbours))
        closest = np.nan if stack.nearest is None else np.linalg.norm(stack.nearest, axis=1).min()
        world.add((step, *stack.inputs.path.positions[step].ravel(), closest, np.nan))
        messages = _messages(stack) if neighbours else {"sent": 0, "dropped": {}}
        writer.add_report({"columns": world.columns, "world": world.take(), "messages": messages})
        if (step + 1) % max(_ROWS_IN_A_PART // job.scenario.swarm.robots, 1) == 0:
            writer.flush()
        writer.flush_if_due()
        on_step(step)
    writer.record["seconds"] = time.perf_counter() - started


def _messages(stack: Stack) -> dict[str, Any]:
    traffic = stack.links.traffic
    _, *counts = np.bincount(traffic.cause[stack.links.real]).tolist()
    dropped = {cause: n for cause, n in zip(traffic.causes[1:], counts, strict=False) if n}
    return {"sent": int(stack.links.real.sum()), "dropped": dropped}


def _rows(stack: Stack, step: int, row: Row, neighbours: Sequence[Neighbour[Any]]) -> Columns:
    robots, slots = stack.links.shape[0], len(neighbours)

    def column(value: Any) -> Any:
        return np.broadcast_to(value, (robots, 1))[:, 0]

    def table(values: Sequence[Any]) -> Any:
        return np.reshape([column(value) for value in values], (slots, robots)).T

    heard = table([neighbour.heard for neighbour in neighbours]).astype(bool)
    lists = {
        "heard": list(stack.links.senders[:slots]),
        "ages": [neighbour.age for neighbour in neighbours],
        "weights": row.lists[0],
    }
    fixed = {
        "step": step,
        "robot": np.arange(robots)[:, None],
        **dict(zip(stack.trackers[0].columns, row.values, strict=True)),
        "received": stack.links.up[:slots].sum(axis=0),
        **dict.fromkeys(("late", "duplicated", "rejected"), 0),
        "latency": np.nan,
    }
    rows: Columns = {name: column(value).astype(float) for name, value in fixed.items()}
    rows["robot"] = np.arange(robots)
    for name, values in lists.items():
        rows[name] = Ragged(heard.sum(axis=1), table(values)[heard].astype(float))
    return rows
