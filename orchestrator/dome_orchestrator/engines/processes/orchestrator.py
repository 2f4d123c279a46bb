"""The orchestrator on the bus: it collects telemetry, and carries out the broker's signals."""

import asyncio
import logging
import signal
import time
from collections import defaultdict
from typing import Any

from dome_broker.runtime.fingerprint import fingerprint
from dome_bus.errors import BadMessage, RunFailed
from dome_bus.runtime.client import Client
from dome_bus.transport import Transport
from dome_bus.wire.delivery import Receipts
from dome_orchestrator.engines.processes.supervisor import Supervisor
from dome_orchestrator.runs.writer import RunWriter

_STOP_PATIENCE = 2.0
"""Seconds that a run has to wind down, once it is told to stop."""
_MOST_BROKER_RESTARTS = 5

log = logging.getLogger("dome.orchestrator")


class Orchestrator(Client):
    """Without a supervisor, the processes are someone else's to start and to signal."""

    role = "orchestrator"

    def __init__(self, transport: Transport, writer: RunWriter, supervisor: Supervisor | None):
        self._scenario = writer.job.scenario
        super().__init__(transport, self._scenario.timeouts.join)
        self.stop_wanted = False
        """May be set from another thread."""
        self.joined: list[int] = []
        self._writer, self._supervisor = writer, supervisor
        self._receipts: dict[tuple[int | None, int], Receipts] = defaultdict(Receipts)
        self._checkpoint: dict[str, Any] | None = None
        self._origin: float | None = None
        """In real time: when step 0 began, on this machine's monotonic clock."""
        self._stopping_since: float | None = None
        self._fingerprint = fingerprint(writer.job.plan)
        self._broker_restarts = 0
        self._gone: dict[int, str] = {}
        self.handlers |= {
            "welcome": lambda *_: log.info("joined the broker at %s", transport.address),
            "answer": lambda *_: None,
            "forwarded": self._on_forwarded,
        }

    async def run(self) -> None:
        loop = asyncio.get_running_loop()
        if self._supervisor:
            loop.add_reader(self._supervisor.launcher.exits.fileno(), self.guarded, self._on_exit)
        try:
            await super().run()
        finally:
            if self._supervisor:
                loop.remove_reader(self._supervisor.launcher.exits.fileno())

    def introduction(self) -> tuple[None, dict[str, Any] | None]:
        about = {"plan": self._fingerprint, "supervises": self._supervisor is not None}
        return None, about | {"checkpoint": self._resumption()}

    def _resumption(self) -> dict[str, Any] | None:
        if self._checkpoint is None or self._checkpoint["step"] == 0:
            return None
        return self._checkpoint | {"now": self._steps_gone()}

    def _steps_gone(self) -> float:
        return (
            0.0 if self._origin is None else (time.monotonic() - self._origin) / self._scenario.dt
        )

    def on_beat(self) -> None:
        self._writer.flush_if_due()
        for robot, reason in self._gone.items():
            self.send("command", "gone", {"robot": robot, "reason": reason})
        if self.stop_wanted:
            self.send("command", "stop", {})
            self._stopping_since = self._stopping_since or time.monotonic()
            if time.monotonic() - self._stopping_since > _STOP_PATIENCE:
                self.finish()

    def _on_forwarded(
        self, robot: int | None, token: int, number: int, oldest: int, contents: dict[str, Any]
    ) -> None:
        receipts = self._receipts[robot, token]
        is_next = receipts.is_next(number, oldest)
        try:
            if is_next and robot is not None:
                self._writer.add_parcel(robot, contents)
            elif is_next:
                self._on_report(contents)
        except BadMessage as error:
            self._writer.record["rejected"][str(error)] += 1
            raise
        finally:
            if robot is not None or "crash" not in contents:
                self.send("ack", robot, token, receipts.newest)

    def _on_report(self, report: dict[str, Any]) -> None:
        self._writer.add_report(report)
        self._checkpoint, self.joined = report["checkpoint"], report["joined"]
        if "now" in report:
            self._origin = time.monotonic() - report["now"] * self._scenario.dt
        for failure in report["failures"]:
            log.error("%s", failure)
        for robot, state, _ in report["checkpoint"]["away"]:
            if state == "failed":
                self._gone.pop(robot, None)
        for action, robot in report.get("signals", ()):
            log.info("%s robot %d", action, robot)
            self._supervised().signal(action, robot)
        if "crash" in report:
            self._crash_broker(*report["crash"])
        if report.get("finished"):
            self.finish()

    def _supervised(self) -> Supervisor:
        if self._supervisor is None:
            raise RunFailed("this run's processes were started elsewhere, so it cannot signal them")
        return self._supervisor

    def _crash_broker(self, until: float | None) -> None:
        log.info("kill the broker")
        self._supervised().kill_broker()
        outage = 0.0
        if self._origin is not None:
            end = self._scenario.steps * self._scenario.dt
            outage = self._origin + (end if until is None else min(until, end)) - time.monotonic()
        self.patience = self._scenario.timeouts.join + outage
        asyncio.get_running_loop().call_later(outage, self.guarded, self._supervised().start_broker)

    def _on_exit(self) -> None:
        """A process has ended, and no fault asked for that."""
        supervisor = self._supervised()
        try:
            name, status = supervisor.launcher.exits.recv()
        except EOFError:
            asyncio.get_running_loop().remove_reader(supervisor.launcher.exits.fileno())
            raise RunFailed("the process that starts the robots has gone") from None
        if status == 0:
            return
        how = f"by {signal.Signals(-status).name}" if status < 0 else f"with status {status}"
        reason = f"its process ended {how}; see {supervisor.logs / name}.log"
        log.error("%s: %s", name, reason)
        realtime = self._scenario.clock == "realtime"
        if name != "broker":
            self._gone[int(name.removeprefix("robot-"))] = reason
            # Lockstep promises the same result every time, and that is lost now.
            self.stop_wanted |= status < 0 and not realtime
        elif realtime and status < 0 and self._broker_restarts < _MOST_BROKER_RESTARTS:
            self._broker_restarts += 1
            supervisor.start_broker()
        else:
            raise RunFailed(f"the broker: {reason}")
