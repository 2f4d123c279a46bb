"""Which robots' processes are away, and the signals that take them away and bring them back."""

from collections.abc import Iterable
from typing import TypeAlias

from dome_broker.faults.base import Fault
from dome_broker.faults.schedule import Schedule

Away: TypeAlias = dict[int, tuple[str, str]]
"""By robot: its state, such as ``dead`` or ``stopped``, and the kind of fault that caused it."""

_SIGNALS = {
    (None, "dead"): "kill",
    ("stopped", "dead"): "kill",
    (None, "stopped"): "stop",
    ("dead", None): "start",
    ("stopped", None): "continue",
}


def never_started(faults: Iterable[Fault], dt: float) -> Away:
    """The robots that have no process when the run begins."""
    deadly = (fault for fault in faults if fault.absence == "dead" and 0 in fault.span(dt))
    return {robot: ("dead", fault.kind) for fault in deadly for robot in fault.robots or ()}


def signals_before(step: int, schedule: Schedule, away: Away) -> list[tuple[str, int]]:
    """Each with its robot. ``away`` is brought up to date."""
    faults = [active.fault for active in schedule.active(step) if active.fault.absence]
    faults.sort(key=lambda fault: fault.absence == "dead")  # Being dead outweighs being stopped.
    wanted = {robot: fault for fault in faults for robot in fault.robots or ()}
    signals = []
    for robot in sorted({*wanted, *away}):
        fault, state = wanted.get(robot), away[robot][0] if robot in away else None
        if signal := _SIGNALS.get((state, fault.absence if fault else None)):
            signals.append((signal, robot))
            if fault and fault.absence:
                away[robot] = fault.absence, fault.kind
            else:
                del away[robot]
    return signals
