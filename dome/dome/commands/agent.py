from pathlib import Path
from typing import Annotated

import typer

import dome
from dome.deploy_options import KeysOption
from dome_bus.transport import DEFAULT_ADDRESS


def command(
    broker: Annotated[
        str,
        typer.Argument(
            metavar="[ADDRESS]", envvar="DOME_BROKER", help="tcp://HOST:PORT or mqtts://HOST."
        ),
    ] = DEFAULT_ADDRESS,
    robot: Annotated[
        int | None, typer.Option(metavar="N", help="Which robot to be. Left out, any free one.")
    ] = None,
    keys: KeysOption = None,
    settings: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A real robot's feeds and limits.")
    ] = None,
    plugins: Annotated[
        list[str] | None,
        typer.Option("--plugin", metavar="MODULE:CLASS", help="A class that the scenario may use."),
    ] = None,
    path: Annotated[
        list[Path] | None,
        typer.Option(metavar="DIR", help="Where to look for plug-ins, after the current folder."),
    ] = None,
    wait: Annotated[
        float, typer.Option(metavar="SECONDS", help="How long to look for the broker, or inf.")
    ] = 60.0,
) -> None:
    """Be one robot of a swarm whose broker runs elsewhere."""
    dome.agent(
        broker,
        robot=robot,
        keys=keys,
        settings=settings,
        plugins=plugins or (),
        path=path or (),
        wait=wait,
        log=True,
    )
