from pathlib import Path
from typing import Annotated

import typer

import dome
from dome.console import print_json
from dome.options import JsonOption, RunArgument


def command(
    run: RunArgument,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A new file. Left out: report.html in the run folder."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Write a run's report: one HTML file that works offline."""
    path = dome.report(run, out=out)
    if as_json:
        print_json({"report": str(path)})
    else:
        print(path)
