from typing import Annotated

import typer

import dome
from dome.deploy_options import KeysOption, RunningAtOption, RunningOption
from dome.field_text import finish_order
from dome.options import JsonOption


def command(
    end: Annotated[bool, typer.Option("--end", help="End the run too.")] = False,
    run: RunningOption = None,
    broker: RunningAtOption = None,
    keys: KeysOption = None,
    as_json: JsonOption = False,
) -> None:
    """Stop and disarm a swarm's real robots. A simulated swarm's run ends."""
    report = dome.stop(end=end, run=run, broker=broker, keys=keys)
    done = "Stopped, and the run is ending." if report["ended"] else "Stopped. The run goes on."
    finish_order(report, done, "one that is out of touch stops by itself", as_json)
