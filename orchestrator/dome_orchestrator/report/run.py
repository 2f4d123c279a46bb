"""A run's report. Python writes the words, and the browser draws from embedded data."""

import json
from pathlib import Path
from typing import Any

import tomli_w

from dome_orchestrator.files.disk import write_file
from dome_orchestrator.files.markup import escape
from dome_orchestrator.files.text import percent, robot_count
from dome_orchestrator.report.page import (
    Heading,
    Stats,
    Table,
    asset,
    banner,
    block_html,
    document,
)
from dome_orchestrator.report.page_data import PageData
from dome_orchestrator.report.palette import COLOURS
from dome_orchestrator.runs.folder import Run

_LIBRARIES = "charts.js", "panels.js", "replay.js", "scenes.js"


def write_report(run: Run, path: Path | None = None) -> Path:
    data = PageData(run, run.steps)
    update: dict[str, Any] = {
        "world": [data.add_world(run.world_columns())],
        "rows": [data.add_rows(rows) for rows in run.telemetry_parts(*data.columns)],
        "curves": data.curves(),
        "faults": fault_spans(run),
        **data.charts.of_whole_run(run, is_over=True),
    }
    top = banner(title_of(run), *headline_of(run)) + block_html(_stats(run))
    path = path or run.folder / "report.html"
    write_file(path, viewer_page(run, data, top, _details(run), update), parents=True)
    return path


def viewer_page(
    run: Run, data: PageData, top: str, details: str, update: dict[str, Any] | None
) -> str:
    """Without an ``update``, the page is live, and asks its server for them."""
    live = update is None
    embedded = {"setting": data.setting() | {"colours": COLOURS}, "update": update}
    text = json.dumps(embedded, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
    body = (
        f'<div id="top">{top}</div>{asset("controls.html") if live else ""}{asset("viewer.html")}'
        f'{details}<script type="application/json" id="data">{text}</script>'
    )
    scripts = [*map(asset, _LIBRARIES), run.mission.view.script.read_text("utf-8")]
    scripts += map(asset, ["viewer.js", "live.js"] if live else ["viewer.js"])
    return document(title_of(run), body, "\n".join(['"use strict";', *scripts]), live=live)


def title_of(run: Run) -> str:
    scenario = run.scenario
    about = run.mission.view.subject(scenario)
    robots = robot_count(scenario.swarm.robots)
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


def headline_of(run: Run) -> tuple[str, bool | None]:
    """Did it work? In a sentence, and as a yes, a no or neither."""
    summary = run.summary
    result, gained = run.mission.view.headline(summary)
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


def _stats(run: Run) -> Stats:
    summary = run.summary
    values = run.mission.view.stats(summary)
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
    faults = [(span["label"], span["at"], span["until"]) for span in fault_spans(run)]
    tables = [
        Table(["Failure"], [[failure] for failure in summary["failures"]], "Failures"),
        Table(["Key", "Limit", "Met", "Result"], verdicts, "Expectations"),
        Table(
            [*map(str.capitalize, counts), *causes],
            [[*(messages[name] for name in counts), *causes.values()]],
            "Shares, counted once for each directed link",
        ),
        Table(["Fault", "From (s)", "Until (s)"], faults, "Faults"),
        Table(["Note"], [[note] for note in summary["notes"]], "Notes"),
    ]
    blocks = "".join(block_html(table) for table in tables if table.rows)
    scenario = escape(tomli_w.dumps(run.keys))
    return (
        f"{block_html(Heading('Details'))}{blocks}"
        f"<details><summary>The scenario, with every key</summary><pre>{scenario}</pre></details>"
    )
