"""A local run's processes by role: it starts them, signals them, and knows their addresses."""

import signal
from dataclasses import replace
from functools import partial
from pathlib import Path

from dome_broker.faults.absences import never_started
from dome_orchestrator.engines.processes.buses import Host
from dome_orchestrator.engines.processes.launcher import Launcher
from dome_orchestrator.scenario.job import Job

_SIGNALS = {"kill": signal.SIGKILL, "stop": signal.SIGSTOP, "continue": signal.SIGCONT}


class Supervisor:
    def __init__(self, launcher: Launcher, job: Job, logs: Path, host: Host) -> None:
        self.launcher, self.logs = launcher, logs
        self.transport_for, self.notes = host(launcher, job.scenario.swarm.robots, logs)
        self._job = job

    def start_all(self) -> None:
        plan, scenario = self._job.plan, self._job.scenario
        preload = self._job.mission.preload
        self.launcher.prepare(preload and partial(preload, replace(plan, world=None, sensors={})))
        self.start_broker()
        late = never_started(plan.faults, scenario.dt)
        for robot in range(scenario.swarm.robots):
            if robot not in late:
                self.signal("start", robot)

    def start_broker(self) -> None:
        self._start("broker", "broker", self._job.plan, self.transport_for("broker"))

    def kill_broker(self) -> None:
        self.launcher.signal("broker", signal.SIGKILL)

    def signal(self, action: str, robot: int) -> None:
        name = f"robot-{robot}"
        if action == "start":
            self._start(name, "robot", self.transport_for(name), robot, self._job.plugins)
        else:
            self.launcher.signal(name, _SIGNALS[action])

    def _start(self, name: str, role: str, *arguments: object) -> None:
        self.launcher.start(name, self.logs / f"{name}.log", role, *arguments)
