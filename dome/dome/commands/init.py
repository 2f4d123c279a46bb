from pathlib import Path
from typing import Annotated, Any

import typer

import dome

_QUESTIONS = {
    "broker": "The broker's host, as the robots reach it",
    "hosts": "The robots' hosts, in order, with commas between",
    "target_speed": "The target's usual speed, in m/s",
    "stand_off": "The distance to keep from the target, in m",
    "max_speed": "The cap on the robots' speed, in m/s",
    "sensor_noise": "The usual error of a robot's sensor, in m",
    "fence": "The fence in the truth's frame, as XMIN,YMIN,XMAX,YMAX in m",
    "radius": "The radius of a circle that holds a robot, in m",
}


def _option(name: str) -> Any:
    return typer.Option(help=f"For --field. {_QUESTIONS[name]}.")


def command(
    file: Annotated[
        Path | None, typer.Argument(help="The file to write; with --field, the folder.")
    ] = None,
    field: Annotated[
        bool, typer.Option("--field", help="Set real robots up. It asks for what is not given.")
    ] = False,
    broker: Annotated[str | None, _option("broker")] = None,
    hosts: Annotated[str | None, _option("hosts")] = None,
    target_speed: Annotated[float | None, _option("target_speed")] = None,
    stand_off: Annotated[float | None, _option("stand_off")] = None,
    max_speed: Annotated[float | None, _option("max_speed")] = None,
    sensor_noise: Annotated[float | None, _option("sensor_noise")] = None,
    fence: Annotated[str | None, _option("fence")] = None,
    radius: Annotated[float | None, _option("radius")] = None,
) -> None:
    """Write a commented scenario to start from, or real robots' settings and keys."""
    answers = broker, hosts, target_speed, stand_off, max_speed, sensor_noise, fence, radius
    site: dict[str, Any] = {n: a for n, a in zip(_QUESTIONS, answers, strict=True) if a is not None}
    if not field:
        written = dome.init(file, **site)
        print(f"Wrote {written}. Run it with: dome run {written}")
        return
    from dome_orchestrator.deploy.field.site import Site, broker_listens_at

    site = _completed(site)
    folder, address = dome.init(file, field=True, **site), broker_listens_at(Site(**site))
    print(f"Wrote {folder}. Copy each robot-N folder to its robot, and check the feeds' tables.")
    print("Then, from that folder, and on each robot from its own:\n")
    print(f"  dome broker field.toml --keys keys --address {address}")
    print(f"  dome orchestrator field.toml --keys keys --address tcp://localhost:{address.port}")
    print("  dome-agent.pyz --settings robot.toml")


def _completed(site: dict[str, Any]) -> dict[str, Any]:
    for name, question in _QUESTIONS.items():
        if name not in site:
            try:
                kind = str if name in ("broker", "hosts", "fence") else float
                site[name] = typer.prompt(question, type=kind, err=True)
            except typer.Abort:
                if name == "radius":  # A script that gives all else gets the default.
                    break
                raise dome.BadInput(f"no answer; give --{name.replace('_', '-')}") from None
    try:
        fence = [float(number) for number in site["fence"].replace(",", " ").split()]
    except ValueError:
        fence = []
    return site | {"hosts": site["hosts"].replace(",", " ").split(), "fence": fence}
