"""Holds a run against its ``[expect]`` table. A miss says when and where."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from dome_broker.faults.base import Fault
from dome_broker.plan import Plan
from dome_bus.draws import Floats
from dome_orchestrator.scenario.mission import Outcome

_DWELL = 1.0
"""Seconds over which the error is averaged, to count as recovered."""
_TOLERANCE = 1.5


class Verdict(NamedTuple):
    key: str
    limit: float
    value: float | None
    met: bool
    detail: str


def judge(plan: Plan, outcome: Outcome) -> list[Verdict]:
    return list(_verdicts(plan, outcome))


def _verdicts(plan: Plan, outcome: Outcome) -> Iterator[Verdict]:
    expect, dt = plan.scenario.expect, plan.scenario.dt
    figures, curves = outcome.figures, outcome.curves

    def verdict(key: str, value: float | None, detail: str) -> Verdict:
        limit = getattr(expect, key)
        if value is None:
            return Verdict(key, limit, None, False, f"it could not be measured{detail}")
        met = value <= limit if key.startswith("max") else value >= limit
        return Verdict(key, limit, value, met, f"it was {value:.4g}{detail}")

    def when(name: str, worst: Any) -> str:
        curve = curves.get(name, np.array([]))
        return f", worst at {worst(curve) * dt:g} s" if np.isfinite(curve).any() else ""

    errors = {r: e for r, e in enumerate(figures.get("robot_errors", ())) if e is not None}
    worst = max(errors, key=errors.__getitem__, default=None)
    peak = when("error", np.nanargmax) + ("" if worst is None else f" and on robot {worst}")
    if expect.max_mean_error is not None:
        yield verdict("max_mean_error", figures.get("mean_error"), peak)
    if expect.max_robot_error is not None:
        yield verdict("max_robot_error", None if worst is None else errors[worst], peak)
    if expect.max_loss is not None:
        yield verdict("max_loss", figures.get("loss"), peak)
    if expect.max_steady_ospa is not None:
        yield verdict("max_steady_ospa", figures.get("steady_ospa"), "")
    if expect.max_final_ei is not None:
        yield verdict("max_final_ei", figures.get("final_ei"), "")
    if expect.min_availability is not None:
        lacking = figures.get("least_available_robot")
        where = when("availability", np.nanargmin) + (
            "" if lacking is None else f" and on robot {lacking}"
        )
        yield verdict("min_availability", figures.get("availability"), where)
    if expect.min_distance is not None:
        pair = figures.get("closest_robots")
        where = f", between robots {pair[0]} and {pair[1]}" if pair else ""
        yield verdict(
            "min_distance", figures.get("least_distance"), when("closest", np.nanargmin) + where
        )
    if expect.max_recovery_time is not None:
        yield verdict("max_recovery_time", *_slowest_recovery(plan, outcome))


def has_ended_fault(plan: Plan) -> bool:
    """Without one, there is no recovery to time."""
    return any(fault.span(plan.scenario.dt).stop < plan.scenario.steps for fault in plan.faults)


def _slowest_recovery(plan: Plan, outcome: Outcome) -> tuple[float | None, str]:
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
