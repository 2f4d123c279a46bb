import textwrap
from typing import Annotated, Any

import typer

import dome
from dome import console
from dome.options import JsonOption, OutOption, SetOption


def command(
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[NAME]...", help="A figure such as dome-fig3a, or a paper such as dome."
        ),
    ] = None,
    quick: Annotated[bool, typer.Option("--quick", help="A first look, with few runs.")] = False,
    runs: Annotated[
        int | None, typer.Option(metavar="N", help="Runs for each point, in place of the paper's.")
    ] = None,
    methods: Annotated[
        str, typer.Option(metavar="A,B", help="More methods for Fig. 3, such as module:Class.")
    ] = "",
    settings: SetOption = None,
    out: OutOption = None,
    listing: Annotated[bool, typer.Option("--list", help="Only show the names.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Make the papers' tables and figures again, with their numbers beside ours."""
    if listing:
        _list(names or [], as_json)
        return
    with console.progress("Reproducing") as progress:
        result = dome.reproduce(
            *names or [],
            quick=quick,
            runs=runs,
            set=settings,
            methods=methods,
            out=out,
            progress=progress,
            on_entry=None if as_json else _print_entry,
        )
    if as_json:
        console.print_json(result)
    else:
        print(f"Figures: {result['report']}")


def _list(names: list[str], as_json: bool) -> None:
    from dome_orchestrator.reproduce import catalogue

    titles = {name: catalogue.ENTRIES[name].TITLE for name in catalogue.choose(names)}
    if as_json:
        console.print_json(titles)
        return
    for name, title in titles.items():
        print(f"{name:{max(map(len, titles))}}  {title}")


def _print_entry(name: str, entry: dict[str, Any]) -> None:
    print(f"\n{name}: {entry['title']} (runs a point: {entry['runs']}; {entry['seconds']:.1f} s)\n")
    console.print_table(("", "Paper", "Ours"), [list(check.values()) for check in entry["checks"]])
    print(f"\n{textwrap.fill(entry['verdict'], 100)}\n", flush=True)
