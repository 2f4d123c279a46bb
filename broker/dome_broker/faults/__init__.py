"""Faults, by the ``kind`` that scenarios use."""

from typing import Any

from dome_broker.faults import cuts, liars, mangling, processes, sensors, truth
from dome_broker.faults.base import Fault
from dome_bus.errors import BadInput
from dome_bus.settings.keys import with_scale
from dome_bus.settings.scenario import Scenario

KINDS: dict[str, type[Fault]] = {
    "loss": cuts.Loss,
    "burst": cuts.Burst,
    "distance-loss": cuts.DistanceLoss,
    "bandwidth": cuts.Bandwidth,
    "partition": cuts.Partition,
    "one-way": cuts.OneWay,
    "delay": mangling.Delay,
    "reorder": mangling.Reorder,
    "duplicate": mangling.Duplicate,
    "corrupt": mangling.Corrupt,
    "truth-outage": truth.Outage,
    "truth-noise": truth.Noise,
    "truth-bias": truth.Bias,
    "truth-delay": truth.Delay,
    "sensor-stuck": sensors.Stuck,
    "sensor-drift": sensors.Drift,
    "sensor-outage": sensors.Outage,
    "pose-drift": sensors.PoseDrift,
    "liar": liars.Liar,
    "crash": processes.Crash,
    "pause": processes.Pause,
    "join-late": processes.JoinLate,
    "slow": processes.Slow,
    "broker-crash": processes.BrokerCrash,
}

MAX_FAULTS = 1000


def parse_fault(table: dict[str, Any], scenario: Scenario, scale: float, where: str) -> Fault:
    """Check one ``[[faults]]`` table, and fill in the lengths that it leaves unset."""
    # Not above: a real robot applies link faults too, and a board has no pydantic.
    from dome_bus.settings.validation import suggestion, validate

    kind = str(table.get("kind", "")).strip().lower()
    if kind not in KINDS:
        problem = f"= {kind[:80]!r} is unknown" if kind else "is missing"
        raise BadInput(f"{where}.kind {problem}; {suggestion(kind, KINDS)}")
    fault: Fault = with_scale(validate(KINDS[kind], table, where), scenario.unit_length(scale))
    try:
        fault.check(scenario)
    except BadInput as error:
        raise BadInput(f"{where}.{error}") from None
    return fault
