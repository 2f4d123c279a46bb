"""The command line's parser. It finds the subcommands in ``dome.commands``."""

import pkgutil
import sys
from importlib import import_module
from typing import Annotated

import typer

from dome import commands
from dome_bus import VERSION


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


def make_app() -> typer.Typer:
    app = typer.Typer(
        callback=_dome,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    if len(sys.argv) > 1 and sys.argv[1] in names:
        names = [sys.argv[1]]  # Importing the other commands would only slow the start.
    for name in names:
        app.command(name)(import_module(f"dome.commands.{name}").command)
    return app
