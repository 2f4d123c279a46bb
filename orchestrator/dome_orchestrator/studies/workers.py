"""Deals tasks out to this machine's cores. Workers talk through pipes, so no port is open."""

import gc
import os
import threading
import time
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from importlib.machinery import PathFinder
from types import ModuleType
from typing import Any, Self

from dome_agents.plugins import keep_promise
from dome_bus.errors import BadInput, RunFailed
from dome_orchestrator.files.interrupts import starting_workers, uninterrupted
from dome_orchestrator.studies.tasks import Result, Task, run_task

type Finished = tuple[Task, list[list[Result]]]

WORTH_WORKERS = 1.5
"""Seconds of work. For less, starting workers takes longer than they save."""
DIED = "the process that ran it died: a plug-in crashed, or memory ran out"
_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Workers:
    """Processes start when there is enough work for them, and end with the ``with`` block."""

    is_local = True

    def __init__(self, count: int | None = None) -> None:
        if count is not None and count < 1:
            raise BadInput(f"the number of workers must be at least 1, not {count}")
        self._count = count
        self._pool: Any = None
        self._death: type[Exception] = BrokenExecutor

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def count(self) -> int:
        if self._count is None:
            from joblib import cpu_count

            self._count = int(cpu_count())
        return self._count

    def shares(self, seconds: float) -> int:
        """How many cores to cut this much work for."""
        return self.count if self._pool or seconds > WORTH_WORKERS else 1

    def run(self, tasks: Iterable[Task], here: bool = False) -> Iterator[Finished]:
        """Each task with its results, as they finish. Only a few are taken ahead.

        With ``here``, tasks run in this process for as long as they prove to be short.
        """
        tasks, started = iter(tasks), time.monotonic()
        while here and (time.monotonic() - started < WORTH_WORKERS or self.count == 1):
            if (task := next(tasks, None)) is None:
                return
            yield task, run_task(task)
        while suspects := deque((yield from self._until_a_death(tasks))):
            # Any of the unfinished tasks may have killed the worker, so each is tried alone.
            while suspects:
                task = suspects.popleft()
                if not (yield from self._until_a_death(iter([task]))):
                    continue
                if task.runs == 1:
                    yield task, [[DIED]]
                else:
                    suspects += task.halves()

    def _until_a_death(self, tasks: Iterator[Task]) -> Generator[Finished, None, list[Task]]:
        """Yields finished tasks, and returns those that were under way when a worker died."""
        running: dict[Future[Any], Task] = {}
        lost: list[Task] = []
        while True:
            while not lost and len(running) < 2 * self.count and (task := next(tasks, None)):
                try:
                    running[self._submit(task)] = task
                except BrokenExecutor:
                    lost.append(task)
            if not running:
                break
            for future in wait(running, 1.0, FIRST_COMPLETED).done:
                task = running.pop(future)
                if (results := self._result(future)) is None:
                    lost.append(task)
                else:
                    yield task, results
            self._check_workers()
        if lost:
            self._after_a_death()
        return lost

    def _result(self, future: Future[list[list[Result]]]) -> list[list[Result]] | None:
        return None if isinstance(future.exception(), self._death) else future.result()

    def _check_workers(self) -> None:
        """Called at least once a second while tasks run."""

    def _after_a_death(self) -> None:
        self.close()

    def _submit(self, task: Task) -> Future[Any]:
        from joblib.externals.loky import ProcessPoolExecutor

        # A module that was loaded from a path of its own cannot be imported by its name.
        unfindable = [
            module
            for module in task.plugin_modules
            if not PathFinder.find_spec(module.__name__.partition(".")[0])
        ]
        packed = pack(task, by_value=unfindable)
        with starting_workers():
            if self._pool is None:
                self._pool = ProcessPoolExecutor(
                    self.count, initializer=_serve, initargs=(os.getpid(),), env=_ONE_THREAD
                )
            future: Future[Any] = self._pool.submit(run_packed, packed)
        return future

    @uninterrupted()
    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(kill_workers=True)
            self._pool = None


def pack(task: Task, by_value: Sequence[ModuleType]) -> bytes:
    """Classes from a script or a notebook always go by value."""
    import cloudpickle

    for found in {found for job in task.jobs for found in job.plugins.values()}:
        keep_promise(found)
    for module in by_value:
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(task))
    except Exception as error:
        names = ", ".join({name for job in task.jobs for name in job.plugins})
        raise RunFailed(
            f"cannot send {names} to a worker ({error}); have the class open files and the like in "
            "its __init__, or put it in a module that the workers can import"
        ) from error
    finally:
        for module in by_value:
            cloudpickle.unregister_pickle_by_value(module)


def run_packed(packed: bytes) -> list[list[Result]]:
    import pickle

    return run_task(pickle.loads(packed))


def _serve(parent: int) -> None:
    """A worker does not outlive its parent, however that ends."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    # Robots make many small tuples and few cycles, so the collector would mostly search in vain.
    gc.set_threshold(50_000)
    threading.Thread(target=watch, daemon=True).start()
