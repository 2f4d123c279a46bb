from pathlib import Path
from typing import Annotated

import typer

import dome
from dome import console
from dome.options import JsonOption, OutOption, ScenarioArgument, SetOption, TrackOption
from dome.run_text import finish_run
from dome_orchestrator.files.text import number


def command(
    scenario: ScenarioArgument = None,
    track: TrackOption = None,
    settings: SetOption = None,
    gazebo: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where it is installed; left out, DOME_GAZEBO or PATH."),
    ] = None,
    window: Annotated[bool, typer.Option("--window", help="Open Gazebo's window.")] = False,
    speed: Annotated[
        float | None,
        typer.Option(help="Simulated seconds a second; 0 for no limit. Left out, 1 if watched."),
    ] = None,
    transport: Annotated[str, typer.Option(help="zmq or mqtt.")] = "zmq",
    out: OutOption = None,
    live: Annotated[bool, typer.Option("--live", help="Watch in a browser.")] = False,
    port: Annotated[int, typer.Option(help="For --live; 0 takes any free one.")] = 0,
    report: Annotated[bool, typer.Option(help="Write report.html into the run folder.")] = True,
    as_json: JsonOption = False,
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
    page = run.folder / "report.html"
    try:
        finish_run(run.summary | {"report": str(page) if page.exists() else None}, as_json)
    finally:
        if "stand_off" in run.summary and not as_json:
            shown = {name: number(value, "m") for name, value in run["stand_off"].items()}
            print(f"Collisions    {run['collisions']} in {run['simulated_seconds']:g} simulated s")
            print("Stand-off     {wanted} wanted; median {median}, least {least}".format(**shown))
