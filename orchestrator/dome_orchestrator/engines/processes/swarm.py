"""The process engine: a run in the background, with a process for each robot and the broker."""

import threading
from concurrent.futures import Future, wait
from os import PathLike
from types import TracebackType
from typing import Self

from dome_bus.errors import BadInput, DomeError, RunFailed
from dome_bus.runtime.process import run_loop
from dome_orchestrator.engines.processes.buses import choose_host
from dome_orchestrator.engines.processes.launcher import Launcher
from dome_orchestrator.engines.processes.operator import FaultControls
from dome_orchestrator.engines.processes.orchestrator import Orchestrator, log
from dome_orchestrator.engines.processes.supervisor import Supervisor
from dome_orchestrator.runs.folder import Run
from dome_orchestrator.runs.logs import log_to_file
from dome_orchestrator.runs.writer import RunWriter, claim_folder
from dome_orchestrator.scenario.job import Job

MAX_PROCESSES = 1000
_LOOK_EVERY = 0.05


class Swarm(FaultControls):
    """A running swarm. Leaving a ``with`` block waits for its end, or on an error stops it.

    The orchestrator has a thread and an event loop of its own, so this works under another loop.
    """

    def __init__(
        self,
        job: Job,
        out: str | PathLike[str] | None = None,
        transport: str = "zmq",
        launcher: Launcher | None = None,
    ) -> None:
        super().__init__(lambda: self._supervisor.transport_for("operator"))
        self.job = job
        self._launcher = launcher or Launcher()
        try:
            host = choose_host(transport)
            if job.scenario.swarm.robots > MAX_PROCESSES:
                raise BadInput(f"swarm.robots is over {MAX_PROCESSES}; use the batch engine")
            self.folder = claim_folder(out, job.name)
            self._supervisor = Supervisor(self._launcher, job, self.folder / "logs", host)
            self._writer = RunWriter(job, self.folder, "processes", transport)
        except BaseException:
            self._launcher.close()
            raise
        self._writer.record["notes"] += self._supervisor.notes
        self._writer.record["address"] = self._supervisor.transport_for("operator").address
        self._writer.flush()
        bus = self._supervisor.transport_for("orchestrator")
        self._orchestrator = Orchestrator(bus, self._writer, self._supervisor)
        self._result: Future[Run] = Future()
        threading.Thread(target=self._run, name="orchestrator", daemon=True).start()

    @property
    def step(self) -> int:
        """Steps that the broker has reported."""
        return self._writer.step

    def is_over(self, after: float = 0.0) -> bool:
        """Waits up to ``after`` seconds for the end."""
        return bool(wait([self._result], after).done)

    def wait_for_step(self, step: int) -> None:
        while self.step < step:
            if self.is_over(after=_LOOK_EVERY) and self.step < step:
                raise RunFailed(f"the run ended at step {self.step}, before step {step}")

    def stop(self) -> None:
        self._orchestrator.stop_wanted = True

    def wait(self) -> Run:
        """The run, however it ended: see its ``status`` and ``passed``."""
        try:
            return self._result.result()
        except KeyboardInterrupt:
            self.stop()
            self._result.result()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: object, trace: TracebackType | None
    ) -> None:
        if kind:
            self.stop()
        self.wait()

    def _run(self) -> None:
        try:
            try:
                with log_to_file(log, self.folder / "logs" / "orchestrator.log", "orchestrator"):
                    self._supervisor.start_all()
                    run_loop(self._orchestrator.run())
            except (DomeError, OSError) as error:
                self._writer.fail(str(error))
            finally:
                self._launcher.close()
            self._result.set_result(self._writer.close())
        except BaseException as error:
            self._result.set_exception(error)
