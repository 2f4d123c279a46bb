"""The search mission, as the orchestrator sees it.

Every command loads this module, so what needs Numba is imported only where it is used.
"""

from collections.abc import Collection, Sequence
from typing import Any

from dome_broker.plan import Plan
from dome_bus.errors import BadInput
from dome_bus.settings.scenario import Scenario
from dome_bus.settings.target import Target
from dome_orchestrator.engines.quick import QuickMission, QuickPaths
from dome_orchestrator.scenario.mission import FindPlugin, Laws, Measured, Measures
from dome_orchestrator.scenario.parts import check_part
from dome_orchestrator.scenario.results import Outcome, Recorded
from dome_orchestrator.scenario.world_data import WorldData
from dome_orchestrator.search.keys import check_keys, completed
from dome_orchestrator.search.preload import preload
from dome_orchestrator.search.view import SearchView

MOST_ROBOTS = 2000
MOST_CELLS_IN_ALL_MAPS = 100_000_000
"""About 4 GB."""


class Searching(QuickMission):
    name = "search"
    own_keys = (
        "search",
        "horizon",
        "target",
        "sensors",
        "obstacles",
        *(f"control.{name}" for name in ("body", "options", "min_separation", "max_yaw_rate")),
        "expect.max_steady_ospa",
        "expect.max_final_ei",
    )
    method_table, methods_are = "search", "strategies"
    choices = {"search": ("method", {})}
    measures = Measures(
        {
            "steady_ospa": "Steady OSPA (m)",
            "final_ei": "Final EI",
            "gospa": "GOSPA (m)",
            "idf1": "IDF1",
            "identity_switches": "Identity switches",
            "horizon_error": "Error at the horizon (m)",
            "availability": "Availability",
        },
        {"ospa": "OSPA (m)", "ei": "Exploration inefficiency"},
    )
    summary_figures = "steady_ospa", "final_ei"
    laws = Laws(
        curves=("ospa", "ei"),
        figures=("steady_ospa", "final_ei"),
        depend_on_length=("steady_ospa", "final_ei", "gospa", "idf1", "identity_switches"),
        upper_bounds={
            **dict.fromkeys(("ospa", "steady_ospa"), "search.ospa_cutoff"),
            **dict.fromkeys(("ei", "final_ei", "idf1", "availability"), 1.0),
        },
        grid=("swarm.robots", "search.targets", "search.radius"),
        densities={
            "robot_density": ("swarm.robots", "search.robot_area"),
            "target_density": ("search.targets", "search.target_area", "search.robot_area"),
        },
        # Beyond the paper's grid, the distance covered in a step is a length that matters.
        beyond_grid=("search.speed", "dt"),
    )
    view = SearchView()
    extra_libraries = "searching robots need Numba"
    preload = staticmethod(preload)

    def built_in_methods(self) -> Sequence[str]:
        from dome_agents.search.strategies import STRATEGIES

        return list(STRATEGIES)

    def check(self, plan: Plan, find_plugin: FindPlugin) -> None:
        from dome_orchestrator.search.one_map import has_one_map

        scenario = plan.scenario
        search, robots = scenario.search, scenario.swarm.robots
        if robots > MOST_ROBOTS:
            raise BadInput(f"swarm.robots = {robots}, but a search takes at most {MOST_ROBOTS}")
        check_keys(plan, find_plugin)
        if not has_one_map(plan) and robots * search.cells**2 > MOST_CELLS_IN_ALL_MAPS:
            raise BadInput(
                f"{robots} robots with a map of {search.cells**2:,} cells each are over the limit "
                f"of {MOST_CELLS_IN_ALL_MAPS:,} cells in all; raise search.cell"
            )
        known = dict.fromkeys(self.built_in_methods(), "")  # Only to suggest the nearest name.
        if search.method not in known:
            check_part(
                "search.method", search.method, search.options, known, "goal",
                briefing=plan.briefing(0, [0.0] * 3), find_plugin=find_plugin,
            )  # fmt: skip

    def columns(self, plan: Plan) -> tuple[Sequence[str], Sequence[str]]:
        from dome_agents.search.searchers import SEARCHERS

        searcher = SEARCHERS[plan.scenario.search.filter]
        return searcher.columns, searcher.list_columns

    def track_world(self, target: Target, dt: float) -> WorldData:
        from dome_orchestrator.search.crowd import crowd_world

        return crowd_world(target, dt)

    def completed(
        self, keys: dict[str, Any], world: WorldData, changed: Collection[str]
    ) -> dict[str, Any]:
        return completed(keys, world, changed)

    def quick_paths(self) -> QuickPaths:
        from dome_orchestrator.search.quick import OneMap

        return OneMap()

    def score(self, run: Recorded) -> Outcome:
        from dome_orchestrator.search.recorded import score_run

        return score_run(run)

    def measure(self, plan: Plan, outcome: Outcome) -> Measured:
        return {
            "max_steady_ospa": (outcome.figures.get("steady_ospa"), ""),
            "max_final_ei": (outcome.figures.get("final_ei"), ""),
        }

    def scale_of(self, figure: str, scenario: Scenario) -> dict[str, Any]:
        search, duration = scenario.search, {"steps * dt": round(scenario.steps * scenario.dt, 9)}
        if figure == "steady_ospa":
            return duration | {
                "search.ospa_cutoff": search.ospa_cutoff,
                "search.ospa_order": search.ospa_order,
                "search.steady_window": search.steady_window,
            }
        if figure == "gospa":
            return {
                "search.ospa_cutoff": search.ospa_cutoff,
                "search.ospa_order": search.ospa_order,
            }
        return duration if figure == "final_ei" else {}

    def task_of(self, scenario: Scenario) -> object:
        search = scenario.search
        areas = search.robot_area, search.target_area or search.robot_area, search.region
        return search.targets, search.target_speed, areas, search.start_width, search.start_depth
