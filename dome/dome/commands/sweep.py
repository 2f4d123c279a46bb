import shlex
from pathlib import Path
from typing import Annotated

import typer

import dome
from dome import console
from dome.long_progress import long_progress
from dome.options import JsonOption, WorkersOption

_POINTS_LISTED = 30


def command(
    study: Annotated[
        str, typer.Argument(metavar="STUDY", help="A TOML file, or a shipped one's name.")
    ],
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where to write, or resume. Unset: sweeps/NAME."),
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    workers: WorkersOption = None,
    retry: Annotated[bool, typer.Option("--retry", help="Run the failed runs again.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Run a grid or a random sample of scenarios, times seeds. Run it again to resume."""
    try:
        with long_progress("Sweeping") as progress:
            sweep = dome.sweep(
                study, out=out, scheduler=scheduler, workers=workers, retry=retry, progress=progress
            )
    except KeyboardInterrupt:
        console.note("Interrupted. Run the same command again to resume.")
        raise SystemExit(1) from None
    from dome_orchestrator.studies.sweep_summary import first_failure, medians_by_point

    for text in sweep.record["notes"]:
        console.note(f"note: {text}")
    if as_json:
        console.print_json(sweep.summary)
    else:
        if sweep["points"] <= _POINTS_LISTED:
            console.print_table(*medians_by_point(sweep))
            print()
        print(f"Runs     {sweep['done'] - sweep['failed']:,} of {sweep['runs']:,} finished")
        print(f"Results  {sweep.folder / 'results.parquet'}")
        if sweep.record["curve_every"]:
            print(f"Curves   {sweep.folder / 'curves.parquet'}")
        print(f"Draw it with: dome report {shlex.quote(str(sweep.folder))}")
    if sweep["failed"]:
        console.note(
            f"error: {sweep['failed']:,} of the runs failed; the failure column says why, and "
            f"--retry runs them again. The first: {first_failure(sweep)}"
        )
    if sweep["missed"]:
        console.note(f"missed: {sweep['missed']:,} of the runs missed an expectation; see passed")
    if sweep["failed"] or sweep["missed"]:
        raise SystemExit(1)
