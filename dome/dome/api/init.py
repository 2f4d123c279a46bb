from os import PathLike
from pathlib import Path
from typing import Any

from dome_bus.errors import BadInput
from dome_orchestrator.files.disk import write_file
from dome_orchestrator.scenario.writing import commented_scenario


def init(path: str | PathLike[str] | None = None, *, field: bool = False, **site: Any) -> Path:
    """Write a commented scenario to start from. An existing file is left alone.

    With ``field``, write a folder with the scenario, settings and keys of real robots. That takes
    ``broker`` and ``hosts`` (a host for each robot), ``target_speed``, ``stand_off``,
    ``max_speed``, ``sensor_noise``, ``fence`` (the least x and y, then the greatest), and the
    robots' ``radius``.
    """
    if field:
        from dome_orchestrator.deploy.field.site import Site, write_site

        write_site(Path(path or "field"), Site(**site))
        return Path(path or "field")
    if site:
        raise BadInput(f"{min(site).replace('_', '-')} is for real robots; add --field")
    file = Path(path or "scenario.toml")
    file = file / "scenario.toml" if file.is_dir() else file
    write_file(file, commented_scenario(), overwrite=False, parents=True)
    return file
