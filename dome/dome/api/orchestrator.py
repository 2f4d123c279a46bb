from contextlib import nullcontext
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from dome.console import note
from dome.watching import conclude
from dome_bus.transport import DEFAULT_ADDRESS, transport_at
from dome_orchestrator.deploy.field.job import load_role_job
from dome_orchestrator.deploy.roles import run_orchestrator
from dome_orchestrator.deploy.running import running_swarm
from dome_orchestrator.engines.processes.operator import FaultControls
from dome_orchestrator.scenario.files import Settings, Source, with_recording

if TYPE_CHECKING:
    from dome_orchestrator.runs.folder import Run


def orchestrator(
    scenario: Source = None,
    *,
    track: str | PathLike[str] | None = None,
    recording: str | PathLike[str] | None = None,
    set: Settings = None,
    address: str = DEFAULT_ADDRESS,
    keys: str | PathLike[str] | None = None,
    out: str | PathLike[str] | None = None,
    live: bool = False,
    port: int = 0,
    live_host: str = "127.0.0.1",
    report: bool = True,
    check: bool = True,
) -> Run:
    """Record one run, whose broker and robots are started elsewhere, and return its folder.

    Standard error shows who has joined and who is missing. The rest is as in ``dome.run``.
    """
    transport = transport_at(address, "orchestrator", keys)
    job = load_role_job(scenario, track, with_recording(set, recording))
    view = None
    if live:
        from dome_orchestrator.report.live.server import LiveServer

        view = LiveServer(port, live_host)

    def show(folder: Path) -> None:
        if view:
            controls = FaultControls(lambda: running_swarm(folder, None, None))
            note(f"Live view: {view.show(folder, controls).url}")

    with view or nullcontext():
        finished = run_orchestrator(job, transport, out, note, show)
    conclude(finished, report, check)
    return finished
