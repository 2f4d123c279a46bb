from contextlib import ExitStack
from os import PathLike
from typing import TYPE_CHECKING

from dome_orchestrator.engines.processes.launcher import Launcher
from dome_orchestrator.files.interrupts import uninterrupted
from dome_orchestrator.scenario.files import Settings, Source, with_recording

if TYPE_CHECKING:
    from dome_orchestrator.engines.processes.swarm import Swarm


def start(
    scenario: Source = None,
    *,
    track: str | PathLike[str] | None = None,
    recording: str | PathLike[str] | None = None,
    set: Settings = None,
    transport: str = "zmq",
    out: str | PathLike[str] | None = None,
) -> Swarm:
    """Start a run on real processes, and return while it goes on.

    The swarm has ``inject``, ``lift``, ``wait_for_step``, ``stop`` and ``wait``.
    """
    # First, so that the robots' imports overlap with ours.
    launcher = Launcher()
    try:
        from dome_orchestrator.engines.processes.swarm import Swarm
        from dome_orchestrator.missions import load_job

        job = load_job(scenario, track, with_recording(set, recording))
    except BaseException:
        launcher.close()
        raise
    with ExitStack() as stack:
        # Ctrl-C waits until there is a swarm, and then stops it in good order.
        with uninterrupted():
            swarm = stack.enter_context(Swarm(job, out, transport, launcher))
        stack.pop_all()
    return swarm
