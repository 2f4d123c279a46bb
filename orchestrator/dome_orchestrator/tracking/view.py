"""How a tracking run is shown."""

from pathlib import Path

from dome_broker.plan import Plan
from dome_bus.settings.scenario import Scenario
from dome_orchestrator.files.text import metres, percent
from dome_orchestrator.scenario.results import Scored
from dome_orchestrator.scenario.view import Charts, Data, Drawing, Export, View
from dome_orchestrator.tracking.words import error_lines, gain_of


class TrackingView(View):
    script = Path(__file__).with_name("page.js")

    def subject(self, scenario: Scenario) -> str:
        track = scenario.recording.path or scenario.target.track
        target = Path(track).name if track else "the paper's target"
        return f"{scenario.fusion.method} on {target}"

    def headline(self, summary: Data) -> tuple[str, bool]:
        return gain_of(summary["onboard_error"], summary["mean_error"])

    def stats(self, summary: Data) -> Data:
        values = {
            "Mean error, fused": metres(summary["mean_error"]),
            "Own predictors": metres(summary["onboard_error"]),
            "Loss": summary["loss"],
            "Steps scored": percent(1 - summary["unscored_steps"] / max(summary["steps"], 1)),
        }
        if summary["radius_coverage"] is not None:
            values["Truth inside the radius"] = percent(summary["radius_coverage"])
        for label, name in (
            ("Each robot alone", "alone_error"),
            ("A central filter", "central_error"),
        ):
            if summary.get(name) is not None:
                values[label] = metres(summary[name])
        if summary.get("seen") not in (None, 1):
            values["Steps with a sighting"] = percent(summary["seen"])
        return values

    def lines(self, summary: Data) -> list[str]:
        return error_lines(summary) if summary["steps"] else []

    def charts(self, plan: Plan, drawing: Drawing) -> Charts:
        from dome_orchestrator.tracking.charts import TrackingCharts

        return TrackingCharts(plan, drawing)

    def export(self, run: Scored) -> Export:
        from dome_orchestrator.tracking.export import TrackingExport

        return TrackingExport(run)
