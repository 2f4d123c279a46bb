"""What ``dome predict`` and ``dome plan`` share."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from dome import console

ModelArgument = Annotated[
    Path, typer.Argument(metavar="MODEL", help="The file or folder that `dome analyze` wrote.")
]
InputsOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="An input, as targets=40. May be repeated."),
]


def note_caveats(answer: Mapping[str, Any]) -> None:
    if answer["assumed"]:
        taken = ", ".join(f"{key} = {value}" for key, value in answer["assumed"].items())
        console.note(f"Taken from the scenario: {taken}.")
    for note in answer["notes"]:
        console.note(note)
    for reason in answer["outside"]:
        console.note(f"This leaves the data: {reason}.")
