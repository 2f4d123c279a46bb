"""Sees a run through to its end: progress, the live view, and the report."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import TYPE_CHECKING

from dome.console import Progress, note
from dome_bus.errors import BadInput, RunFailed

if TYPE_CHECKING:
    from dome_orchestrator.engines.processes.swarm import Swarm
    from dome_orchestrator.report.live.server import LiveServer
    from dome_orchestrator.runs.folder import Run


def watch(
    start: Callable[[], Swarm], live: bool, port: int, progress: Progress | None, check: bool
) -> Run:
    """Without ``check``, a run that Ctrl-C stopped is returned."""
    if port and not live:
        raise BadInput("the port is for the live view; add --live")
    with _listen(port) if live else nullcontext() as view:
        swarm = start()
        try:
            with swarm:
                if view:
                    view.show(swarm.folder, swarm)
                    note(f"Live view, clock = {swarm.job.scenario.clock}: {view.url}")
                while not swarm.is_over(after=0.1):
                    if progress:
                        progress(swarm.step, swarm.job.scenario.steps)
        except KeyboardInterrupt:
            if check:
                raise
        return swarm.wait()


def conclude(finished: Run, report: bool, check: bool) -> None:
    """Write the report if there is anything to show, and with ``check`` raise if the run failed."""
    if report and finished.steps:
        from dome_orchestrator.report.run import write_report

        try:
            write_report(finished)
        except Exception as error:  # Whatever went wrong, the run itself is safe.
            note(f"note: the report was not written ({error}); try: dome report {finished.folder}")
    if check and finished["failures"]:
        raise RunFailed("\n".join([*finished["failures"], f"The run is in {finished.folder}"]))


def _listen(port: int) -> LiveServer:
    from dome_orchestrator.report.live.server import LiveServer

    return LiveServer(port)
