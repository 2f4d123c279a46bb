"""Deals tasks out to a Dask cluster. Dask itself runs again what a lost worker had in hand."""

import sys
import time
from concurrent.futures import CancelledError, Future
from pathlib import Path
from types import ModuleType
from typing import Any, Self

from dome_bus import VERSION
from dome_bus.errors import BadInput, RunFailed
from dome_orchestrator.studies.tasks import Result, Task
from dome_orchestrator.studies.workers import Workers, pack, run_packed

_CONNECT_SECONDS = 10
_PATIENCE = 120.0
"""Seconds that a cluster may be without workers."""
_RESUME = "run the same command again to resume"


class Cluster(Workers):
    is_local = False

    def __init__(self, address: str) -> None:
        super().__init__()
        self._address = address
        self._client: Any = None

    def __enter__(self) -> Self:
        try:
            import distributed
        except ImportError:
            raise BadInput('--scheduler needs Dask: pip install ".[cluster]"') from None
        try:
            self._client = distributed.Client(  # type: ignore[no-untyped-call]
                self._address, timeout=_CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise BadInput(f"no Dask scheduler answers at {self._address}: {error}") from None
        self._death = distributed.KilledWorker
        self._executor = self._client.get_executor(pure=False)
        self._staffed_at = self._looked_at = time.monotonic()
        self._count = max(1, sum(self._client.nthreads().values()))
        return self

    def shares(self, seconds: float) -> int:
        return self.count

    def close(self) -> None:
        if self._client:
            self._client.close()
            self._client = None

    def _after_a_death(self) -> None:
        """The cluster starts its own workers."""

    def _submit(self, task: Task) -> Future[Any]:
        # The workers may have no copy of the user's folder.
        packed = pack(task, by_value=_users_modules(task))
        future: Future[Any] = self._executor.submit(_run_remotely, VERSION, packed)
        return future

    def _result(self, future: Future[Any]) -> list[list[Result]] | None:
        try:
            return super()._result(future)
        except CancelledError:
            raise self._lost() from None
        except Exception as error:
            raise RunFailed(
                f"the cluster at {self._address} failed: {type(error).__name__}: {error}; {_RESUME}"
            ) from error

    def _lost(self) -> RunFailed:
        return RunFailed(f"lost the scheduler at {self._address}; {_RESUME}")

    def _check_workers(self) -> None:
        """Follows workers as they come and go."""
        now = time.monotonic()
        if now - self._looked_at < 1:
            return
        self._looked_at = now
        try:
            if self._client.status != "running":
                raise ConnectionError
            threads = sum(self._client.nthreads().values())
        except OSError, RuntimeError, CancelledError:
            raise self._lost() from None
        if threads:
            self._count, self._staffed_at = threads, now
        elif now - self._staffed_at > _PATIENCE:
            raise RunFailed(
                f"the cluster at {self._address} had no worker for {_PATIENCE:g} s; {_RESUME}"
            )


def _users_modules(task: Task) -> list[ModuleType]:
    """Those that are loaded from the folder of a plug-in, unless it is an installed one."""
    folders = {
        Path(file).parent
        for module in task.plugin_modules
        if (file := getattr(module, "__file__", None)) and "-packages" not in file
    }
    return [
        module
        for module in (list(sys.modules.values()) if folders else ())
        if isinstance(module, ModuleType)
        and Path(vars(module).get("__file__") or "/").parent in folders
        and sys.modules.get(module.__name__) is module
    ]


def _run_remotely(version: str, packed: bytes) -> list[list[Result]]:
    if version != VERSION:
        raise RunFailed(f"a worker has DOME {VERSION}, and this machine has {version}")
    return run_packed(packed)
