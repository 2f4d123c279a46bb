"""What the commands for real robots print."""

from typing import Any

from dome.console import note, print_json, print_table
from dome_orchestrator.files.text import number

_SAME = 1e-9


def finish_order(report: dict[str, Any], done: str, advice: str, as_json: bool) -> None:
    if as_json:
        print_json(report)
    else:
        print(done)
    if report["unconfirmed"]:
        note(f"error: robots {report['unconfirmed']} did not confirm; {advice}")
        raise SystemExit(1)


def print_check(report: dict[str, Any]) -> None:
    header = "Robot", "Pose", "Off by", "Sensor", "Off by", "Delay", "Round trip", "Motion"
    print_table(header, map(_row, report["robots"]))
    if truth := report["truth"]:
        rate, delay = number(truth["rate"], "Hz"), _milliseconds(truth["delay"])
        print(f"\nTruth: {rate}, delay {delay}, {truth['dropped']:,} dropped")
    for problem in report["problems"]:
        print(f"PROBLEM  {problem}")
    print("Armed." if report["armed"] else "Ready to arm." if report["ready"] else "Not ready.")


def _row(robot: dict[str, Any]) -> list[object]:
    if not robot["in_touch"]:
        return [robot["robot"], *[None] * 6, "missing"]
    inputs = robot["inputs"]
    pose, eye = inputs.get("pose"), inputs.get("sensor") or inputs.get("prediction", {})
    return [
        robot["robot"],
        number(pose["rate"], "Hz") if pose else "truth" if robot["in_truth"] else None,
        number(pose and pose["error"], "m"),
        number(eye.get("rate"), "Hz"),
        number(eye.get("error"), "m"),
        _milliseconds(eye.get("delay")),
        _milliseconds(robot["round_trip"]),
        robot["motion"] or "no motors",
    ]


def _milliseconds(seconds: float | None) -> str:
    return number(None if seconds is None else 1000 * seconds, "ms")


def print_rerun(result: dict[str, Any]) -> None:
    if "table" in result:
        note(f"Wrote {result['table']}")
    rows = [
        [
            name,
            each["loss"],
            *(
                number(each[error], "m")
                for error in ("mean_error", "one_step_error", "onboard_error")
            ),
            f"{each['availability']:.1%}",
        ]
        for name, each in result["methods"].items()
    ]
    print_table(("Method", "Loss", "Error", "One step on", "Own predictor", "Available"), rows)
    print(f"\n{result['steps']:,} steps, {result['steps_without_truth']:,} of them without truth.")
    for name, each in result["methods"].items():
        if each["difference_from_live"] is not None:
            print(f"{name} made the live predictions, and {_against_live(each)}.")


def _against_live(figures: dict[str, Any]) -> str:
    gap, unmatched = figures["difference_from_live"], figures["unmatched_predictions"]
    if gap <= _SAME and not unmatched:
        return "reproduces them"
    lone = f", with {unmatched:,} that only one of the two has" if unmatched else ""
    cause = "the recording has a gap, or is from another version of DOME"
    return f"differs from them by up to {gap:.3g} m{lone}: {cause}"
