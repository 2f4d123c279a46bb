import json
from typing import Annotated, Any

import typer

import dome
from dome import console
from dome.deploy_options import KeysOption, RunningAtOption, RunningOption
from dome.options import JsonOption
from dome_bus.errors import BadInput


def command(
    kind: Annotated[
        str, typer.Argument(metavar="[KIND|lift|list]", help="Such as crash, partition or liar.")
    ] = "list",
    number: Annotated[
        int | None, typer.Argument(help="The fault to lift. Left out, all that are active.")
    ] = None,
    robots: Annotated[
        list[str] | None,
        typer.Option("--robots", "--robot", metavar="N,N", help="The robots that it hits."),
    ] = None,
    duration: Annotated[
        float | None,
        typer.Option(
            "--duration", "--for", metavar="SECONDS", help="Left out, until it is lifted."
        ),
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Another of the fault's keys."),
    ] = None,
    run: RunningOption = None,
    broker: RunningAtOption = None,
    keys: KeysOption = None,
    as_json: JsonOption = False,
) -> None:
    """Start, lift or list faults in a running swarm.

    For example: dome fault crash --robots 2 --duration 5
    """
    from dome_orchestrator.scenario.files import parse_settings

    table = parse_settings(settings)
    if taken := table.keys() & {"kind", "number", "run", "broker", "keys"}:
        raise BadInput(f"--set cannot set {taken.pop()}; see dome fault --help")
    if robots:
        table["robots"] = _numbers(",".join(robots))
    if duration is not None:
        table["duration"] = duration
    answer = dome.fault(kind, number, run=run, broker=broker, keys=keys, **table)
    (console.print_json if as_json else _print_faults)(answer)


def _numbers(text: str) -> list[int]:
    try:
        return [int(word) for word in text.strip("[]").replace(",", " ").split()]
    except ValueError:
        raise BadInput(f"--robots {text}: list their numbers, as in --robots 0,2") from None


def _print_faults(answer: dict[str, Any]) -> None:
    done = f"{len(answer['faults'])} in this run"
    if "fault" in answer:
        done = f"started fault {answer['fault']}"
    elif "lifted" in answer:
        done = f"lifted {', '.join(map(str, answer['lifted'])) or 'none'}"
    print(f"Faults at step {answer['step']}: {done}")
    for number, fault in enumerate(answer["faults"]):
        keys = [f"{k}={json.dumps(v)}" for k, v in fault.items() if k not in ("kind", "active")]
        print(f"{number:3}  {'on ' if fault['active'] else 'off'}  {fault['kind']} ", *keys)
