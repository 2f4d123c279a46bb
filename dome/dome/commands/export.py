from typing import Annotated

import typer

import dome
from dome.console import print_json
from dome.options import JsonOption, OutOption, RunArgument


def command(
    run: RunArgument,
    format: Annotated[
        str | None, typer.Option(help="csv or mcap. Left out: by the name in --out, or csv.")
    ] = None,
    out: OutOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a run's telemetry as CSV, or as MCAP for Foxglove."""
    path = dome.export(run, format=format, out=out)
    if as_json:
        print_json({"file": str(path)})
    else:
        print(path)
