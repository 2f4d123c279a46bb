from typing import Annotated

import typer

import dome
from dome import console
from dome.options import JsonOption, RunArgument
from dome_bus import VERSION


def command(
    run: RunArgument,
    engine: Annotated[
        str | None,
        typer.Option(help="processes or batch; left out, the one that the run did not use."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Run a recorded run again, and compare the telemetry."""
    result = dome.replay(run, engine=engine)
    if as_json:
        console.print_json(result)
    elif result["same"]:
        print("The same: all {rows:,} rows of {steps:,} steps, on {replayed_on}.".format(**result))
    else:
        text = "Step {step} differs first: robot {robot}'s {column} was {recorded}, now {replayed}."
        print(text.format(**result["first_difference"]))
        if (version := result["recorded_by"]) != VERSION:
            print(f"DOME {version} made it. CHANGELOG.md says what {VERSION} does otherwise.")
    if not result["same"]:
        raise typer.Exit(1)
