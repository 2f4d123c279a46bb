"""How a search is shown."""

from pathlib import Path

from dome_broker.plan import Plan
from dome_bus.settings.scenario import Scenario
from dome_orchestrator.files.text import metres, number, percent
from dome_orchestrator.scenario.results import Scored
from dome_orchestrator.scenario.view import Charts, Data, Drawing, Export, View


class SearchView(View):
    script = Path(__file__).with_name("page.js")

    def subject(self, scenario: Scenario) -> str:
        if scenario.field or scenario.target.track:
            whom = Path(scenario.target.track).name if scenario.target.track else "the field"
            return f"{scenario.search.method} search for the targets in {whom}"
        return f"{scenario.search.method} search for {scenario.search.targets:,} targets"

    def headline(self, summary: Data) -> tuple[str, bool]:
        if summary["steady_ospa"] is None:
            return "Nothing could be scored.", False
        ospa, explored = metres(summary["steady_ospa"]), percent(1 - summary["final_ei"])
        return f"The team explored {explored} of the area, and settled at an OSPA of {ospa}.", False

    def stats(self, summary: Data) -> Data:
        return {
            "Steady OSPA": metres(summary["steady_ospa"]),
            "Left unexplored": percent(summary["final_ei"]),
            **_of_tracks(summary),
            **_of_trust(summary),
        }

    def lines(self, summary: Data) -> list[str]:
        more = _of_tracks(summary) | _of_trust(summary)
        return [
            f"Steady OSPA   {number(summary['steady_ospa'], 'm')}",
            *(f"{label:14}{text or '-'}" for label, text in more.items()),
            f"Unexplored    {percent(summary['final_ei'], digits=4) or '-'}",
        ]

    def charts(self, plan: Plan, drawing: Drawing) -> Charts:
        from dome_orchestrator.search.charts import SearchCharts

        return SearchCharts(plan, drawing)

    def export(self, run: Scored) -> Export:
        from dome_orchestrator.search.export import SearchExport

        return SearchExport(run)


def _of_trust(summary: Data) -> Data:
    seconds = summary.get("distrusted", [])
    robots = sorted((n for n, time in enumerate(seconds) if time), key=lambda n: -seconds[n])
    listed = [f"robot {robot} for {number(seconds[robot], 's')}" for robot in robots[:3]]
    more = [f"{len(robots) - 3} more"] * (len(robots) > 3)
    return {"Distrusted": ", ".join(listed + more)} if robots else {}


def _of_tracks(summary: Data) -> Data:
    """A run with the paper's filter has no identities, and one in the field no truth."""
    if summary.get("idf1") is None:
        return {}
    return {
        "GOSPA": metres(summary["gospa"]),
        "IDF1": percent(summary["idf1"]),
        "ID switches": f"{summary['identity_switches']:,.0f}",
        "Error ahead": metres(summary["horizon_error"]),
    }
