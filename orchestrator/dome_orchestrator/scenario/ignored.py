"""Refuses keys that the scenario's mission would ignore."""

from collections.abc import Collection
from operator import attrgetter

from dome_bus.errors import BadInput
from dome_bus.settings.keys import with_scale
from dome_bus.settings.scenario import Scenario
from dome_orchestrator.scenario.writing import declared_keys

_ONLY_FOR = {
    "track": {
        "horizon",
        "target",
        "swarm.spacing",
        "fusion",
        "predictors",
        "sensors",
        "truth",
        "control",
        "expect.max_mean_error",
        "expect.max_robot_error",
        "expect.max_loss",
        "expect.max_recovery_time",
        "expect.recovered_error",
    },
    "search": {"search", "expect.max_steady_ospa", "expect.max_final_ei"},
}
"""Keys and whole tables, by the one mission that reads them. Each fault knows its own missions."""
_OWNERS = {
    name: mission
    for name, _ in declared_keys()
    for mission, own in _ONLY_FOR.items()
    if name in own or name.partition(".")[0] in own
}


def refuse_ignored_keys(scenario: Scenario, scale: float, changed: Collection[str] = ()) -> None:
    """``changed`` names the keys that were set on top of the file, as by ``--set``.

    The file itself may give any key its default, as a run folder's scenario lists them all.
    """
    defaults = with_scale(Scenario(), scale)
    for name, mission in _OWNERS.items():
        if mission == scenario.mission or (name == "target.speed" and _has_ranges(scenario)):
            continue
        value_in = attrgetter(name)
        if name in changed or value_in(scenario) != value_in(defaults):
            raise BadInput(
                f"{name} has no meaning in a {scenario.mission} mission; "
                f'leave it out, or set mission = "{mission}"'
            )


def _has_ranges(scenario: Scenario) -> bool:
    """Left unset, these follow ``target.speed`` in any mission."""
    kinds = {fault["kind"] for fault in scenario.faults}
    return scenario.swarm.topology == "radio" or "distance-loss" in kinds
