from pathlib import Path
from typing import Annotated

import typer

import dome


def command(
    file: Annotated[Path, typer.Argument(help="The file to write.")] = Path("scenario.toml"),
) -> None:
    """Write a commented scenario to start from."""
    written = dome.init(file)
    print(f"Wrote {written}. Run it with: dome run {written}")
