"""A run's summary: the mission's figures, and those that every run has."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from dome_agents.telemetry import COUNTS
from dome_broker.links.topology import to_nearest
from dome_broker.plan import Plan
from dome_orchestrator.runs.expectations import judge
from dome_orchestrator.runs.stored import StoredRun
from dome_orchestrator.scenario.mission import Mission
from dome_orchestrator.scenario.results import Outcome

_LATENCY_BINS = np.geomspace(1e-6, 1e3, 4001)
"""Seconds. Percentiles come from a histogram, in bounded memory and to half a per cent."""
_SHARE_FAULTS = {"wrongly attributed", "oversized", "not finite", "from the future"}


def outcome_of(run: StoredRun) -> Outcome:
    scenario = run.scenario
    scored = run.mission.score(run)
    counts: Counter[str] = Counter()
    reported = np.zeros(scenario.swarm.robots, int)
    latencies = np.zeros(len(_LATENCY_BINS) - 1, int)
    world = run.world_columns()
    on_time = 0
    for rows in run.telemetry_parts(*COUNTS, "latency"):
        counts.update({name: int(rows[name].sum()) for name in COUNTS})
        reported += np.bincount(rows["robot"], minlength=len(reported))
        if scenario.clock == "realtime":
            latencies += np.histogram(rows["latency"], _LATENCY_BINS)[0]
            on_time += int((world["lateness"][rows["step"]] + rows["latency"] < scenario.dt).sum())

    figures = scored.figures | {"messages": _messages(run.record, counts)}
    curves = dict(scored.curves)
    if reported.min() < run.steps:
        figures["least_available_robot"] = int(reported.argmin())
    if "closest" in world and np.isfinite(closest := world["closest"][: run.steps]).any():
        curves["closest"] = closest
        figures["least_distance"] = float(np.nanmin(closest))
        if separation := scenario.control.min_separation:
            figures["breaches"] = int((closest < separation).sum())
        if scenario.expect.min_distance is not None:
            figures["closest_robots"] = _closest_robots(run, int(np.nanargmin(closest)))
    if scenario.clock == "realtime":
        figures["on_time"] = on_time / int(reported.sum()) if reported.any() else None
        figures["latency"] = {f"p{p}": _percentile(latencies, p) for p in (50, 99)}
    return Outcome(figures, curves)


def summarise(run: StoredRun, outcome: Outcome) -> dict[str, Any]:
    scenario, record = run.scenario, run.record
    verdicts = judge(run.mission, run.plan, outcome)
    status, failures = record["status"], record["failures"]
    if status == "finished" and (
        failures := list(why_nothing_to_show(run.mission, run.plan, outcome))
    ):
        status = "failed"
    return {
        "run": str(run.folder),
        "status": status,
        "mission": scenario.mission,
        "method": run.mission.method(scenario),
        "engine": record["engine"],
        "seed": scenario.seed,
        "robots": scenario.swarm.robots,
        "steps": run.steps,
        **dict.fromkeys(("least_distance", "breaches")),
        **outcome.figures,
        **run.mission.yardsticks(run, status == "finished" and record.get("yardsticks", False)),
        "steps_per_second": run.steps / record["seconds"] if record["seconds"] > 0 else None,
        "notes": [*record["notes"], *_breach_notes(run, outcome)],
        "failures": failures,
        "expectations": [verdict._asdict() for verdict in verdicts],
        "passed": status == "finished" and all(verdict.met for verdict in verdicts),
    }


def _breach_notes(run: StoredRun, outcome: Outcome) -> Iterator[str]:
    if steps := outcome.figures.get("breaches"):
        yield (
            f"in {steps:,} steps, two robots were closer than control.min_separation = "
            f"{run.scenario.control.min_separation:g} m; check the bodies' braking_time, or real "
            "robots' [safety] and poses. expect.min_distance fails such a run"
        )


def why_nothing_to_show(mission: Mission, plan: Plan, outcome: Outcome) -> Iterator[str]:
    """Why a run that came to its end shows nothing."""
    if why := mission.why_unscored(plan, outcome.figures):
        yield f"nothing was scored: {why}"
    messages = outcome.figures.get("messages")
    if not messages or messages["delivered"]:
        return
    if messages["rejected"]:
        yield f"all {messages['rejected']:,} shares that reached a robot were rejected as damaged"
    elif not messages["sent"] and (causes := _SHARE_FAULTS & messages["rejected_by_broker"].keys()):
        yield f"the broker rejected every share, as {' or '.join(sorted(causes))}"


def _messages(record: dict[str, Any], counts: Counter[str]) -> dict[str, Any]:
    """The broker counts what was sent and dropped. Only the robots can say what was delivered."""
    sent, dropped = record["sent"], sum(record["dropped"].values())
    return {
        "sent": sent,
        "delivered": counts["received"],
        "dropped": dropped,
        "lost": sent - counts["received"] - dropped,
        "dropped_by": record["dropped"],
        "late": counts["late"],
        "duplicated": counts["duplicated"],
        "rejected": counts["rejected"],
        "rejected_by_broker": record["rejected"],
    }


def _percentile(histogram: Any, percent: int) -> float | None:
    if not histogram.any():
        return None
    rank = np.searchsorted(np.cumsum(histogram), histogram.sum() * percent / 100)
    return float(_LATENCY_BINS[rank + 1])


def _closest_robots(run: StoredRun, step: int) -> list[int] | None:
    """A robot that is away stands where it last reported."""
    axes = "xyz"[: run.plan.dimensions]
    places = np.full((run.scenario.swarm.robots, len(axes)), np.nan)
    for rows in run.telemetry_parts(*axes):
        so_far = rows["step"] <= step
        places[rows["robot"][so_far]] = np.column_stack([rows[axis][so_far] for axis in axes])
    robots = np.flatnonzero(np.isfinite(places[:, 0]))
    if len(robots) < 2:
        return None
    places = places[robots]
    ways = to_nearest(places)
    first = int(np.linalg.norm(ways, axis=1).argmin())
    apart = np.linalg.norm(places - places[first] - ways[first], axis=1)
    apart[first] = np.inf
    return sorted(robots[[first, int(apart.argmin())]].tolist())
