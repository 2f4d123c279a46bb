from os import PathLike
from typing import TYPE_CHECKING

from dome.api.start import start
from dome.console import Progress
from dome_bus.errors import BadInput, RunFailed
from dome_orchestrator.scenario.files import Settings, Source

if TYPE_CHECKING:
    from dome_orchestrator.runs.folder import Run


def run(
    scenario: Source = None,
    *,
    track: str | PathLike[str] | None = None,
    set: Settings = None,
    engine: str = "processes",
    transport: str = "zmq",
    out: str | PathLike[str] | None = None,
    progress: Progress | None = None,
    check: bool = True,
) -> "Run":
    """Run a scenario once, and return its folder: ``run["loss"]``, ``run.summary``.

    ``scenario`` is a file, a shipped name or a dict of keys; ``set`` changes dotted keys. A run
    that fails raises ``RunFailed``; with ``check=False`` it is returned, as is one stopped by
    Ctrl-C. Missed expectations show in ``run["passed"]``.
    """
    tell = progress or (lambda done, total: None)
    if engine == "processes":
        swarm = start(scenario, track=track, set=set, transport=transport, out=out)
        try:
            with swarm:
                while not swarm.is_over(after=0.1):
                    tell(swarm.step, swarm.job.scenario.steps)
        except KeyboardInterrupt:
            if check:
                raise
        finished = swarm.wait()
    elif engine == "batch":
        from dome_orchestrator.engines.batch import run_batch
        from dome_orchestrator.runs.folder import Run
        from dome_orchestrator.runs.writer import claim_folder
        from dome_orchestrator.scenario.job import load_job

        job = load_job(scenario, track, set)
        folder = claim_folder(out, job.name)
        try:
            finished = run_batch(job, folder, lambda step: tell(step, job.scenario.steps))
        except KeyboardInterrupt:
            if check:
                raise
            finished = Run(folder)
    else:
        raise BadInput(f"the engine must be processes or batch, not {engine!r}")
    if check and finished["failures"]:
        raise RunFailed("\n".join([*finished["failures"], f"The run is in {finished.folder}"]))
    return finished
