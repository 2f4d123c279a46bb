"""What the orchestrator needs from a mission."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Protocol

from dome_broker.plan import Plan
from dome_bus.draws import Floats
from dome_bus.settings.scenario import Scenario

if TYPE_CHECKING:
    from dome_orchestrator.runs.folder import Run
    from dome_orchestrator.runs.writer import RunWriter
    from dome_orchestrator.scenario.job import Job

MISSIONS = {
    "track": "dome_orchestrator.tracking.mission:Tracking",
    "search": "dome_orchestrator.search.mission:Searching",
}


@dataclass(frozen=True)
class Outcome:
    """How one run went."""

    figures: dict[str, Any]
    """Numbers, and lists of them by robot. An undefined one is None."""
    curves: dict[str, Floats]
    """One number for each step, NaN where it is undefined."""


class Mission(Protocol):
    def check(self, plan: Plan, find_plugin: Callable[[str], type[Any]]) -> None:
        """Raise ``BadInput`` for what cannot run. Call ``find_plugin`` on each user's class."""

    def warm_up(self, plan: Plan) -> Sequence[str]:
        """Do once what all robots would do. Return the modules to import before they fork."""

    def method(self, scenario: Scenario) -> str:
        """The name of what is being tried: the fusion rule, or the strategy."""

    def columns(self, plan: Plan) -> tuple[Sequence[str], Sequence[str]]:
        """The ``columns`` and ``list_columns`` of the robots' side of the mission."""

    def score(self, run: "Run") -> Outcome:
        """From a run folder, read part by part."""

    def why_unscored(self, plan: Plan, figures: dict[str, Any]) -> str | None:
        """The cause, if a run that could have been scored has nothing to show."""

    def record_fast(self, job: "Job", writer: "RunWriter", on_step: Callable[[int], None]) -> bool:
        """Write one run and return True, if the mission has a quicker way than one by one."""

    def run_fast(self, jobs: Sequence["Job"], seeds: Sequence[int]) -> list[list[Outcome]] | None:
        """For each job and seed, if the mission has a quicker way than robots one by one.

        The jobs differ only in their method and its settings.
        """


def mission_of(scenario: Scenario) -> Mission:
    mission: Mission = resolve_name(MISSIONS[scenario.mission])()
    return mission
