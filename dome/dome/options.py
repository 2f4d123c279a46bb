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
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a scenario key. May be repeated."),
]
OutOption = Annotated[
    Path | None,
    typer.Option("--out", metavar="DIR", help="Where to write. Nothing is overwritten."),
]
EngineOption = Annotated[str, typer.Option("--engine", help="processes or batch.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
