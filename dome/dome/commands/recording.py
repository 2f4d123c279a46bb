from pathlib import Path
from typing import Annotated

import typer

import dome
from dome.console import print_json
from dome.options import JsonOption, SetOption
from dome.recording_text import print_overview
from dome_bus.errors import BadInput
from dome_orchestrator.scenario.files import parse_settings


def command(
    path: Annotated[
        Path,
        typer.Argument(
            metavar="PATH", help="A folder of tables, an MRCLAM folder, a ROS bag or a field run."
        ),
    ],
    target: Annotated[
        str | None, typer.Option(metavar="NAME", help="Also show what a run on it would assume.")
    ] = None,
    settings: SetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show what is read from a recording of real robots."""
    options = {k.removeprefix("recording."): v for k, v in parse_settings(settings).items()}
    if "path" in options:
        raise BadInput("--set cannot change the path; give it as the argument")
    found = dome.recording(path, **{"target": target} | options)
    (print_json if as_json else print_overview)(found)
