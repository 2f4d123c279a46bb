"""Records a field run, which outlasts outages and ends when it is told to."""

import math
from collections import Counter
from contextlib import suppress
from typing import Any

import numpy as np

from dome_bus.errors import BadMessage
from dome_orchestrator.engines.processes.orchestrator import Orchestrator
from dome_orchestrator.files.disk import DiskError
from dome_orchestrator.runs.folder import Run
from dome_orchestrator.runs.writer import RunWriter

_MOST_CAUSES = 32


class FieldWriter(RunWriter):
    _without_truth = 0
    _is_finished = False

    def add_parcel(self, robot: int, parcel: dict[str, Any]) -> None:
        """A robot that shares directly counts what it sent, as the broker cannot."""
        try:
            if np.frombuffer(parcel["values"], count=1)[0] <= self._newest[robot]:
                return  # From the spool of a process that never heard that it had arrived.
            counts = parcel.get("messages", {"sent": 0, "dropped": {}})
            sent = int(counts["sent"])
            dropped = Counter(
                {cause[:40].strip(): int(n) for cause, n in counts["dropped"].items()}
            )
        except LookupError, TypeError, ValueError, AttributeError, OverflowError:
            raise BadMessage("malformed telemetry") from None
        causes = dropped.keys() | self.record["dropped"].keys()
        if len(causes) > _MOST_CAUSES or not all(isinstance(cause, str) for cause in causes):
            raise BadMessage("malformed telemetry")
        super().add_parcel(robot, parcel)
        self.record["sent"] += sent
        self.record["dropped"].update(dropped)

    def add_report(self, report: dict[str, Any]) -> None:
        rows = np.frombuffer(report["world"]["values"]).reshape(-1, len(report["columns"]))
        if len(rows) and rows[0, 0] > self.step:
            # The broker's own buffer ran over. Those steps have no truth.
            missed = np.full((int(rows[0, 0]) - self.step, rows.shape[1]), np.nan)
            missed[:, 0] = np.arange(self.step, rows[0, 0])
            rows = np.concatenate([missed, rows])
        self._without_truth += int(np.isnan(rows[rows[:, 0] >= self.step, 1]).sum())
        self._is_finished |= bool(report.get("finished"))
        super().add_report(report | {"world": {"values": rows.tobytes()}})

    def close(self, interrupted: bool = False) -> Run:
        """Being stopped is how such a run ends, so its scenario is cut to the steps taken."""
        if self.step:
            self.job = self.job.changed(steps=self.step)
            with suppress(DiskError):  # It is among the run's failures.
                self._write_scenario()
        self.record["steps_without_truth"] = self._without_truth
        if self._without_truth:
            self.note(
                f"{self._without_truth:,} of {self.step:,} steps had no truth, and are unscored"
            )
        return super().close(interrupted or not self._is_finished)

    def note(self, text: str) -> None:
        if text not in self.record["notes"]:
            self.record["notes"].append(text)


class FieldOrchestrator(Orchestrator):
    _writer: FieldWriter

    def _on_forwarded(
        self, robot: int | None, token: int, number: int, oldest: int, contents: dict[str, Any]
    ) -> None:
        self.patience = math.inf
        if robot is not None and oldest > self._receipts[robot, token].newest + 1:
            self._writer.note(f"robot {robot}'s spool ran over, so its telemetry has a gap")
        super()._on_forwarded(robot, token, number, oldest, contents)

    def _resumption(self) -> dict[str, Any] | None:
        """Even in the first seconds, when no step's truth is settled yet, the clock goes on."""
        if self._checkpoint is None or self._origin is None:
            return None
        return self._checkpoint | {"now": self._steps_gone()}
