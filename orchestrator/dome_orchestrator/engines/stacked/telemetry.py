"""One large run on the stacked path, with its bodies and its telemetry."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from dome_agents.telemetry import COUNTS, Row, whole_row
from dome_broker.links.topology import Ints
from dome_bus.draws import Floats
from dome_orchestrator.engines.stacked.stack import Acted, Stack
from dome_orchestrator.runs.parquet import Ragged
from dome_orchestrator.runs.writer import RunWriter
from dome_orchestrator.scenario.job import Job

_ROWS_IN_A_PART = 200_000


def record_stacked(job: Job, writer: RunWriter, on_step: Callable[[int], None]) -> None:
    stack = Stack([job], [job.scenario.seed], with_bodies=True)
    robots, counter = stack.shape[0], _ShareCounter(stack)
    started = time.perf_counter()
    for step in range(job.scenario.steps):
        [acted] = stack.step(step)
        messages, counts = counter.count(step)
        for each in acted:
            writer.add_step(each.cohort.robots, _rows(stack, step, each, counts))
            for values, seen in each.tracker.sightings_to_keep():
                _add_sightings(writer, each.cohort.robots, values, seen)
        closest = np.linalg.norm(stack.places.to_nearest, axis=0).min() if robots > 1 else np.nan
        target = dict(zip("xyz", stack.inputs.path.positions[step].ravel(), strict=False))
        writer.end_step(target | {"closest": closest, "seeing": np.sum(stack.seeing)}, messages)
        if (step + 1) % max(_ROWS_IN_A_PART // robots, 1) == 0:
            writer.flush()
        on_step(step)
    writer.record["seconds"] = time.perf_counter() - started


def _add_sightings(writer: RunWriter, robots: Ints, values: Sequence[Any], seen: Any) -> None:
    table = np.empty((len(values) + 1, len(robots), 1))
    for row, value in zip(table, (seen, *values), strict=True):
        row[:] = value
    has_one = table[0, :, 0] > 0
    writer.add_sightings(robots[has_one], table[1:, has_one, 0])


class _ShareCounter:
    """Counts shares as the broker's network and the robots' mailboxes do."""

    def __init__(self, stack: Stack) -> None:
        self._stack = stack
        self._due: dict[int, list[tuple[Ints, Any, Any, bool]]] = {}
        """By step of arrival: receivers, copies, which are damaged, and whether they are late."""

    def count(self, step: int) -> tuple[dict[str, Any], Floats]:
        """The step's messages, and the ``COUNTS`` by robot."""
        traffic, sent = self._stack.links.traffic, self._stack.links.sent
        _, *by_cause = np.bincount(traffic.cause[sent], minlength=1).tolist()
        dropped = Counter(dict(zip(traffic.causes[1:], by_cause, strict=False)))
        launched = sent & (traffic.cause == 0)
        receivers, delays, copies, damaged = (
            np.broadcast_to(values, sent.shape)[launched]
            for values in (
                traffic.links.receivers,
                traffic.delay,
                traffic.copies,
                traffic.damage >= 0,
            )
        )
        dropped["corrupt"] += int(damaged.sum())
        for delay in np.flatnonzero(np.bincount(delays)).tolist():
            these = delays == delay
            batch = receivers[these], copies[these], damaged[these], delay > 0
            self._due.setdefault(step + delay, []).append(batch)

        counts = np.zeros((len(COUNTS), self._stack.shape[0]))
        for receivers, copies, damaged, late in self._due.pop(step, ()):
            intact = ~damaged
            weights = intact, intact & late, intact * (copies - 1), damaged * copies
            for total, weight in zip(counts, weights, strict=True):
                if weight.any():
                    total += np.bincount(receivers, weight, len(total))
        for cohort in self._stack.cohorts:
            if cohort.away:
                dropped[cohort.away[1]] += int(counts[0, cohort.rows].sum())
        if step + 1 == self._stack.scenario.steps:
            held = (damaged for due in self._due.values() for _, _, damaged, _ in due)
            dropped["delayed past the end"] = sum(int((~damaged).sum()) for damaged in held)
        return {"sent": int(sent.sum()), "dropped": +dropped}, counts


def _rows(stack: Stack, step: int, acted: Acted, counts: Any) -> Row:
    cohort, _, row, neighbours = acted
    robots, wiring = len(cohort.robots), stack.links.wiring

    def table(values: Sequence[Any], kind: type = float) -> Any:
        """With a row for each value and a column for each robot."""
        filled: Any = np.empty((len(values), robots, 1), kind)
        for index, value in enumerate(values):
            filled[index] = value
        return filled[:, :, 0]

    heard = table([neighbour.heard for neighbour in neighbours], bool).T

    def of_heard(by_slot: Any) -> Ragged:
        return Ragged(heard.sum(axis=1), by_slot.T[heard].astype(float))

    senders = wiring.by_slot(wiring.links.senders, cohort.index)[: len(neighbours), :, 0]
    ages = table([neighbour.age for neighbour in neighbours])
    mission = Row(table(row.values), [of_heard(table(one)) for one in row.lists])
    return whole_row(
        mission, step, counts[:, cohort.rows], np.nan, of_heard(senders), of_heard(ages)
    )
