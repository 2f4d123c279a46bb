import json
from typing import Annotated, Any

import typer

import dome
from dome import console
from dome.options import (
    JsonOption,
    OutOption,
    RecordingOption,
    ScenarioArgument,
    SetOption,
    TrackOption,
)


def command(
    scenario: ScenarioArgument = None,
    track: TrackOption = None,
    recording: RecordingOption = None,
    settings: SetOption = None,
    tries: Annotated[int, typer.Option(help="How many schedules to try.")] = 100,
    seed: Annotated[int, typer.Option(help="Decides the schedules.")] = 1,
    kinds: Annotated[
        str | None, typer.Option(metavar="A,B", help="Only these kinds of fault.")
    ] = None,
    truth_every: Annotated[
        list[int] | None,
        typer.Option(
            metavar="STEPS",
            help="Steps between truths. May be repeated. Left out: the scenario's, 5, 10 and 20.",
        ),
    ] = None,
    out: OutOption = None,
    as_json: JsonOption = False,
) -> None:
    """Search for a small fault schedule that breaks a scenario."""
    with console.progress("Trying schedules") as progress:
        result = dome.chaos(
            scenario,
            track=track,
            recording=recording,
            set=settings,
            tries=tries,
            seed=seed,
            kinds=[kind.strip() for kind in kinds.split(",")] if kinds else None,
            truth_every=truth_every,
            out=out,
            progress=progress,
        )
    for text in result["notes"]:
        console.note(f"note: {text}")
    (console.print_json if as_json else _print)(result)
    if result["failed"]:
        raise typer.Exit(1)


def _print(result: dict[str, Any]) -> None:
    rates = result["truth_rates"]
    for rate in rates:
        limits = ", ".join(f"{key} = {limit:g}" for key, limit in rate["expect"].items())
        which = f"With truth.every = {rate['every']}: " if len(rates) > 1 else ""
        print(f"{which}{rate['failed']} of {rate['tried']} schedules failed ({limits}).")
    if not result["failed"]:
        return
    rows = [(kind, n["tried"], n["failed"]) for kind, n in result["kinds"].items() if n["failed"]]
    print()
    console.print_table(
        ("Schedules with", "Tried", "Failed"), sorted(rows, key=lambda row: -row[2] / row[1])
    )
    which = f", with truth.every = {result['truth_every']}" if len(rates) > 1 else ""
    print(f"\nThe worst of them, shrunk{which}:")
    for fault in result["faults"]:
        print("  " + ", ".join(f"{key} = {json.dumps(value)}" for key, value in fault.items()))
    print(f"It misses {result['miss']}.")
    print("Real processes " + ("fail too." if result["confirmed"] else "did NOT fail."))
    print(f"Run it with: dome run {result['scenario']}")
