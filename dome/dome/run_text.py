"""A run's summary, for reading."""

from pathlib import Path
from typing import Any

from dome.console import note, number, print_json, print_table

_ROBOTS_LISTED = 12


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
    robots = f"{summary['robots']:,} robot" + "s" * (summary["robots"] != 1)
    print(f"{summary['status'].capitalize()}: {summary['method']}, {robots}, ", end="")
    print(f"{summary['steps']:,} steps at {number(summary['steps_per_second'])} a second\n")
    if summary["mission"] == "track":
        if summary["steps"]:
            _print_errors(summary)
    else:
        print(f"Steady OSPA   {number(summary['steady_ospa'], 'm')}")
        print(f"Unexplored    {_percent(summary['final_ei'])}")
    messages = summary["messages"]
    counts = ("sent", "delivered", "dropped", "lost", "late", "duplicated", "rejected")
    shown = [name for index, name in enumerate(counts) if index < 4 or messages[name]]
    print("Shares        " + ", ".join(f"{messages[name]:,} {name}" for name in shown))
    if "on_time" in summary and summary["latency"]["p50"]:
        p50, p99 = (number(1000 * seconds, "ms") for seconds in summary["latency"].values())
        print(f"On time       {_percent(summary['on_time'])}; tick to fused p50 {p50}, p99 {p99}")
    for verdict in summary["expectations"]:
        word = "Met   " if verdict["met"] else "MISSED"
        print(f"{word}        {verdict['key']} = {verdict['limit']:g}: {verdict['detail']}")
    print(f"Run folder    {summary['run']}")
    if summary.get("report"):
        print(f"Report        {summary['report']}")


def _print_errors(summary: dict[str, Any]) -> None:
    errors = list(zip(summary["robot_onboard_errors"], summary["robot_errors"], strict=True))
    rows = [(str(robot), *pair) for robot, pair in enumerate(errors)]
    rows = rows if len(rows) <= _ROBOTS_LISTED else []
    print_table(
        ("Robot", "Own predictor", "Fused", "Change"),
        [
            (name, number(own, "m"), number(fused, "m"), _change(own, fused))
            for name, own, fused in [
                *rows,
                ("mean", summary["onboard_error"], summary["mean_error"]),
            ]
        ],
    )
    own, one_step = number(summary["onboard_loss"]), number(summary["one_step_loss"])
    steps, scored = summary["steps"], summary["steps"] - summary["unscored_steps"]
    print(f"\nLoss          {number(summary['loss'])}", end=" ")
    print(f"(own predictors {own}; one step on {one_step})")
    print(f"Scored        {scored:,} of {steps:,} steps ({_percent(scored / steps)})")
    print(f"Availability  {_percent(summary['availability'])}")


def _change(own: float | None, fused: float | None) -> str:
    return f"{fused / own - 1:+.0%}" if own and fused is not None else "-"


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.4g}%"
