"""The ``dome`` command. It finds its subcommands in ``dome.commands``."""

import pkgutil
import signal
import sys
from importlib import import_module
from typing import Annotated

import typer

from dome import commands
from dome_bus import VERSION
from dome_bus.errors import DomeError


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"dome {VERSION}")
        raise typer.Exit


def _dome(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version)
    ] = False,
) -> None:
    """Cooperative target tracking for robot swarms. Try: dome run paper"""


def main() -> None:
    app = typer.Typer(
        callback=_dome,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    for name in set(sys.argv[1:2]).intersection(names) or names:
        app.command(name)(import_module(f"dome.commands.{name}").command)
    # Both stop a run in good order, even where a shell told a background job to ignore Ctrl-C.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    try:
        app(prog_name="dome")
    except DomeError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
