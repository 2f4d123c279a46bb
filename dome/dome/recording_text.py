"""What was read from a recording, for reading."""

from typing import Any

from dome.console import print_table
from dome_orchestrator.files.text import number, percent, robot_count

_WIDTH = 60
_MOST_SUBJECTS = 12


def print_overview(found: dict[str, Any]) -> None:
    print(
        f"{found['format']}: {robot_count(len(found['robots']))} in {found['dimensions']}-D over "
        f"{found['duration']:,.1f} s, {found['sightings']:,} sightings, "
        f"{found['landmarks']:,} known landmarks\n"
    )
    _print_robots(found["robots"])
    for name, subject in list(found["subjects"].items())[:_MOST_SUBJECTS]:
        _print_subject(name, subject, found["duration"])
    if (more := len(found["subjects"]) - _MOST_SUBJECTS) > 0:
        print(f"\n--json also has the other {more:,} things that were seen.")
    if found["target"]:
        _print_target(found["target"])
    notes = [f"Skipped {count:,} {what}." for what, count in found["skipped"].items()]
    for text in (*notes, *found["notes"]):
        print(f"\n{text}")


def _print_robots(robots: dict[str, Any]) -> None:
    header = "Robot", "Kind", "Poses", "Scans", "Sightings", "Of landmarks"
    rows = [
        [
            *(name, one["kind"], number(one["pose_rate"], "Hz"), number(one["scan_rate"], "Hz")),
            *(number(one["sightings"]), number(one["of_landmarks"])),
            *(number(one[error], "m") for error in ("error", "range_error")),
            number(one["bearing_error"], "rad"),
        ]
        for name, one in robots.items()
    ]
    print_table((*header, "Error", "In range", "In bearing"), rows)
    print("Errors are medians, against the true paths, the robots' poses and the landmarks.")


def _print_subject(name: str, subject: dict[str, Any], duration: float) -> None:
    share, gap = percent(subject["seconds_seen"], 2), number(subject["longest_unseen"], "s")
    print(f"\n{name} is seen in {share} of the seconds, and unseen for up to {gap}")
    longest = max(map(len, subject["by"]))
    for robot, own in subject["by"].items():
        marks = ["."] * _WIDTH
        for spell in own["spells"]:
            first, last = (min(int(_WIDTH * time / (duration or 1)), _WIDTH - 1) for time in spell)
            marks[first : last + 1] = "#" * (last + 1 - first)
        print(f"  by {robot:{longest}}  {''.join(marks)}  {own['sightings']:,}")


def _print_target(target: dict[str, Any]) -> None:
    truth = "Its true path scores the run" if target["has_truth"] else "It has no true path"
    print(f"\nFollowing {target['name']}, S is {number(target['speed'], 'm')}. {truth}.")
    keys = (
        "range",
        "field_of_view",
        "noise",
        "noise_growth",
        "angle_noise",
        "outliers",
        "false_sightings",
    )
    rows = [
        [name, robot, *(sheet.get(key) for key in keys)]
        for robot, (name, sheet) in enumerate(target["sensors"].items())
    ]
    print_table(("Robot", "In a run", *keys), rows)
