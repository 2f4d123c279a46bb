"""A tracking run's results in words."""

from collections.abc import Iterator

from dome_orchestrator.files.text import metres, number, percent, table_lines
from dome_orchestrator.scenario.view import Data

SOURCES = "onboard", "local", "social"
"""The stages of a prediction, as the telemetry names them."""
_ROBOTS_LISTED = 12


def gain_of(own: float | None, fused: float | None) -> tuple[str, bool]:
    if fused is None:
        return "No prediction could be scored.", False
    if own is None:
        return f"The mean error was {metres(fused)}, where no robot could predict alone.", True
    if metres(own) == metres(fused):
        return f"The mean error was {metres(fused)}, as with each robot's own predictor.", False
    verb = "cut" if fused < own else "raised"
    return f"Fusion {verb} the mean error from {metres(own)} to {metres(fused)}.", fused < own


def error_lines(summary: Data) -> list[str]:
    by_robot = zip(summary["robot_onboard_errors"], summary["robot_errors"], strict=True)
    errors = [(str(robot), *pair) for robot, pair in enumerate(by_robot)]
    errors = errors if len(errors) <= _ROBOTS_LISTED else []
    errors.append(("mean", summary["onboard_error"], summary["mean_error"]))
    rows = [(name, metres(own), metres(fused), _change(own, fused)) for name, own, fused in errors]
    loss, own, one_step = (number(summary[n]) for n in ("loss", "onboard_loss", "one_step_loss"))
    steps, scored = summary["steps"], summary["steps"] - summary["unscored_steps"]
    return [
        *table_lines(("Robot", "Own predictor", "Fused", "Change"), rows),
        "",
        f"Loss          {loss} (own predictors {own}; one step on {one_step})",
        f"Scored        {scored:,} of {steps:,} steps ({percent(scored / steps, digits=4)})",
        f"Availability  {percent(summary['availability'], digits=4)}",
        *_sight_lines(summary),
    ]


def _sight_lines(summary: Data) -> Iterator[str]:
    if (seen := summary.get("seen")) is not None and seen < 1:
        error = metres(summary["contact_error"]) or "-"
        yield f"Seen          {percent(seen)} of steps; mean error in contact {error}"
    if summary.get("breaches") is not None:
        yield f"Closest pair  {metres(summary['least_distance'])}"
    if words := cooperation(summary):
        yield f"Alone         {words[0]}"
        yield f"Central       {words[1]}"


def cooperation(summary: Data) -> tuple[str, str] | None:
    """What ``alone`` and ``central`` make of the same sightings."""
    error, alone, central = (summary.get(f"{name}_error") for name in ("mean", "alone", "central"))
    if not (error and alone and central):
        return None
    available = summary["alone_availability"]
    gaps = (
        f", in the {percent(available)} of steps that it can predict" if available < 0.995 else ""
    )
    return (
        f"{metres(alone)}{gaps}; this run has {error / alone:.2f} times that",
        f"{metres(central)}; this run has {error / central:.2f} times that",
    )


def _change(own: float | None, fused: float | None) -> str:
    return f"{fused / own - 1:+.0%}" if own and fused is not None else "-"
