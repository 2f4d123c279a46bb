from pathlib import Path
from typing import Annotated

import typer

import dome
from dome import options
from dome.deploy_options import BrokerOption, KeysOption
from dome.run_text import finish_run
from dome_bus.transport import DEFAULT_ADDRESS


def command(
    scenario: options.ScenarioArgument = None,
    track: options.TrackOption = None,
    recording: options.RecordingOption = None,
    settings: options.SetOption = None,
    address: BrokerOption = DEFAULT_ADDRESS,
    keys: KeysOption = None,
    out: options.OutOption = None,
    live: options.LiveOption = False,
    port: options.PortOption = 0,
    live_host: Annotated[
        str, typer.Option(metavar="HOST", help="For --live in a container: 0.0.0.0.")
    ] = "127.0.0.1",
    report: options.ReportOption = True,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="JUnit XML to write.")] = None,
    as_json: options.JsonOption = False,
) -> None:
    """Record the run of a swarm whose processes are started apart.

    It shows who has joined and who is missing. Give `dome broker` the same scenario.
    """
    run = dome.orchestrator(
        scenario,
        track=track,
        recording=recording,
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
