"""A local run's processes by role: it starts them, signals them, and knows their addresses."""

import signal
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name

from dome_broker.faults.base import Fault
from dome_bus.errors import BadInput
from dome_bus.transport import Transport, transport_at
from dome_orchestrator.engines.launcher import Launcher
from dome_orchestrator.missions import mission_of
from dome_orchestrator.scenario.job import Job

HOSTS = {
    "zmq": "dome_orchestrator.engines.supervisor:host_zeromq",
}
"""By ``--transport``: makes a private bus, and returns the way onto it for each process's name."""

_SIGNALS = {"kill": signal.SIGKILL, "stop": signal.SIGSTOP, "continue": signal.SIGCONT}


def host_zeromq(launcher: Launcher, job: Job, logs: Path) -> Callable[[str], Transport]:
    return lambda name: transport_at(f"ipc://{launcher.scratch}/broker")


def check_transport(name: str) -> None:
    if name not in HOSTS:
        raise BadInput(f"the transport must be one of {', '.join(HOSTS)}, not {name!r}")


def _starts_dead(fault: Fault, dt: float) -> bool:
    return fault.absence == "dead" and 0 in fault.span(dt)


class Supervisor:
    def __init__(self, launcher: Launcher, job: Job, logs: Path, transport: str) -> None:
        self.launcher, self.logs = launcher, logs
        self.transport_for = resolve_name(HOSTS[transport])(launcher, job, logs)
        self._job = job
        self.notes: list[str] = []

    def start_all(self) -> None:
        plan, scenario = self._job.plan, self._job.scenario
        self.launcher.prepare(list(mission_of(scenario).warm_up(plan)))
        self.start_broker()
        late = {r for f in plan.faults if _starts_dead(f, scenario.dt) for r in f.robots or ()}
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
