from functools import partial
from os import PathLike

from dome.console import Progress
from dome.watching import conclude, watch
from dome_adapters.gazebo.process import find_gazebo
from dome_orchestrator.deploy.gazebo import GazeboRun, load_gazebo_job, start_in_gazebo
from dome_orchestrator.missions import MISSIONS
from dome_orchestrator.scenario.files import Settings, Source


def gazebo(
    scenario: Source = None,
    *,
    track: str | PathLike[str] | None = None,
    set: Settings = None,
    gazebo: str | PathLike[str] | None = None,
    window: bool = False,
    speed: float | None = None,
    transport: str = "zmq",
    out: str | PathLike[str] | None = None,
    live: bool = False,
    port: int = 0,
    report: bool = True,
    progress: Progress | None = None,
    check: bool = True,
) -> GazeboRun:
    """Run a scenario, or the shipped ``gazebo``, on wheeled robots in Gazebo.

    ``gazebo`` is the folder that Gazebo is installed in. ``speed`` is the most simulated seconds in
    a real one: left out, 1 with ``window`` or ``live``, and otherwise no limit. The rest is as in
    ``dome.run``, and the summary also has ``collisions`` and ``stand_off``.
    """
    job = load_gazebo_job("gazebo" if scenario is None else scenario, track, set)
    start = partial(
        start_in_gazebo,
        job,
        find_gazebo(gazebo),
        window=window,
        speed=float(window or live) if speed is None else speed,
        transport=transport,
        out=out,
    )
    finished = GazeboRun(watch(start, live, port, progress, check), MISSIONS)
    conclude(finished, report, check)
    return finished
