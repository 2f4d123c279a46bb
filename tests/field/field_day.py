"""A day in the field: every part is a program of its own, set up by `dome init --field`."""

import json
import os
import secrets
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress

import dome
from support import DOME, PATIENCE, ROOT, wait_until

STAND_INS = [sys.executable, ROOT / "examples/stand_ins.py"]
AGENT = [sys.executable, "-m", "dome_agents"]
SITE = {"target_speed": 0.5, "stand_off": 1.0, "max_speed": 0.8, "sensor_noise": 0.03}
OWN_POSE = '\n[inputs.pose]\naddress = "pose.pipe"\nframe = "world"\nlatency = 0.0\n'


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def free_ports(count):
    """Below those that the system hands out, so that one stays free while its robot restarts."""
    while True:
        first = 10_000 + secrets.randbelow(20_000)
        with suppress(OSError):
            for port in range(first, first + count):
                socket.create_server(("127.0.0.1", port)).close()
            return range(first, first + count)


class Network(ExitStack):
    """A namespace for each machine, joined by a switch in one more. None reaches this machine."""

    def __init__(self, machines):
        super().__init__()
        self._prefix = f"dome{os.getpid()}"
        self.addresses = {name: f"10.77.0.{n + 1}" for n, name in enumerate(machines)}

    def __enter__(self):
        super().__enter__()
        for name in ("switch", *self.addresses):
            subprocess.run(["ip", "netns", "add", f"{self._prefix}-{name}"], check=True)
            self.callback(subprocess.run, ["ip", "netns", "delete", f"{self._prefix}-{name}"])
        self._ip("switch", "link add air up type bridge")
        for name, address in self.addresses.items():
            peer = f"peer name wlan netns {self._prefix}-{name}"
            self._ip("switch", f"link add {name} up master air type veth {peer}")
            for words in (
                f"address add {address}/24 dev wlan",
                "link set wlan up",
                "link set lo up",
            ):
                self._ip(name, words)
        return self

    def on(self, machine):
        return ["ip", "netns", "exec", f"{self._prefix}-{machine}"]

    def set_link(self, machine, state):
        """Off the switch, its packets vanish, and no end of a connection is told."""
        self._ip("switch", f"link set {machine} {'master air' if state == 'up' else 'nomaster'}")

    def _ip(self, machine, words):
        subprocess.run(["ip", "-n", f"{self._prefix}-{machine}", *words.split()], check=True)


class Day(ExitStack):
    """With a ``network``, the machines are base, laptop, and robot-0 onwards."""

    def __init__(self, folder, robots, network=None, fence=(-6, -6, 6, 6)):
        super().__init__()
        self.robots, self._network, self.processes = range(robots), network, {}
        if network:
            base = f"{network.addresses['base']}:5600"
            hosts = [network.addresses[f"robot-{robot}"] for robot in self.robots]
        else:
            base, *hosts = (f"127.0.0.1:{port}" for port in free_ports(robots + 1))
        self.folder = dome.init(folder, field=True, broker=base, hosts=hosts, fence=fence, **SITE)
        self.scenario, self.address = self.folder / "field.toml", f"tcp://{base}"
        edit(self.scenario, "[timeouts]\n", f"[timeouts]\nstep = {PATIENCE}\n")

    def settings(self, robot):
        return self.folder / f"robot-{robot}/robot.toml"

    def give_odometry(self, robot):
        edit(self.settings(robot), "\n[outputs.velocity]", f"{OWN_POSE}\n[outputs.velocity]")

    def start(self, name, machine, *command, **options):
        words = [*(self._network.on(machine) if self._network else ()), *map(str, command)]
        with (self.folder / f"{name}.log").open("a") as log:
            options = {"stdout": log, "stderr": log} | options
            process = subprocess.Popen(words, cwd=self.folder, **options)
        self.enter_context(process)
        self.callback(process.kill)
        self.processes[name] = process
        return process

    def kill(self, name):
        self.processes[name].kill()
        self.processes[name].wait()

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def broker(self, **options):
        self.start("broker", "base", *self._role("broker"), **options)

    def orchestrator(self, *more):
        role = *self._role("orchestrator"), "--out", "run"
        self.start("orchestrator", "laptop", *role, *(more or ["--no-report"]))

    def mocap(self):
        with suppress(FileExistsError):
            os.mkfifo(self.folder / "truth.pipe")
        pipe = os.open(self.folder / "truth.pipe", os.O_RDWR)
        self.start("mocap", "base", *STAND_INS, "mocap", stdout=pipe)
        os.close(pipe)

    def agent(self, robot, program=AGENT, **options):
        command = *program, "--settings", self.settings(robot)
        self.start(f"agent-{robot}", f"robot-{robot}", *command, **options)

    def rover(self, robot, *options):
        self.start(f"rover-{robot}", f"robot-{robot}", *STAND_INS, "rover", robot, *options)

    def order(self, *words):
        """A command of the operator's: its exit status, and its JSON or else its error."""
        prefix = self._network.on("laptop") if self._network else []
        where = "--broker", self.address, "--keys", "keys", "--json"
        done = subprocess.run(
            [*prefix, *DOME, *words, *where],
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        return done.returncode, json.loads(done.stdout) if done.stdout else done.stderr

    def until_ordered(self, *words, wanted=lambda status, said: status == 0):
        """Gives the order until it succeeds. A crowded machine is now and then not fit to arm."""
        results = [None]

        def succeeded():
            self.check_alive()
            results[0] = self.order(*words)
            return wanted(*results[0])

        try:
            wait_until(succeeded)
        except AssertionError as error:
            raise AssertionError(f"{error}: {results[0]}") from None
        return results[0][1]

    def check_alive(self):
        for name, process in self.processes.items():
            assert process.poll() in (None, -9), f"{name} ended:\n{self.log(name)}"

    def commands(self, robot):
        """All that the rover's motors were sent."""
        path = self.folder / f"robot-{robot}/commands.jsonl"
        lines = path.read_text().split("\n")[:-1] if path.exists() else []
        return [json.loads(line) for line in lines]

    def until_state(self, robot, state):
        """The first command from now on that gives this reason."""
        known = len(self.commands(robot))

        def found():
            self.check_alive()
            return next((c for c in self.commands(robot)[known:] if c["state"] == state), None)

        return wait_until(found)

    def record(self):
        return json.loads((self.folder / "run/run.json").read_text())

    def step(self):
        return self.record()["steps"]

    def run_on(self, steps):
        goal = self.step() + steps
        wait_until(lambda: self.check_alive() or self.step() >= goal)

    def end(self):
        assert self.order("stop", "--end")[1]["ended"]
        for name, process in self.processes.items():
            if name.startswith(("agent", "broker", "orchestrator")):
                assert process.wait(PATIENCE) == 0, f"{name}:\n{self.log(name)}"
        return dome.open_run(self.folder / "run")

    def _role(self, role):
        return *DOME, role, "field.toml", "--keys", "keys", "--address", self.address
