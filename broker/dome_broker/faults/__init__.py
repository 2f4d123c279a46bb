"""Faults, by the ``kind`` that scenarios use."""

from pkgutil import resolve_name
from typing import Any

from dome_broker.faults.base import Fault
from dome_bus.errors import BadInput
from dome_bus.settings.keys import with_scale
from dome_bus.settings.scenario import Scenario

KINDS = {
    "loss": "dome_broker.faults.cuts:Loss",
    "burst": "dome_broker.faults.cuts:Burst",
    "distance-loss": "dome_broker.faults.cuts:DistanceLoss",
    "bandwidth": "dome_broker.faults.cuts:Bandwidth",
    "partition": "dome_broker.faults.cuts:Partition",
    "one-way": "dome_broker.faults.cuts:OneWay",
    "delay": "dome_broker.faults.mangling:Delay",
    "reorder": "dome_broker.faults.mangling:Reorder",
    "duplicate": "dome_broker.faults.mangling:Duplicate",
    "corrupt": "dome_broker.faults.mangling:Corrupt",
    "truth-outage": "dome_broker.faults.truth:Outage",
    "truth-noise": "dome_broker.faults.truth:Noise",
    "truth-bias": "dome_broker.faults.truth:Bias",
    "truth-delay": "dome_broker.faults.truth:Delay",
    "sensor-stuck": "dome_broker.faults.sensors:Stuck",
    "sensor-drift": "dome_broker.faults.sensors:Drift",
    "liar": "dome_broker.faults.liars:Liar",
    "crash": "dome_broker.faults.processes:Crash",
    "pause": "dome_broker.faults.processes:Pause",
    "join-late": "dome_broker.faults.processes:JoinLate",
    "slow": "dome_broker.faults.processes:Slow",
    "broker-crash": "dome_broker.faults.processes:BrokerCrash",
}

MAX_FAULTS = 1000


def parse_fault(table: dict[str, Any], scenario: Scenario, scale: float, where: str) -> Fault:
    """Check one ``[[faults]]`` table, and fill in the lengths that it leaves unset."""
    from dome_bus.settings.validation import suggestion, validate

    kind = str(table.get("kind", "")).strip().lower()
    if kind not in KINDS:
        problem = f"= {kind[:80]!r} is unknown" if kind else "is missing"
        raise BadInput(f"{where}.kind {problem}; {suggestion(kind, KINDS)}")
    fault: Fault = with_scale(validate(resolve_name(KINDS[kind]), table, where), scale)
    try:
        fault.check(scenario)
    except BadInput as error:
        raise BadInput(f"{where}.{error}") from None
    return fault
