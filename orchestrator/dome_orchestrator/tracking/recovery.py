"""How long the error takes to come back down once a fault has ended."""

import numpy as np

from dome_broker.faults.base import Fault
from dome_broker.plan import Plan
from dome_bus.draws import Floats
from dome_orchestrator.scenario.results import Outcome

_DWELL = 1.0
"""Seconds over which the error is averaged, to count as recovered."""
_TOLERANCE = 1.5


def slowest_recovery(plan: Plan, outcome: Outcome) -> tuple[float | None, str]:
    scenario, error = plan.scenario, outcome.curves.get("error", np.array([]))
    spans = [(fault, fault.span(scenario.dt)) for fault in plan.faults]
    ended = [(fault, span.stop) for fault, span in spans if span.stop < len(error)]
    if not ended:
        return None, ": no fault ended within the run"
    threshold = scenario.expect.recovered_error
    if threshold is None:
        before = error[: min(span.start for _, span in spans)]
        if not np.isfinite(before).any():
            return None, ": no step came before the faults, so set expect.recovered_error"
        threshold = _TOLERANCE * float(np.nanmean(before))

    # Robots that another fault keeps away are not waited for.
    away = np.zeros(len(error))
    for robot in {robot for fault, _ in spans if fault.absence for robot in fault.robots or ()}:
        gone = np.zeros(len(error), bool)
        for fault, span in spans:
            gone[span.start : span.stop] |= bool(fault.absence) and robot in (fault.robots or ())
        away += gone
    all_back = outcome.curves["availability"] * scenario.swarm.robots + away > (
        scenario.swarm.robots - 0.5
    )
    settled = _mean_from_each_step(np.where(all_back, error, np.nan), scenario.dt) <= threshold

    slowest, detail = -1.0, ""
    for fault, end in ended:
        about = f" after the {_describe(fault)} that ended at {end * scenario.dt:g} s"
        if not settled[end:].any():
            return None, f": the error never came back under {threshold:.4g} m{about}"
        seconds = round(int(settled[end:].argmax()) * scenario.dt, 9)
        if seconds > slowest:
            slowest, detail = seconds, f" s to get under {threshold:.4g} m{about}"
    return slowest, detail


def _mean_from_each_step(curve: Floats, dt: float) -> Floats:
    width = max(round(_DWELL / dt), 1)
    padded = np.concatenate([curve, np.full(width - 1, np.nan)])
    return np.convolve(padded, np.full(width, 1 / width), mode="valid")


def _describe(fault: Fault) -> str:
    return fault.kind + (f" of robots {list(fault.robots)}" if fault.robots else "")
