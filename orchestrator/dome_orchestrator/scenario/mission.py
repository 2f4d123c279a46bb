"""What the orchestrator needs from a mission. Each job and each run carries its own.

The missions themselves are built on the engines, so the layers below them are handed one, and
never ask which it is.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from dome_broker.plan import Plan
from dome_bus.errors import BadInput
from dome_bus.settings.scenario import Scenario
from dome_bus.settings.target import Target
from dome_orchestrator.scenario.results import Outcome, Recorded
from dome_orchestrator.scenario.view import View
from dome_orchestrator.scenario.world_data import WorldData

FindPlugin = Callable[[str], type[Any]]
Measured = dict[str, tuple[float | None, str]]
"""By key of ``[expect]``: the run's value, and words to follow it, such as when it was worst."""


class Measures(NamedTuple):
    """Names, with their labels."""

    figures: dict[str, str]
    curves: dict[str, str]

    @property
    def ranked(self) -> list[str]:
        """The figures that methods are judged by. Lower is better."""
        return list(self.figures)[:2]


@dataclass(frozen=True, kw_only=True)
class Laws:
    """What ``dome analyze`` and ``dome plan`` know of a mission. Keys are dotted."""

    curves: tuple[str, ...] = ()
    """Those for which a law over time is sought."""
    figures: tuple[str, ...]
    """What is analyzed where there are no curves."""
    depend_on_length: tuple[str, ...]
    """Totals and figures of a run's end. To the others, a longer run is the same configuration."""
    upper_bounds: Mapping[str, float | str]
    """By figure or curve: a number, or the key that sets it."""
    unit_keys: Mapping[str, str] = field(default_factory=dict)
    """For "s" and "m": a key that can cancel that unit."""
    grid: tuple[str, ...] = ()
    """Keys that are variables even where they are fixed. Its counts are all of one kind."""
    densities: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By name: the key of a count, then those of areas. The first area that is set divides it."""
    beyond_grid: tuple[str, ...] = ()
    """Keys that become variables once any key outside the grid varies."""
    smallest_team: Callable[[Mapping[str, Any]], tuple[int, str]] | None = None
    """For a mission whose law fails in small teams: the fewest robots, and what needs them."""
    team_notes: Callable[[Mapping[str, Any], int], list[str]] | None = None
    """Doubts about a planned team of this size."""


class Mission(ABC):
    name: str
    """As the key ``mission`` gives it."""
    own_keys: tuple[str, ...]
    """Keys and whole tables that it reads, and not every mission does."""
    method_table: str
    """The table whose ``method`` is what is being tried."""
    methods_are: str
    """What users call them, such as "strategies"."""
    least_and_most: tuple[str, str] | None = None
    """The methods with no cooperation, and with all that there could be."""
    choices: Mapping[str, tuple[str, Mapping[str, type[Any]]]]
    """By table: the key that picks a class, and the built-in ones that take its ``options``."""
    measures: Measures
    """What comparisons and sweeps keep of a run."""
    summary_figures: tuple[str, ...]
    """Those without which a stored summary is damaged."""
    laws: Laws
    view: View
    extra_libraries: str | None = None
    """Says what its robots need beyond pyzmq, msgpack and NumPy, if anything."""
    preload: Callable[[Plan], None] | None = None
    """Does once what all robots would do. It is pickled, and called before they are forked."""

    def reads(self, key: str) -> bool:
        """Whether a dotted key, or a table, is among its own."""
        return key in self.own_keys or key.partition(".")[0] in self.own_keys

    def method(self, scenario: Scenario) -> str:
        return str(getattr(scenario, self.method_table).method)

    @abstractmethod
    def built_in_methods(self) -> Sequence[str]: ...

    @abstractmethod
    def check(self, plan: Plan, find_plugin: FindPlugin) -> None:
        """Raise ``BadInput`` for what cannot run. Call ``find_plugin`` on each user's class."""

    @abstractmethod
    def columns(self, plan: Plan) -> tuple[Sequence[str], Sequence[str]]:
        """The ``columns`` and ``list_columns`` of the robots' side of the mission."""

    @abstractmethod
    def score(self, run: Recorded) -> Outcome:
        """From a run folder, read part by part."""

    @abstractmethod
    def track_world(self, target: Target, dt: float) -> WorldData:
        """Read the scenario's track."""

    def completed(
        self, keys: dict[str, Any], world: WorldData, changed: Collection[str]
    ) -> dict[str, Any]:
        """The keys, with this mission's own defaults. Their lengths are in metres by now."""
        return keys

    def recorded_world(self, scenario: Scenario) -> WorldData:
        """Read the scenario's recording."""
        raise BadInput(f"a {self.name} mission runs on no recording")

    def yardsticks(self, run: Recorded, are_wanted: bool) -> dict[str, Any]:
        """Figures for a run's summary, of what other methods make of its inputs."""
        return {}

    def why_not(self, scenario: Scenario, method: str) -> str | None:
        """Why a built-in method cannot run in this scenario, if it cannot."""
        return None

    def why_unscored(self, plan: Plan, figures: dict[str, Any]) -> str | None:
        """The cause, if a run that could have been scored has nothing to show."""
        return None

    @abstractmethod
    def measure(self, plan: Plan, outcome: Outcome) -> Measured:
        """For its own keys of ``[expect]``."""

    @abstractmethod
    def scale_of(self, figure: str, scenario: Scenario) -> dict[str, Any]:
        """The keys that define a figure. It can be ranked only among runs in which they agree."""

    @abstractmethod
    def task_of(self, scenario: Scenario) -> object:
        """What the team is asked to do, as against what it has to do it with, or for how long."""


Missions = Mapping[str, Mission]
"""By name."""
