from pathlib import Path
from typing import Annotated

import typer

import dome
from dome import console, options
from dome.run_text import finish_run, summary_with_report
from dome_orchestrator.files.text import number


def command(
    scenario: options.ScenarioArgument = None,
    track: options.TrackOption = None,
    settings: options.SetOption = None,
    gazebo: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where it is installed; left out, DOME_GAZEBO or PATH."),
    ] = None,
    window: Annotated[bool, typer.Option("--window", help="Open Gazebo's window.")] = False,
    speed: Annotated[
        float | None,
        typer.Option(help="Simulated seconds a second; 0 for no limit. Left out, 1 if watched."),
    ] = None,
    transport: options.TransportOption = "zmq",
    out: options.OutOption = None,
    live: options.LiveOption = False,
    port: options.PortOption = 0,
    report: options.ReportOption = True,
    as_json: options.JsonOption = False,
) -> None:
    """Run a swarm of wheeled robots in Gazebo, on simulation time."""
    with console.progress("Simulating") as progress:
        run = dome.gazebo(
            scenario,
            track=track,
            set=settings,
            gazebo=gazebo,
            window=window,
            speed=speed,
            transport=transport,
            out=out,
            live=live,
            port=port,
            report=report,
            progress=progress,
            check=False,
        )
    try:
        finish_run(summary_with_report(run), as_json)
    finally:
        if "stand_off" in run.summary and not as_json:
            shown = {name: number(value, "m") for name, value in run["stand_off"].items()}
            print(f"Collisions    {run['collisions']} in {run['simulated_seconds']:g} simulated s")
            print("Stand-off     {wanted} wanted; median {median}, least {least}".format(**shown))
