from os import PathLike

from dome.console import Progress
from dome_bus.errors import BadInput
from dome_orchestrator.scenario.files import Source
from dome_orchestrator.studies.cluster import Cluster
from dome_orchestrator.studies.folder import Sweep
from dome_orchestrator.studies.study import read_study
from dome_orchestrator.studies.sweep import run_sweep
from dome_orchestrator.studies.workers import Workers


def sweep(
    study: Source,
    *,
    out: str | PathLike[str] | None = None,
    scheduler: str | None = None,
    workers: int | None = None,
    retry: bool = False,
    progress: Progress | None = None,
) -> Sweep:
    """Run a study, or go on with it, and return its folder: ``sweep.results``, ``sweep.curves``.

    ``study`` is a file, a shipped name or a dict of the file's keys. A run that fails is recorded,
    and counted in ``sweep["failed"]``; ``retry`` runs those again. ``workers`` is the number of
    cores to use, or ``scheduler`` the address of a Dask cluster.
    """
    if scheduler is not None and workers is not None:
        raise BadInput("give either a scheduler or a number of workers; a cluster has its own")
    runners = Workers(workers) if scheduler is None else Cluster(scheduler)
    return run_sweep(read_study(study), out, runners, progress or (lambda done, total: None), retry)
