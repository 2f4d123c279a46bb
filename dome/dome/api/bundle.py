from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from dome_orchestrator.deploy.bundle import write_bundle

_NAME = "dome-agent.pyz"


def bundle(
    out: str | PathLike[str] = _NAME, *, include: Iterable[str | PathLike[str]] = ()
) -> dict[str, Any]:
    """Write the agent as one file, for a board with only its distribution's Python packages.

    ``include`` adds your own modules or packages, such as plug-ins.
    """
    path = Path(out).absolute()
    if path.is_dir():
        path /= _NAME
    has_mqtt = write_bundle(path, map(Path, include))
    return {"bundle": str(path), "bytes": path.stat().st_size, "mqtt": has_mqtt}
