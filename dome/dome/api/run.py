from functools import partial
from os import PathLike
from typing import TYPE_CHECKING

from dome.api.start import start
from dome.console import Progress
from dome.watching import conclude, watch
from dome_bus.errors import BadInput
from dome_orchestrator.files.disk import DiskError
from dome_orchestrator.scenario.files import (
    Settings,
    Source,
    parse_settings,
    read_scenario,
    with_recording,
)

if TYPE_CHECKING:
    from dome_orchestrator.runs.folder import Run


def run(
    scenario: Source = None,
    *,
    track: str | PathLike[str] | None = None,
    recording: str | PathLike[str] | None = None,
    set: Settings = None,
    engine: str = "processes",
    transport: str = "zmq",
    out: str | PathLike[str] | None = None,
    live: bool = False,
    port: int = 0,
    report: bool = True,
    progress: Progress | None = None,
    check: bool = True,
) -> Run:
    """Run a scenario once, and return its folder: ``run["loss"]``, ``run.summary``.

    ``scenario`` is a file, a shipped name or a dict of keys; ``set`` changes dotted keys. A run
    that fails raises ``RunFailed``; with ``check=False`` it is returned, as is one stopped by
    Ctrl-C. Missed expectations show in ``run["passed"]``.

    ``live`` serves the view on ``port``, or any free one, and prints its address. ``report`` writes
    ``report.html`` into the folder afterwards.
    """
    set = with_recording(set, recording)
    tell = progress or (lambda done, total: None)
    if live and engine != "processes":
        raise BadInput("the live view needs the processes engine")
    if port and not live:
        raise BadInput("the port is for the live view; add --live")
    if engine == "processes":
        if live and "clock" not in read_scenario(scenario).keys:
            set = {"clock": "realtime"} | parse_settings(set)
        begin = partial(start, scenario, track=track, set=set, transport=transport, out=out)
        finished = watch(begin, live, port, progress, check)
    elif engine == "batch":
        from dome_orchestrator.engines.batch import run_batch
        from dome_orchestrator.missions import MISSIONS, load_job
        from dome_orchestrator.runs.folder import Run
        from dome_orchestrator.runs.writer import claim_folder

        job = load_job(scenario, track, set)
        folder = claim_folder(out, job.name)
        try:
            finished = run_batch(job, folder, lambda step: tell(step, job.scenario.steps))
        except KeyboardInterrupt, DiskError:
            if check or not (folder / "summary.json").exists():
                raise
            finished = Run(folder, MISSIONS)
    else:
        raise BadInput(f"the engine must be processes or batch, not {engine!r}")
    conclude(finished, report, check)
    return finished
