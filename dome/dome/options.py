"""Arguments that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

ScenarioArgument = Annotated[
    str | None,
    typer.Argument(
        metavar="[SCENARIO]", help="A TOML file, or a shipped one's name, such as paper."
    ),
]
RunArgument = Annotated[Path, typer.Argument(metavar="RUN", help="A run folder.")]
TrackOption = Annotated[
    Path | None, typer.Option("--track", metavar="FILE", help="A recorded track to follow.")
]
RecordingOption = Annotated[
    Path | None,
    typer.Option("--recording", metavar="PATH", help="Real robots' poses and sightings to run on."),
]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a scenario key. May be repeated."),
]
OutOption = Annotated[
    Path | None,
    typer.Option("--out", metavar="DIR", help="Where to write. Nothing is overwritten."),
]
TransportOption = Annotated[str, typer.Option(help="zmq or mqtt.")]
LiveOption = Annotated[bool, typer.Option("--live", help="Watch in a browser.")]
PortOption = Annotated[int, typer.Option(help="For --live; 0 takes any free one.")]
ReportOption = Annotated[bool, typer.Option(help="Write report.html into the run folder.")]
WorkersOption = Annotated[int | None, typer.Option(help="How many cores to use. Unset: all.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
