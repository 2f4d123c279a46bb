from collections.abc import Mapping
from typing import Annotated, Any

import typer

import dome
from dome import console
from dome.model_text import InputsOption, ModelArgument, note_caveats
from dome.options import JsonOption
from dome_orchestrator.files.text import number


def command(
    model: ModelArgument,
    goal: Annotated[str, typer.Argument(metavar="GOAL", help='In quotes, as "ospa<2".')],
    settings: InputsOption = None,
    within: Annotated[
        float | None, typer.Option(metavar="TIME", help="The deadline. Left out, the data's end.")
    ] = None,
    most: Annotated[
        int | None, typer.Option(help="The largest team to consider. Left out, the data's.")
    ] = None,
    team: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="For a table: what counts the robots.")
    ] = None,
    verify: Annotated[bool, typer.Option("--verify", help="Simulate the answer.")] = False,
    trials: Annotated[int, typer.Option(help="Runs of each team that --verify tries.")] = 40,
    as_json: JsonOption = False,
) -> None:
    """Find the fewest robots that meet a goal."""
    answer = dome.plan(
        model, goal, settings, within=within, most=most, team=team, verify=verify, trials=trials
    )
    note_caveats(answer)
    if as_json:
        console.print_json(answer)
    else:
        _print(answer)
    if verify and not answer["verified"]["agrees"]:
        raise typer.Exit(1)


def _print(answer: Mapping[str, Any]) -> None:
    goal = answer["goal"] + ("" if answer["within"] is None else f" by time {answer['within']:g}")
    predicted = answer["predicted"]
    value, low, high = (number(predicted[key]) for key in ("value", "low", "high"))
    forecast = f"{value} (90% interval {low} to {high})"
    if answer["robots"] is None:
        sizes = "up" if answer["least"] == 1 else answer["least"]
        print(f"No team of {sizes} to {answer['most']} robots reaches {goal}.")
        print(f"The nearest is {forecast}, with {predicted['robots']}.")
    else:
        print(f"{answer['robots']} robots reach {goal}: {forecast}.")
        safe = answer["safe_robots"] or f"more than {answer['most']}"
        print(f"For the whole interval to meet the goal, it takes {safe}.")
    if "verified" in answer:
        verified = answer["verified"]
        print()
        console.print_table(
            ["robots", f"median {answer['response']}", "runs that meet it"],
            [
                (team["robots"], team["value"], f"{team['trials_met']} of {team['trials']}")
                for team in verified["teams"]
            ],
        )
        found = f"{verified['fewest']} robots" if verified["fewest"] else "no team"
        verdict = "agrees with the plan" if verified["agrees"] else "differs from the plan"
        print(f"Simulation finds {found}, which {verdict} at a tolerance of 10%.")
