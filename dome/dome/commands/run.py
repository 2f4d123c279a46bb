from pathlib import Path
from typing import Annotated

import typer

import dome
from dome import console
from dome.options import (
    EngineOption,
    JsonOption,
    OutOption,
    ScenarioArgument,
    SetOption,
    TrackOption,
)
from dome.run_text import finish_run


def command(
    scenario: ScenarioArgument = None,
    track: TrackOption = None,
    settings: SetOption = None,
    engine: EngineOption = "processes",
    transport: Annotated[str, typer.Option(help="zmq or mqtt.")] = "zmq",
    out: OutOption = None,
    junit: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the expectations as JUnit XML.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Run a swarm once, and leave a run folder."""
    with console.progress("Running") as progress:
        run = dome.run(
            scenario,
            track=track,
            set=settings,
            engine=engine,
            transport=transport,
            out=out,
            progress=progress,
            check=False,
        )
    finish_run(run.summary, as_json, junit)
