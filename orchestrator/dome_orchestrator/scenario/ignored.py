"""Refuses keys that the scenario's mission would ignore."""

from collections.abc import Collection
from functools import cache
from operator import attrgetter

from dome_bus.errors import BadInput
from dome_bus.settings.keys import with_scale
from dome_bus.settings.scenario import Scenario
from dome_orchestrator.scenario.mission import Mission, Missions
from dome_orchestrator.scenario.writing import declared_keys


def refuse_ignored_keys(
    scenario: Scenario, missions: Missions, scale: float, changed: Collection[str] = ()
) -> None:
    """``changed`` names the keys that were set on top of the file, as by ``--set``.

    The file itself may give any key its default, as a run folder's scenario lists them all.
    """
    defaults = with_scale(Scenario(), scale)
    for name, owner in _foreign_keys(missions[scenario.mission], tuple(missions.values())).items():
        value_in = attrgetter(name)
        if name in changed or value_in(scenario) != value_in(defaults):
            raise BadInput(
                f"{name} has no meaning in a {scenario.mission} mission; "
                f'leave it out, or set mission = "{owner}"'
            )


@cache
def _foreign_keys(own: Mission, missions: tuple[Mission, ...]) -> dict[str, str]:
    """The keys that only other missions read, each with the name of one that does."""
    return {
        name: other.name
        for name, _ in declared_keys()
        for other in missions
        if other.reads(name) and not own.reads(name)
    }
