from typing import Annotated

import typer

import dome
from dome import console
from dome.model_text import InputsOption, ModelArgument, note_caveats
from dome.options import JsonOption


def command(
    model: ModelArgument,
    settings: InputsOption = None,
    at: Annotated[
        list[float] | None,
        typer.Option(metavar="TIME", help="A time on the curve. May be repeated."),
    ] = None,
    response: Annotated[str | None, typer.Option(metavar="NAME", help="Only this one.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Forecast a team that you have not built, with 90% intervals."""
    answer = dome.predict(model, settings, at=at or (), response=response)
    note_caveats(answer)
    if as_json:
        console.print_json(answer)
        return
    for name, found in answer["predictions"].items():
        label = f"{name} ({found['unit']})" if found["unit"] else name
        columns = [found[key] for key in ("value", "low", "high")]
        if "times" in found:
            rows = zip(found["times"], *columns, strict=True)
            console.print_table(["time", label, "low", "high"], rows)
        else:
            console.print_table([label, "low", "high"], [columns])
