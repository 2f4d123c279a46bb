"""The search mission, as the orchestrator sees it."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from dome_agents.search.searcher import Searcher
from dome_agents.search.strategies import STRATEGIES
from dome_broker.plan import Plan
from dome_bus.errors import BadInput
from dome_bus.settings.scenario import Scenario
from dome_orchestrator.scenario.mission import Outcome
from dome_orchestrator.scenario.parts import check_part
from dome_orchestrator.search.one_map import has_perfect_links, record_one_map, score_one_map
from dome_orchestrator.search.recorded import score_run

if TYPE_CHECKING:
    from dome_orchestrator.runs.folder import Run
    from dome_orchestrator.runs.writer import RunWriter
    from dome_orchestrator.scenario.job import Job

MOST_ROBOTS = 2000
MOST_CELLS_IN_ALL_MAPS = 100_000_000
"""About 4 GB."""


class Searching:
    def check(self, plan: Plan, find_plugin: Callable[[str], type[Any]]) -> None:
        scenario = plan.scenario
        search, robots = scenario.search, scenario.swarm.robots
        if robots > MOST_ROBOTS:
            raise BadInput(f"swarm.robots = {robots}, but a search takes at most {MOST_ROBOTS}")
        if not has_perfect_links(scenario) and robots * search.cells**2 > MOST_CELLS_IN_ALL_MAPS:
            raise BadInput(
                f"{robots} robots with a map of {search.cells**2:,} cells each are over the limit "
                f"of {MOST_CELLS_IN_ALL_MAPS:,} cells in all; raise search.cell"
            )
        if search.method not in STRATEGIES:
            known = dict.fromkeys(STRATEGIES, "")  # Only to suggest the nearest name.
            check_part(
                "search.method", search.method, search.options, known, "goal",
                briefing=plan.briefing(0, [0.0] * 3), find_plugin=find_plugin,
            )  # fmt: skip

    def warm_up(self, plan: Plan) -> Sequence[str]:
        return ["dome_orchestrator.search.preload"]

    def method(self, scenario: Scenario) -> str:
        return scenario.search.method

    def columns(self, plan: Plan) -> tuple[Sequence[str], Sequence[str]]:
        return Searcher.columns, Searcher.list_columns

    def score(self, run: "Run") -> Outcome:
        return score_run(run)

    def why_unscored(self, plan: Plan, figures: dict[str, Any]) -> str | None:
        return None  # Every step is scored, even if no robot reports.

    def run_fast(self, jobs: Sequence["Job"], seeds: Sequence[int]) -> list[list[Outcome]] | None:
        scenario = jobs[0].scenario
        if not has_perfect_links(scenario) or scenario.expect.min_distance is not None:
            return None
        return [[score_one_map(job.changed(seed=seed)) for seed in seeds] for job in jobs]

    def record_fast(self, job: "Job", writer: "RunWriter", on_step: Callable[[int], None]) -> bool:
        # One by one, a plug-in that fails or hangs takes only its own robot down.
        if job.plugins or not has_perfect_links(job.scenario):
            return False
        record_one_map(job, writer, on_step)
        return True
