from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

import typer

import dome
from dome.console import print_json
from dome.options import JsonOption
from dome_bus.settings.target import AngleUnit, Frame, LengthUnit, Stamp, Target, TimeUnit
from dome_orchestrator.files.text import number

_HELP = {item.name: item.metadata["description"] for item in fields(Target)}


def _option(name: str) -> Any:
    return typer.Option(f"--{name.replace('_', '-')}", help=_HELP[name])


def command(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A track, or a ROS bag's folder.")],
    format: Annotated[str | None, _option("format")] = None,
    columns: Annotated[str | None, _option("columns")] = None,
    time_column: Annotated[str | None, _option("time_column")] = None,
    time_unit: Annotated[TimeUnit | None, _option("time_unit")] = None,
    time_format: Annotated[str | None, _option("time_format")] = None,
    length_unit: Annotated[LengthUnit | None, _option("length_unit")] = None,
    angle_unit: Annotated[AngleUnit | None, _option("angle_unit")] = None,
    frame: Annotated[Frame | None, _option("frame")] = None,
    vehicle: Annotated[str | None, _option("vehicle")] = None,
    vehicle_column: Annotated[str | None, _option("vehicle_column")] = None,
    topic: Annotated[str | None, _option("topic")] = None,
    stamp: Annotated[Stamp | None, _option("stamp")] = None,
    times: Annotated[str | None, _option("times")] = None,
    rate: Annotated[float | None, _option("rate")] = None,
    max_gap: Annotated[float | None, _option("max_gap")] = None,
    keep_wild: Annotated[bool, _option("keep_wild")] = False,
    as_json: JsonOption = False,
) -> None:
    """Show what is read from a recorded track."""
    options = {name: value for name, value in context.params.items() if name in _HELP}
    summary = dome.track(file, **options).summary()
    (print_json if as_json else _print_summary)(summary)


def _print_summary(summary: dict[str, Any]) -> None:
    print(
        f"{summary['points']:,} points in {summary['dimensions']}-D over "
        f"{summary['duration']:,.1f} s at {number(summary['rate'], 'Hz')}, "
        f"median speed {number(summary['median_speed'], 'm/s')}\n"
    )
    gaps = summary["gaps"]
    skipped = (f"{count:,} {name.replace('_', ' ')}" for name, count in summary["skipped"].items())
    lines = summary["taken"] | {
        "skipped": ", ".join(skipped),
        "gaps": f"{gaps['count']:,} longer than {number(gaps['max_gap'], 's')}",
    }
    if gaps["count"]:
        longest, total = number(gaps["longest"], "s"), number(gaps["seconds"], "s")
        lines["gaps"] += f"; the longest {longest}, in all {total}"
    for label, text in [*lines.items(), *(("note", note) for note in summary["notes"])]:
        print(f"{label.capitalize():10}{text}")
