from pathlib import Path
from typing import Annotated

import typer

import dome
from dome.deploy_options import BrokerOption, KeysOption
from dome.options import JsonOption, OutOption, ScenarioArgument, SetOption, TrackOption
from dome.run_text import finish_run
from dome_bus.transport import DEFAULT_ADDRESS


def command(
    scenario: ScenarioArgument = None,
    track: TrackOption = None,
    settings: SetOption = None,
    address: BrokerOption = DEFAULT_ADDRESS,
    keys: KeysOption = None,
    out: OutOption = None,
    live: Annotated[bool, typer.Option("--live", help="Watch in a browser.")] = False,
    port: Annotated[int, typer.Option(help="For --live; 0 takes any free one.")] = 0,
    live_host: Annotated[
        str, typer.Option(metavar="HOST", help="For --live in a container: 0.0.0.0.")
    ] = "127.0.0.1",
    report: Annotated[bool, typer.Option(help="Write report.html into the run folder.")] = True,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="JUnit XML to write.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Record the run of a swarm whose processes are started apart.

    It shows who has joined and who is missing. Give `dome broker` the same scenario.
    """
    run = dome.orchestrator(
        scenario,
        track=track,
        set=settings,
        address=address,
        keys=keys,
        out=out,
        live=live,
        port=port,
        live_host=live_host,
        report=report,
        check=False,
    )
    finish_run(run.summary, as_json, junit)
