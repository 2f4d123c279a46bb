from pathlib import Path
from typing import Annotated

import typer

import dome
from dome import console
from dome.options import JsonOption, OutOption


def command(
    sources: Annotated[
        list[Path],
        typer.Argument(
            metavar="SOURCE...", help="A sweep, run folders, or a CSV or Parquet table."
        ),
    ],
    units: Annotated[
        Path | None, typer.Option(metavar="FILE", help="For a table: its columns' units, as TOML.")
    ] = None,
    response: Annotated[str | None, typer.Option(metavar="NAME", help="What to predict.")] = None,
    time: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="For a table of curves: the time.")
    ] = None,
    bounds: Annotated[
        tuple[float, float] | None,
        typer.Option(metavar="LOW HIGH", help="For a table: the response's range."),
    ] = None,
    where: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="Use only these runs or rows.")
    ] = None,
    groups: Annotated[
        int | None, typer.Option(help="How many groups. Left out, cross-validation decides.")
    ] = None,
    curve: Annotated[
        str | None, typer.Option(help="exponential, sigmoid or stretched. Left out, the best.")
    ] = None,
    seed: Annotated[int, typer.Option(help="Picks the 30% of configurations to test on.")] = 0,
    out: OutOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find the dimensionless law behind a team's performance, and save it as a model."""
    with console.progress("Fitting") as progress:
        result = dome.analyze(
            sources,
            units=units,
            response=response,
            time=time,
            bounds=bounds,
            where=where,
            groups=groups,
            curve=curve,
            seed=seed,
            out=out,
            progress=progress,
        )
    for note in result["input_notes"]:
        console.note(note)
    if as_json:
        console.print_json(result)
        return
    from dome_orchestrator.analysis import summary

    for law in result["laws"]:
        if law["case"]:
            print(f"== {summary.title(law)}")
        print(summary.headline(law), end="\n\n")
        for table in (summary.exponent_table(law), summary.error_table(law)):
            console.print_table(table.columns, table.rows)
            print()
        print(*summary.remarks(law), sep="\n", end="\n\n")
    print(f"The model is {result['model']}. `dome report` on it draws the figures.")
