from pathlib import Path
from typing import Annotated

import typer

import dome
from dome import console
from dome.options import JsonOption


def command(
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to write it.")] = Path(
        "dome-agent.pyz"
    ),
    include: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="A module or package of your own. May be repeated."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Write the agent as one file, for a Raspberry Pi or another board."""
    made = dome.bundle(out, include=include or ())
    if not made["mqtt"]:
        console.note('note: it speaks only ZeroMQ; for MQTT, first run: pip install ".[mqtt]"')
    if as_json:
        console.print_json(made)
        return
    print(f"Wrote {made['bundle']} ({made['bytes'] / 1000:.0f} kB). On the board:\n")
    print("  sudo apt install python3-zmq python3-msgpack python3-numpy")
    print(f"  python3 {Path(made['bundle']).name} tcp://HOST:5600 --keys robot-0.key")
