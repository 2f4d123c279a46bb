"""How a mission shows a run: in words, on a page and in an export. It gives only plain data."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from dome_broker.plan import Plan
from dome_bus.settings.scenario import Scenario
from dome_orchestrator.scenario.results import Scored

Data = dict[str, Any]
Places = dict[str, tuple[float, ...] | list[Sequence[float]]]
"""By name: a tuple for one point, or a list of any number of them."""


class Drawing(NamedTuple):
    """How much of a run a page holds."""

    robots: int
    """The first so many. The others count only in means."""
    decimals: int
    """Of a length in metres."""


class Charts:
    """Gathers what a mission's script draws, part by part and in bounded memory."""

    columns: Sequence[str] = ()
    """The telemetry that it needs. With ``weights``, the replay shows the trust in each link."""
    replayed: Sequence[str] = ()
    """Those that the replay shows for each robot, after its position."""

    def setting(self) -> Data:
        """What its script needs that does not change as the run goes."""
        return {}

    def add_world(self, rows: Data, known: int, every: int) -> Data:
        """The replay's share of these rows: one step in ``every``, of the ``known`` so far."""
        return {"step": []}

    def add_rows(self, rows: Data) -> None:
        return None

    def curves(self) -> Data:
        """The sum of the rows so far."""
        return {}

    def of_whole_run(self, run: Scored, is_over: bool) -> Data:
        """What cannot be gathered part by part."""
        return {}

    def so_far(self) -> tuple[str, Data]:
        """For the live view: a sentence, and large figures by label."""
        return "", {}


class Export(ABC):
    """What one run's export has besides the telemetry. A ``row`` includes its scores."""

    plotted: Sequence[str]
    """The columns that are worth a plot."""
    lists: Sequence[str] = ()
    """The columns of lists that a row needs."""

    @abstractmethod
    def scores(self, rows: Data) -> Data:
        """More columns for these rows: what really happened, and how far off they were."""

    @abstractmethod
    def world(self, row: Data) -> Places:
        """Where things really were in that row's step. Steps come in order."""

    @abstractmethod
    def beliefs(self, row: Data) -> Places:
        """Where the robot took them to be."""


class View(ABC):
    script: Path
    """Defines ``mission`` for the page. The report's ``viewer.js`` says what that must have."""

    @abstractmethod
    def subject(self, scenario: Scenario) -> str:
        """A few words for a page's title."""

    @abstractmethod
    def headline(self, summary: Data) -> tuple[str, bool]:
        """The result in a sentence, and whether it is plainly good."""

    @abstractmethod
    def stats(self, summary: Data) -> Data:
        """A report's large figures, by label."""

    @abstractmethod
    def lines(self, summary: Data) -> list[str]:
        """For the terminal."""

    @abstractmethod
    def charts(self, plan: Plan, drawing: Drawing) -> Charts: ...

    @abstractmethod
    def export(self, run: Scored) -> Export: ...
