from pathlib import Path
from typing import Annotated

import typer

import dome
from dome import console, options
from dome.run_text import finish_run, summary_with_report


def command(
    scenario: options.ScenarioArgument = None,
    track: options.TrackOption = None,
    recording: options.RecordingOption = None,
    settings: options.SetOption = None,
    engine: Annotated[str, typer.Option(help="processes or batch.")] = "processes",
    transport: options.TransportOption = "zmq",
    out: options.OutOption = None,
    live: Annotated[
        bool, typer.Option("--live", help="Watch in a browser, in real time unless clock is set.")
    ] = False,
    port: options.PortOption = 0,
    report: options.ReportOption = True,
    junit: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the expectations as JUnit XML.")
    ] = None,
    as_json: options.JsonOption = False,
) -> None:
    """Run a swarm once, and leave a run folder."""
    with console.progress("Running") as progress:
        run = dome.run(
            scenario,
            track=track,
            recording=recording,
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
    finish_run(summary_with_report(run), as_json, junit)
