"""The batch engine's general path: the broker's and the robots' own objects, joined by calls.

It runs any fault and any plug-in, and gives the telemetry of the process engine, bit for bit.
"""

import logging
import time
from collections.abc import Callable
from typing import Any

from dome_agents.robot import Robot
from dome_broker.broker import Broker
from dome_broker.lockstep import Exchange, Signal, lockstep
from dome_bus.errors import RunFailed
from dome_orchestrator.engines.watchdog import Pulse
from dome_orchestrator.runs.writer import FLUSH_EVERY, RunWriter
from dome_orchestrator.scenario.job import Job

log = logging.getLogger("dome.batch")


class OneByOne:
    def __init__(self, job: Job, writer: RunWriter) -> None:
        self._job, self._writer = job, writer
        self._broker = Broker(job.plan)
        self._robots: dict[int, Robot] = {}
        self._pulse = Pulse()

    def run(self, on_step: Callable[[int], None]) -> None:
        with self._pulse.watched(self._job):
            for index in self._broker.present:
                self._start(index)
            started = reported = time.perf_counter()
            requests = lockstep(self._broker)
            while (request := next(requests, None)) is not None:
                if isinstance(request, Exchange):
                    self._exchange(request)
                elif isinstance(request, Signal):
                    self._signal(request)
                else:
                    self._broker = Broker(self._job.plan, self._report()["checkpoint"])
                    requests = lockstep(self._broker)
                if time.perf_counter() - reported > FLUSH_EVERY:
                    reported = time.perf_counter()
                    self._report()
                    self._writer.flush()
                    on_step(self._broker.step)
            self._report(seconds=time.perf_counter() - started)

    def _start(self, index: int) -> None:
        briefing = self._job.plan.briefing(index, self._broker.poses[index])
        try:
            self._robots[index] = Robot.simulated(briefing, self._job.plugins)
        except RunFailed as error:
            self._fail(index, error)

    def _exchange(self, exchange: Exchange) -> None:
        for index, (inbox, tick) in exchange.frames.items():
            robot = self._robots[index]
            self._pulse.beat()
            try:
                robot.finish_with(inbox)
                if tick is not None:
                    share = robot.open_step(tick)
                    self._broker.accept(index, exchange.step, share, robot.mission.pose.numbers)
            except RunFailed as error:
                self._fail(index, error)

    def _signal(self, request: Signal) -> None:
        for name, index in request.signals:
            if name == "kill":
                self._hand_in(index)
                del self._robots[index]
            elif name == "start":
                self._start(index)

    def _fail(self, index: int, error: RunFailed) -> None:
        log.error("robot %d: %s", index, error, exc_info=error.__cause__)
        self._broker.fail(index, str(error))

    def _hand_in(self, index: int) -> None:
        if telemetry := self._robots[index].telemetry:
            self._writer.add_parcel(index, telemetry.take())

    def _report(self, **more: Any) -> dict[str, Any]:
        for index in self._robots:
            self._hand_in(index)
        report = self._broker.take_report() | more
        self._writer.add_report(report)
        return report
