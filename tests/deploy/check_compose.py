"""Compose, for real. `make compose-test` runs this beside a Docker daemon of its own."""

import json
import os
import re
import shutil
import subprocess
import time
import urllib.request
from pathlib import Path

import numpy as np
import pytest

import dome
from deploy.apart import largest_gap

REPOSITORY = Path(__file__).parents[2]
OWNER = (1234, 1234) if os.geteuid() == 0 else (os.getuid(), os.getgid())
FILES = {"zmq": [], "mqtt": ["docker-compose.mqtt.yml"], "live": ["docker-compose.live.yml"]}
PATIENCE = 1800
ENDLESS = "clock=realtime steps=100000 timeouts.join=600"


def docker(*words, check=True, **options):
    done = subprocess.run(
        ["docker", *words], capture_output=True, text=True, timeout=PATIENCE, **options
    )
    assert not (check and done.returncode), done.stdout[-5000:] + done.stderr[-5000:]
    return done


def until(condition, what):
    deadline = time.monotonic() + 180
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.5)
    return result


class Project:
    """A fresh clone, with keys lying about as a user's might."""

    def __init__(self, folder):
        self.folder, self.environment = folder, dict(os.environ)
        command = "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"
        listed = subprocess.check_output(command, cwd=REPOSITORY, text=True)
        for name in (n for n in listed.split("\0") if n and os.path.lexists(REPOSITORY / n)):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPOSITORY / name, folder / name, follow_symlinks=False)
        for place in ("keys", "agents/dome_agents/spare"):
            dome.keys(1, out=folder / place)
        os.chown(folder, *OWNER)

    def use(self, variant, **variables):
        files = ":".join(["docker-compose.yml", *FILES[variant]])
        self.environment |= {"COMPOSE_FILE": files} | {f"DOME_{k}": v for k, v in variables.items()}

    def compose(self, *words, check=True):
        return docker("compose", *words, check=check, cwd=self.folder, env=self.environment)

    def containers(self, service=None):
        ids = self.compose("ps", "--all", "--quiet", *filter(None, [service])).stdout.split()
        return json.loads(docker("inspect", *ids).stdout)

    def log(self):
        return self.compose("logs", "orchestrator").stdout

    def last_roll_call(self):
        return ["", *re.findall(r"Joined .*|Waiting for .*", self.log())][-1]

    def run(self):
        (folder,) = (self.folder / "runs").iterdir()
        return dome.open_run(folder)

    def let_pass(self, steps):
        goal = self.run().steps + steps
        until(lambda: self.run().steps >= goal, f"step {goal}")

    def owners(self):
        paths = self.folder / "runs", *(self.folder / "runs").rglob("*")
        return {(path.stat().st_uid, path.stat().st_gid) for path in paths}


@pytest.fixture
def project(tmp_path):
    made = Project(tmp_path / "dome-check")
    yield made
    print(made.compose("logs", "--tail", "30", check=False).stdout)
    made.compose("down", "--volumes", "--remove-orphans")


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    return dome.run("paper", out=tmp_path_factory.mktemp("local"), report=False)


@pytest.mark.parametrize("variant", ["zmq", "mqtt"])
def test_up_ends_by_itself_with_the_local_runs_loss(project, local, variant):
    project.use(variant, SCENARIO="paper")
    project.compose("up")
    run, containers = project.run(), project.containers()
    assert [c["State"]["ExitCode"] for c in containers] == [0] * (8 + (variant == "mqtt"))
    assert (run["status"], run.record["transport"]) == ("finished", variant)
    assert run["loss"] == pytest.approx(local["loss"], abs=1e-9)
    assert largest_gap(run, local) < 1e-9
    assert (run.folder / "report.html").exists()
    assert project.owners() == {OWNER}
    for image in {container["Image"] for container in containers}:
        search = "find /opt /src /tmp -name '*.key' -o -name server.pem -o -name passwords"
        found = docker(
            "run", "--rm", "--network=none", "--entrypoint=sh", image, "-c", search, check=False
        )
        assert found.returncode in (0, 1)
        assert found.stdout == ""


@pytest.mark.parametrize("variant", ["zmq", "mqtt"])
def test_in_real_time_it_survives_a_kill_and_a_disconnect(project, variant):
    def everyone_is_back():
        until(lambda: "Joined 6 of 6" in project.last_roll_call(), "all six robots")
        project.let_pass(20)

    def lose_one():
        until(lambda: "Missing" in project.last_roll_call(), "a robot to be missed")
        project.let_pass(30)
        return int(re.search(r"Missing: (\d)\.", project.last_roll_call())[1])

    project.use(variant, SCENARIO="paper", SET=ENDLESS)
    project.compose("up", "--detach", "--wait")
    everyone_is_back()
    for container in project.containers():
        _, *processes = docker("top", container["Id"], "-o", "uid,pid,comm").stdout.splitlines()
        # Docker's own runc is root for a moment each time that it starts a health check.
        users = [line.split()[0] for line in processes if not re.search(r" (runc|exe|\d+$)", line)]
        assert users
        assert "0" not in users
        assert container["State"]["Health"]["Status"] == "healthy"
        assert not container["HostConfig"]["PortBindings"]
    project.compose("exec", "broker", "dome", "fault", "delay", "--duration", "0.5")

    victim, wanderer, *_ = project.containers("robot")
    docker("kill", victim["Id"])
    killed = lose_one()
    docker("start", victim["Id"])
    everyone_is_back()

    (network,) = wanderer["NetworkSettings"]["Networks"]
    docker("network", "disconnect", network, wanderer["Id"])
    cut_off = lose_one()
    docker("network", "connect", network, wanderer["Id"])
    everyone_is_back()

    hub = "mosquitto" if variant == "mqtt" else "broker"
    docker("kill", (hub_id := project.containers(hub)[0]["Id"]))
    until(lambda: "Waiting" in project.last_roll_call(), f"the {hub} to be missed")
    docker("start", hub_id)
    everyone_is_back()

    last = project.run().steps
    project.compose("stop")
    statuses = {c["Name"]: c["State"]["ExitCode"] for c in project.containers()}
    assert {name: s for name, s in statuses.items() if s} == {"/dome-check-orchestrator-1": 1}
    run = project.run()
    assert (run["status"], run["failures"]) == ("interrupted", [])
    rows = run.telemetry_columns("received")
    recent = (last - 15 <= rows["step"]) & (rows["step"] < last)
    assert set(rows["robot"][recent & (rows["received"] > 0)]) == set(range(6))
    longest_gap = [np.diff(rows["step"][rows["robot"] == r]).max() for r in (killed, cut_off)]
    # The robot that was cut off went on alone, and handed in those steps when it came back.
    assert longest_gap[1] < 30 < longest_gap[0]


def test_own_scenario_and_plug_in_give_the_runs_exit_status_to_root(project):
    (project.folder / "study").mkdir()
    (project.folder / "study/mine.py").write_text(
        "class Still:\n"
        "    def __init__(self, briefing): ...\n"
        "    def predict(self, step, reading): return reading[:2], reading[:2]\n"
    )
    (project.folder / "study/strict.toml").write_text(
        'steps = 50\nswarm.robots = 3\npredictors.model = "mine:Still"\nexpect.max_loss = 0.001\n'
    )
    os.chown(project.folder, os.getuid(), os.getgid())
    project.use("zmq", SCENARIO="study/strict.toml")
    assert project.compose("up", check=False).returncode
    assert "set DOME_ROBOTS=3" in project.log()
    project.use("zmq", ROBOTS="3")
    assert project.compose("up", "--exit-code-from=orchestrator", check=False).returncode == 1
    run = project.run()
    assert (run["status"], run["robots"], run["passed"]) == ("finished", 3, False)
    assert project.owners() == {(os.getuid(), os.getgid())}
    rows = "".join(f"{step / 10},{step},{step % 7}\n" for step in range(100))
    (project.folder / "my track.csv").write_text(f"time,x,y\n{rows}")
    project.use("zmq", SET="expect.max_loss=1e6", TRACK="my track.csv")
    project.compose("up", "--exit-code-from=orchestrator")
    assert len(list(project.folder.glob("runs/*-my-track/track.parquet"))) == 1


def test_the_readmes_partition_recovers_as_it_does_locally(project, tmp_path):
    project.use("zmq", SCENARIO="faults/partition")
    project.compose("up", "--exit-code-from=orchestrator")
    local = dome.run("faults/partition", engine="batch", out=tmp_path / "local", report=False)
    assert project.run()["loss"] == pytest.approx(local["loss"], abs=1e-9)
    assert [verdict["met"] for verdict in project.run()["expectations"]] == [True]


def test_a_search_runs_on_the_full_image(project, tmp_path):
    project.use("zmq", SCENARIO="search", ROBOTS="2", SET="steps=30", ROBOT_IMAGE="full")
    project.compose("up", "--exit-code-from=orchestrator")
    keys = {"swarm.robots": 2, "steps": 30}
    local = dome.run("search", set=keys, out=tmp_path / "local", report=False)
    assert project.run()["final_ei"] == pytest.approx(local["final_ei"], abs=1e-9)


def test_the_live_view_is_published_on_loopback_alone(project):
    project.use("live", ROBOTS="2", SET="steps=100000")
    project.compose("up", "--detach", "--wait")
    url = until(lambda: re.search(r"http://127\.0\.0\.1:\S+", project.log()), "the address")[0]
    (bindings,) = project.containers("orchestrator")[0]["HostConfig"]["PortBindings"].values()
    assert [binding["HostIp"] for binding in bindings] == ["127.0.0.1"]
    project.let_pass(5)
    order = urllib.request.Request(url.replace("/?", "/lie?"), b'{"robot": 1}')
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(order, timeout=60):
        until(lambda: project.run().keys["faults"], "the fault to be recorded")
