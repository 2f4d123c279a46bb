import sys
from collections.abc import Iterable
from os import PathLike, fspath

from dome_agents.runtime.standalone import runner_for
from dome_bus.transport import DEFAULT_ADDRESS


def agent(
    broker: str = DEFAULT_ADDRESS,
    *,
    robot: int | None = None,
    keys: str | PathLike[str] | None = None,
    settings: str | PathLike[str] | None = None,
    plugins: Iterable[str] = (),
    path: Iterable[str | PathLike[str]] = (),
    wait: float = 60.0,
    log: bool = False,
) -> None:
    """Be one robot of the swarm at ``broker``, until its run ends.

    ``settings`` is the file of a real robot, with its feeds and its limits.
    ``plugins`` are the ``module:Class`` names that the scenario may ask this robot to use.
    ``path`` has folders to look for them in, after the current one.
    ``wait`` is how long to look for the broker. ``log`` sends the log to standard error.
    """
    folders = ["", *(fspath(folder) for folder in path)]
    sys.path += [folder for folder in folders if folder not in sys.path]
    runner_for(settings)(broker, robot, keys, plugins, wait, log)
