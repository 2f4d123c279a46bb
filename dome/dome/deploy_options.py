"""Arguments of the commands that join a swarm from outside."""

from pathlib import Path
from typing import Annotated

import typer

KeysOption = Annotated[
    Path | None,
    typer.Option(
        "--keys",
        metavar="PATH",
        envvar="DOME_KEYS",
        help="This process's key, or the folder that `dome keys` wrote.",
    ),
]
BrokerOption = Annotated[
    str,
    typer.Option(
        "--address",
        "--broker",
        metavar="ADDRESS",
        envvar="DOME_BROKER",
        help="tcp://HOST:PORT, or an MQTT server as mqtts://HOST/SWARM.",
    ),
]
RunningOption = Annotated[
    Path | None,
    typer.Option(
        "--run", metavar="RUN", help="The swarm's run folder. Left out, the one running in ./runs."
    ),
]
RunningAtOption = Annotated[
    str | None,
    typer.Option("--broker", metavar="ADDRESS", help="The swarm's broker, in place of --run."),
]
