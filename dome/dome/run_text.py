"""A run's summary, for reading."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from dome.console import note, print_json
from dome_orchestrator.files.text import number, percent, robot_count

if TYPE_CHECKING:
    from dome_orchestrator.runs.folder import Run


def summary_with_report(run: Run) -> dict[str, Any]:
    page = run.folder / "report.html"
    return run.summary | {"report": str(page) if page.exists() else None}


def finish_run(summary: dict[str, Any], as_json: bool, junit: Path | None = None) -> None:
    """Print how a run went, and exit with status 1 unless it passed."""
    for text in summary["notes"]:
        note(f"note: {text}")
    (print_json if as_json else _print_summary)(summary)
    for failure in summary["failures"]:
        note(f"error: {failure}")
    for verdict in summary["expectations"] if as_json else ():
        if not verdict["met"]:
            note(f"missed: {verdict['key']} = {verdict['limit']:g}: {verdict['detail']}")
    if junit:
        from dome_orchestrator.runs.junit import write_junit

        write_junit(summary, junit)
    if not summary["passed"]:
        raise SystemExit(1)


def _print_summary(summary: dict[str, Any]) -> None:
    from dome_orchestrator.missions import MISSIONS

    robots = robot_count(summary["robots"])
    print(f"{summary['status'].capitalize()}: {summary['method']}, {robots}, ", end="")
    print(f"{summary['steps']:,} steps at {number(summary['steps_per_second'])} a second\n")
    for line in MISSIONS[summary["mission"]].view.lines(summary):
        print(line)
    messages = summary["messages"]
    shown = ["sent", "delivered", "dropped", "lost"]
    shown += [name for name in ("late", "duplicated", "rejected") if messages[name]]
    print("Shares        " + ", ".join(f"{messages[name]:,} {name}" for name in shown))
    if "on_time" in summary and summary["latency"]["p50"]:
        p50, p99 = (number(1000 * seconds, "ms") for seconds in summary["latency"].values())
        on_time = percent(summary["on_time"], digits=4)
        print(f"On time       {on_time}; tick to fused p50 {p50}, p99 {p99}")
    for verdict in summary["expectations"]:
        word = "Met   " if verdict["met"] else "MISSED"
        print(f"{word}        {verdict['key']} = {verdict['limit']:g}: {verdict['detail']}")
    print(f"Run folder    {summary['run']}")
    if summary.get("report"):
        print(f"Report        {summary['report']}")
