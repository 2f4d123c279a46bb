"""A run's report. Python writes the words, and the browser draws from embedded data."""

import json
from pathlib import Path
from typing import Any

from dome_orchestrator.files.disk import write_file
from dome_orchestrator.files.markup import escape
from dome_orchestrator.report.page import (
    Heading,
    Stats,
    Table,
    asset,
    banner,
    block_html,
    document,
    number,
)
from dome_orchestrator.report.page_data import Digest
from dome_orchestrator.report.palette import COLOURS
from dome_orchestrator.runs.folder import Run
from dome_orchestrator.scenario.writing import to_toml

SCRIPTS = ("charts.js", "panels.js", "replay.js", "scenes.js", "viewer.js")
_OWN_TARGET = "the paper's target"


def write_report(run: Run, path: Path | None = None) -> Path:
    digest = Digest(run.plan, run.steps)
    update: dict[str, Any] = {
        "world": [digest.add_world(run.world_columns())],
        "rows": [digest.add_rows(rows) for rows in run.telemetry_parts(*digest.columns)],
        "curves": digest.curves(),
        "faults": fault_spans(run),
    }
    if run.scenario.mission == "search":
        from dome_orchestrator.search.charts import search_data

        update["search"] = search_data(run)
    summary = run.summary
    top = banner(title_of(run), *headline_of(summary)) + block_html(_stats(summary))
    path = path or run.folder / "report.html"
    write_file(path, viewer_page(run, digest, top, _details(run), update), parents=True)
    return path


def viewer_page(
    run: Run, digest: Digest, top: str, details: str, update: dict[str, Any] | None
) -> str:
    """Without an ``update``, the page is live, and asks its server for them."""
    live = update is None
    data = {"setting": digest.setting() | {"colours": COLOURS}, "update": update}
    text = json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
    body = (
        f'<div id="top">{top}</div>{asset("controls.html") if live else ""}{asset("viewer.html")}'
        f'{details}<script type="application/json" id="data">{text}</script>'
    )
    script = "\n".join(map(asset, [*SCRIPTS, "live.js"] if live else SCRIPTS))
    return document(title_of(run), body, f'"use strict";\n{script}', live=live)


def title_of(run: Run) -> str:
    scenario = run.scenario
    if scenario.mission == "search":
        about = f"{scenario.search.method} search for {scenario.search.targets:,} targets"
    else:
        track = scenario.target.track
        about = f"{scenario.fusion.method} on {Path(track).name if track else _OWN_TARGET}"
    robots = f"{scenario.swarm.robots:,} robot" + "s" * (scenario.swarm.robots != 1)
    return f"{run.folder.name} · {about} · {robots} · {scenario.swarm.topology}"


def fault_spans(run: Run) -> list[dict[str, Any]]:
    """In the order that numbers them. The scenario gains those that were started live."""
    return [
        {
            "label": _describe(table),
            "kind": table["kind"],
            "robots": table.get("robots", []),
            "at": table.get("at", 0),
            "until": table.get("until"),
        }
        for table in run.keys.get("faults", ())
    ]


def _describe(fault: dict[str, Any]) -> str:
    robots = [f"robot {robot}" for robot in fault.get("robots", ())]
    hit = robots + [f"link {first}-{second}" for first, second in fault.get("links", ())]
    listed = ", ".join(hit[:3]) + (f" and {len(hit) - 3} more" if len(hit) > 3 else "")
    return f"{fault['kind']} ({listed})" if hit else str(fault["kind"])


def headline_of(summary: dict[str, Any]) -> tuple[str, bool | None]:
    """Did it work? In a sentence, and as a yes, a no or neither."""
    result, gained = _result(summary)
    verdicts = summary["expectations"]
    missed = [verdict["key"] for verdict in verdicts if not verdict["met"]]
    if summary["failures"]:
        return f"The run failed: {summary['failures'][0]}", False
    if summary["status"] != "finished":
        return f"The run did not finish. Over its first {summary['steps']:,} steps: {result}", None
    if missed:
        return f"Missed {', '.join(missed)}. {result}", False
    if verdicts:
        return f"Every expectation was met. {result}", True
    return result, gained or None


def _result(summary: dict[str, Any]) -> tuple[str, bool]:
    if summary["mission"] == "search":
        if summary["steady_ospa"] is None:
            return "Nothing could be scored.", False
        ospa, explored = metres(summary["steady_ospa"]), percent(1 - summary["final_ei"])
        return f"The team explored {explored} of the area, and settled at an OSPA of {ospa}.", False
    return gain_of(summary["onboard_error"], summary["mean_error"])


def gain_of(own: float | None, fused: float | None) -> tuple[str, bool]:
    if own is None or fused is None:
        return "No prediction could be scored.", False
    if metres(own) == metres(fused):
        return f"The mean error was {metres(fused)}, as with each robot's own predictor.", False
    verb = "cut" if fused < own else "raised"
    return f"Fusion {verb} the mean error from {metres(own)} to {metres(fused)}.", fused < own


def metres(value: float | None) -> str | None:
    return None if value is None else f"{number(value)} m"


def percent(share: float | None) -> str | None:
    return None if share is None else f"{100 * share:.{3 if share < 0.99 else 4}g}%"


def _stats(summary: dict[str, Any]) -> Stats:
    if summary["mission"] == "search":
        values = {
            "Steady OSPA": metres(summary["steady_ospa"]),
            "Left unexplored": percent(summary["final_ei"]),
        }
    else:
        values = {
            "Mean error, fused": metres(summary["mean_error"]),
            "Own predictors": metres(summary["onboard_error"]),
            "Loss": summary["loss"],
            "Steps scored": percent(1 - summary["unscored_steps"] / max(summary["steps"], 1)),
        }
        if summary["radius_coverage"] is not None:
            values["Truth inside the radius"] = percent(summary["radius_coverage"])
    messages = summary["messages"]
    values["Availability"] = percent(summary["availability"])
    if messages["sent"]:
        values["Shares delivered"] = percent(messages["delivered"] / messages["sent"])
    return Stats(values | {"Steps": summary["steps"]})


def _details(run: Run) -> str:
    summary = run.summary
    messages = summary["messages"]
    counts = ("sent", "delivered", "dropped", "lost", "late", "duplicated", "rejected")
    causes = {f"Dropped by {cause}": count for cause, count in messages["dropped_by"].items()}
    verdicts = [(v["key"], v["limit"], v["met"], v["detail"]) for v in summary["expectations"]]
    tables = [
        Table(["Failure"], [[failure] for failure in summary["failures"]], "Failures"),
        Table(["Key", "Limit", "Met", "Result"], verdicts, "Expectations"),
        Table(
            [*map(str.capitalize, counts), *causes],
            [[*(messages[name] for name in counts), *causes.values()]],
            "Shares, counted once for each directed link",
        ),
        Table(["Fault", "From (s)", "Until (s)"], _fault_rows(run), "Faults"),
        Table(["Note"], [[note] for note in summary["notes"]], "Notes"),
    ]
    blocks = "".join(block_html(table) for table in tables if table.rows)
    scenario = escape(to_toml(run.keys))
    return (
        f"{block_html(Heading('Details'))}{blocks}"
        f"<details><summary>The scenario, with every key</summary><pre>{scenario}</pre></details>"
    )


def _fault_rows(run: Run) -> list[tuple[object, ...]]:
    return [(span["label"], span["at"], span["until"]) for span in fault_spans(run)]
