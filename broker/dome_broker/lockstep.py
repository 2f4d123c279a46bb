"""The order of a lockstep run, as a series of requests that an engine carries out.

A frame holds one step's inbox with the next step's tick, so a step is one round trip. A frame
without a tick only closes the step; a robot gets one before its process is touched.
"""

from collections.abc import Iterator
from typing import NamedTuple

from dome_broker.broker import Broker
from dome_bus.wire.tick import Tick


class Exchange(NamedTuple):
    """Send these frames, and wait until each robot has answered or failed."""

    step: int
    frames: dict[int, tuple[list[bytes] | None, Tick | None]]


class Signal(NamedTuple):
    """Signal these processes, and wait until those that come back are ready."""

    signals: list[tuple[str, int]]


class Restart(NamedTuple):
    """Replace the broker by a new one, made from its checkpoint."""


def lockstep(broker: Broker) -> Iterator[Exchange | Signal | Restart]:
    inboxes: dict[int, list[bytes]] = {}

    def closing(robots: list[int]) -> Exchange:
        return Exchange(broker.step, {r: (inboxes.pop(r), None) for r in robots if r in inboxes})

    while broker.step < broker.last_step:
        if broker.schedule.faults:
            if broker.must_crash():
                yield closing(broker.present)
                yield Restart()
                return
            if signals := broker.changes():
                yield closing([robot for _, robot in signals])
                yield Signal(signals)
        step, ticks, present = broker.step, broker.open_step(), broker.present
        yield Exchange(step, {robot: (inboxes.get(robot), ticks[robot]) for robot in present})
        carried = broker.close_step()
        inboxes = {robot: carried[robot] for robot in present if robot not in broker.away}
    yield closing(broker.present)
