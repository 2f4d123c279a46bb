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
    live: Annotated[
        bool, typer.Option("--live", help="Watch in a browser, in real time unless clock is set.")
    ] = False,
    port: Annotated[int, typer.Option(help="For --live; 0 takes any free one.")] = 0,
    report: Annotated[bool, typer.Option(help="Write report.html into the run folder.")] = True,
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
            live=live,
            port=port,
            report=report,
            progress=progress,
            check=False,
        )
    page = run.folder / "report.html"
    finish_run(run.summary | {"report": str(page) if page.exists() else None}, as_json, junit)
