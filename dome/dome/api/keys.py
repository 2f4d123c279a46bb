from os import PathLike
from pathlib import Path
from typing import Any

from dome_orchestrator.engines.processes.keys import write_keys


def keys(
    robots: int = 6, *, out: str | PathLike[str] = "keys", swarm: str | None = None
) -> dict[str, Any]:
    """Make a key for each process of a swarm, and settings for a Mosquitto that knows them.

    ``swarm`` names its MQTT topics; by default it is random. The result holds no secret.
    """
    folder = Path(out).absolute()
    made = write_keys(folder, robots, swarm)
    return {
        "folder": str(folder),
        "swarm": made[0].swarm,
        "keys": [f"{key.name}.key" for key in made],
        "mosquitto": str(folder / "mosquitto" / "mosquitto.conf"),
    }
