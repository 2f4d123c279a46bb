from pathlib import Path
from typing import Annotated

import typer

import dome
from dome import console
from dome.field_text import print_rerun
from dome.options import (
    JsonOption,
    RecordingOption,
    ScenarioArgument,
    SetOption,
    TrackOption,
    WorkersOption,
)
from dome_orchestrator.files.text import number


def command(
    scenario: ScenarioArgument = None,
    track: TrackOption = None,
    recording: RecordingOption = None,
    settings: SetOption = None,
    methods: Annotated[
        list[str] | None,
        typer.Option(
            metavar="A,B",
            help="Fusion rules, or a search's strategies; your own as module:Class. The first is "
            "the reference. With nothing else to compare, all the built-in ones.",
        ),
    ] = None,
    predictors: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="Onboard predictors to compare.")
    ] = None,
    vary: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=A,B",
            help="Any other key's values. Methods are compared within each. May be repeated.",
        ),
    ] = None,
    runs: Annotated[
        int | None,
        typer.Option(help="How many seeds each method gets. Unset, 20; or 1 if nothing is random."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save a page, figures and the results here.")
    ] = None,
    workers: WorkersOption = None,
    truth: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="For a field run: a better track to score by."),
    ] = None,
    truth_start: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="When in the run it begins. Unset, that is fitted."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Run methods on the same seeds, and show how they differ.

    Given a field run's folder, it reruns them on what the robots recorded.
    """
    from dome_orchestrator.studies.compare_tables import explanation, gaps, tables

    with console.progress("Comparing") as progress:
        comparison = dome.compare(
            scenario,
            track=track,
            recording=recording,
            set=settings,
            methods=",".join(methods) if methods else None,
            predictors=",".join(predictors) if predictors else None,
            vary=vary,
            runs=runs,
            out=out,
            workers=workers,
            progress=progress,
            truth=truth,
            truth_start=truth_start,
        )
    for text in filter(None, [*comparison["notes"], gaps(comparison)]):
        console.note(f"note: {text}")
    if as_json:
        console.print_json(comparison.summary)
        return
    if "live_method" in comparison.summary:  # One run has no spread to show.
        print_rerun(comparison.summary)
        return
    for caption, header, rows in tables(comparison, number):
        console.print_table([caption, *header[1:]], rows)
        print()
    print(explanation(comparison))
    speed = number(comparison["robot_steps_per_second"])
    print(f"It took {number(comparison.seconds, 's')}, at {speed} robot-steps a second.")
    if comparison.folder:
        print(f"Report: {comparison.folder / 'report.html'}")
