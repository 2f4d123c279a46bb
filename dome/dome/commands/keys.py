from pathlib import Path
from typing import Annotated

import typer

import dome
from dome import console
from dome.options import JsonOption


def command(
    robots: Annotated[int, typer.Option(metavar="N", help="How many robots.")] = 6,
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder.")] = Path("keys"),
    swarm: Annotated[
        str | None, typer.Option(metavar="NAME", help="Names its MQTT topics. Left out, random.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Make the keys that a swarm needs to work across a network."""
    made = dome.keys(robots, out=out, swarm=swarm)
    if as_json:
        console.print_json(made)
        return
    print(f"Wrote the keys of {made['swarm']} to {out}. Give each robot its own, and no other.\n")
    print(f"  dome broker --keys {out} --address tcp://0.0.0.0:5600")
    print(f"  dome orchestrator --keys {out}")
    print("  dome agent tcp://HOST:5600 --keys robot-0.key\n")
    print("Over MQTT, the address of all three is mqtts://HOST, where this runs:\n")
    print(f"  mosquitto -c {out}/mosquitto/mosquitto.conf")
