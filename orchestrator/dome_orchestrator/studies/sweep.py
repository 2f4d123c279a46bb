"""Runs a study into a folder, or goes on with it there."""

import itertools
import json
import math
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import Any

from dome_bus.errors import BadInput, RunFailed
from dome_orchestrator.engines.quick import quick_paths
from dome_orchestrator.files.disk import (
    DiskError,
    release_room,
    reserve_room,
    write_file,
    writing_to,
)
from dome_orchestrator.files.interrupts import uninterrupted
from dome_orchestrator.scenario.job import Job
from dome_orchestrator.scenario.writing import plain_keys
from dome_orchestrator.studies import FORMAT_VERSION
from dome_orchestrator.studies.base import plain
from dome_orchestrator.studies.folder import RECORD, Sweep, is_sweep
from dome_orchestrator.studies.identity import identity_of, plugin_files
from dome_orchestrator.studies.journal import Journal, journal_error
from dome_orchestrator.studies.study import Study
from dome_orchestrator.studies.tasks import JOBS_IN_A_TASK, Task
from dome_orchestrator.studies.workers import Workers

_JOURNAL = "journal.sqlite"
_SEEDS_AT_A_TIME = 4000

Progress = Callable[[int, int], None]


def run_sweep(
    study: Study,
    out: str | PathLike[str] | None,
    workers: Workers,
    progress: Progress,
    retry: bool = False,
) -> Sweep:
    """With ``retry``, runs that failed before are run again."""
    identity = identity_of(study)
    folder = _folder_for(study, out)
    _refuse_another_study(folder, identity)
    if _is_complete(folder, retry):
        return Sweep(folder)
    with workers:
        with writing_to(folder):
            folder.mkdir(parents=True, exist_ok=True)
        measures = study.sample_job.mission.measures
        try:
            with closing(Journal(folder / _JOURNAL, measures)) as journal:
                # Another sweep may have come first, before the journal's lock was ours.
                _refuse_another_study(folder, identity)
                if journal.counts()["done"] and not is_sweep(folder):
                    raise BadInput(
                        f"{folder}: its {RECORD} is missing, so the runs in its journal may be "
                        "another study's; choose another folder with --out, or remove that one"
                    )
                if retry:
                    journal.forget_failures()
                _Sweeper(study, identity, folder, journal, progress).run(workers)
        except sqlite3.Error as error:
            raise journal_error(folder / _JOURNAL, error) from None
    return Sweep(folder)


def _folder_for(study: Study, out: str | PathLike[str] | None) -> Path:
    """``out``, or the study's own folder in it if it holds other files, or else in ./sweeps.

    The same command finds the same folder again, and no other file is ever written over.
    """
    if out is not None and _is_free_for_a_sweep(Path(out)):
        return Path(out).absolute()
    folder = Path("sweeps" if out is None else out, study.base.name).absolute()
    if not _is_free_for_a_sweep(folder):
        raise BadInput(f"{folder}: it holds other files; choose another folder with --out")
    return folder


def _is_free_for_a_sweep(folder: Path) -> bool:
    if not folder.is_dir() or is_sweep(folder):
        return True
    # A sweep that was killed as it started leaves only its journal and a draft of its record.
    return all(path.name.startswith((_JOURNAL, f".{RECORD}")) for path in folder.iterdir())


def _refuse_another_study(folder: Path, identity: dict[str, str]) -> None:
    if not is_sweep(folder):
        return
    earlier = Sweep(folder)
    if changed := [part for part in identity if earlier.identity.get(part) != identity[part]]:
        raise BadInput(
            f"{folder} holds a different study (what differs: {', '.join(changed)}); "
            "choose another folder with --out, or remove that one"
        )


def _is_complete(folder: Path, retry: bool) -> bool:
    """A table that is missing or damaged is made again."""
    try:
        earlier = Sweep(folder)
        if earlier["status"] != "finished" or (retry and earlier["failed"]):
            return False
        for table in ("results", "curves"):
            earlier.check(table)
    except BadInput:
        return False
    return True


class _Sweeper:
    def __init__(
        self,
        study: Study,
        identity: dict[str, str],
        folder: Path,
        journal: Journal,
        progress: Progress,
    ) -> None:
        self._study, self._folder, self._journal, self._progress = study, folder, journal, progress
        self._done = journal.counts()["done"]
        self._plugin_files = plugin_files(study)
        job = study.sample_job
        self._record: dict[str, Any] = {
            "format": FORMAT_VERSION,
            "started": time.strftime("%Y-%m-%dT%H:%M:%S%z"),
            "engine": study.engine,
            "varied": list(study.values),
            "points": study.points,
            "runs": study.runs,
            "curve_every": study.curve_every,
            "keys": study.base.keys,
            "resolved": plain_keys(job.scenario),
            "scale": job.plan.scale,
            "notes": job.notes,
            "study_folder": study.folder.absolute(),
            "plugin_folder": study.base.folder.absolute(),
            "identity": identity,
        }

    def run(self, workers: Workers) -> None:
        status = "interrupted"
        try:
            self._write_record("running")
            reserve_room(self._folder)
            self._run_and_export(workers)
            status = "finished"
        finally:
            with uninterrupted():
                release_room(self._folder)
                self._write_record(status)
                # With failed runs it stays, for --retry.
                if status == "finished" and not self._record["failed"]:
                    self._journal.remove()

    def _run_and_export(self, workers: Workers) -> None:
        from dome_orchestrator.studies.export import export

        try:
            self._run_what_is_left(workers)
        except DiskError:
            raise
        except KeyboardInterrupt, RunFailed:
            workers.close()
            export(self._study, self._journal, self._folder)
            raise
        except Exception:
            self._refuse_changed_plugins()  # A worker may have imported a half-edited file.
            raise
        export(self._study, self._journal, self._folder)

    def _run_what_is_left(self, workers: Workers) -> None:
        study = self._study
        self._progress(self._done, study.runs)
        one_point = Task([study.sample_job], [0], study.seeds, study.engine)
        shares = workers.shares(one_point.seconds * (study.runs - self._done) / len(study.seeds))
        # A plug-in that crashes must not take the sweep with it.
        here = shares == 1 and workers.is_local and not any(job.plugins for job in study.probes)
        for task, results in workers.run(self._tasks(shares), here):
            self._refuse_changed_plugins()
            self._journal.add(
                (point * len(study.seeds) + position, job.scenario.dt, result)
                for point, job, row in zip(task.numbers, task.jobs, results, strict=True)
                for position, result in zip(task.positions, row, strict=True)
            )
            self._advance(task.runs)

    def _refuse_changed_plugins(self) -> None:
        """Each new process imports them afresh, so its results could be another program's."""
        for path, content in self._plugin_files.items():
            if not path.exists() or path.read_bytes() != content:
                raise RunFailed(
                    f"{path} changed while the study ran; put it back, and run the same command"
                )

    def _advance(self, runs: int) -> None:
        self._done += runs
        self._progress(self._done, self._study.runs)

    def _tasks(self, shares: int) -> Iterator[Task]:
        """Made as they are needed, from neighbouring points: a study may not fit in memory."""
        study = self._study
        for start in range(0, len(study.seeds), _SEEDS_AT_A_TIME):
            block = range(start, min(start + _SEEDS_AT_A_TIME, len(study.seeds)))
            for (_, positions), group in itertools.groupby(self._left(block), _what_is_shared):
                while some := list(itertools.islice(group, JOBS_IN_A_TASK)):
                    points, jobs, _ = zip(*some, strict=True)
                    seeds = [study.seeds[position] for position in positions]
                    task = Task(jobs, points, seeds, study.engine, study.curve_every, positions)
                    # The last tasks are cut finer, so that no core waits long for the others.
                    worlds_left = math.ceil((study.points - points[0]) / len(points))
                    yield from task.cut(shares if worlds_left < 2 * shares else 1)

    def _left(self, block: range) -> Iterator[tuple[int, Job, Sequence[int]]]:
        """Each point's job, with the positions of the seeds that it has not yet run."""
        study = self._study
        for point in range(study.points):
            first = point * len(study.seeds)
            held = self._journal.holds(range(first + block.start, first + block.stop))
            if positions := [position for position in block if first + position not in held]:
                try:
                    yield point, study.job(study.point(point)), positions
                except BadInput as error:
                    self._journal.add((first + n, 0.0, str(error)) for n in positions)
                    self._advance(len(positions))

    def _write_record(self, status: str) -> None:
        self._record |= {"status": status} | self._journal.counts()
        text = json.dumps(self._record, indent=2, default=plain)
        write_file(self._folder / RECORD, text + "\n")


def _what_is_shared(left: tuple[int, Job, Sequence[int]]) -> tuple[object, Sequence[int]]:
    """Points go into one task if they have the same world, and the same seeds left to run."""
    _, job, positions = left
    return quick_paths(job).world_of(job), positions
