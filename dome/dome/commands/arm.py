from typing import Annotated

import typer

import dome
from dome.deploy_options import KeysOption, RunningAtOption, RunningOption
from dome.field_text import finish_order
from dome.options import JsonOption


def command(
    force: Annotated[
        bool, typer.Option("--force", help="Arm although `dome check` finds problems.")
    ] = False,
    run: RunningOption = None,
    broker: RunningAtOption = None,
    keys: KeysOption = None,
    as_json: JsonOption = False,
) -> None:
    """Let a swarm's real robots move."""
    report = dome.arm(force=force, run=run, broker=broker, keys=keys)
    finish_order(report, "Armed.", "they stay still until the next `dome arm`", as_json)
