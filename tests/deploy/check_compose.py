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
SECRET = "not-for-robots"
STRAYS = ".env", "secrets.py", "configs/flight.csv", "agents/dome_agents/notes.txt"
PLUGIN = """
import secrets
from pathlib import Path

class Still:
    def __init__(self, briefing):
        self.gain = float(Path(__file__).with_name("gain.txt").read_text())

    def predict(self, step, reading):
        from sibling import same
        return same(reading), same(reading)
"""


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
        for name in STRAYS:
            (folder / name).write_text(f"# {SECRET}\n")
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

    def shell(self, container, script):
        return docker("exec", container["Id"], "bash", "-c", script, check=False).stdout

    def key_of(self, container):
        return json.loads(self.shell(container, 'cat "$DOME_KEYS"'))["name"]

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


@pytest.mark.parametrize(
    ("variant", "image"), [("zmq", "agent"), ("mqtt", "agent"), ("live", "full")]
)
def test_a_robot_can_read_only_its_own_key_and_its_plug_ins(project, variant, image):
    rows = "".join(f"{second},{second},{second % 7}\n" for second in range(2000))
    files = {
        "mine.py": PLUGIN,
        "sibling.py": "def same(reading): return reading[:2]",
        "gain.txt": "1",
        "flight.csv": f"time,x,y\n{rows}",
        "mine.toml": 'predictors.model = "mine:Still"\ntarget.track = "flight.csv"',
    }
    (project.folder / "study").mkdir()
    for name, text in files.items():
        (project.folder / "study" / name).write_text(text)
    project.use(variant, SCENARIO="study/mine.toml", ROBOTS="2", ROBOT_IMAGE=image)
    project.use(variant, SET="clock=realtime timeouts.join=600", ROBOT_FILES="study/gain.txt")
    project.compose("up", "--detach", "--wait")
    project.let_pass(5)
    assert project.run().record["failures"] == []

    robots, ask = project.containers("robot"), "cat < /dev/tcp/orchestrator/5601"
    assert sorted(map(project.key_of, robots)) == ["robot-0", "robot-1"]
    for robot in robots:
        found = project.shell(robot, "find /project -type f -printf '%P '").split()
        assert sorted(found) == ["study/gain.txt", "study/mine.py", "study/sibling.py"]
        places = " ".join(["/opt/code", "/tmp", *(m["Destination"] for m in robot["Mounts"])])
        search = f"""grep -rlE '{SECRET}|^  "secret": ' {places}"""
        assert project.shell(robot, search).split() == ["/tmp/robot.key"]
        assert json.loads(project.shell(robot, ask))["name"] == project.key_of(robot)
    assert project.shell(project.containers("broker")[0], f"{ask} && echo none") == "none\n"


def test_a_new_container_takes_the_place_of_one_that_was_scaled_away(project):
    def scale(robots):
        words = "--no-deps", "--no-recreate", "--no-build", f"--scale=robot={robots}", "robot"
        project.compose("up", "--detach", *words)

    project.use("zmq", ROBOTS="2", SET=ENDLESS)
    project.compose("up", "--detach", "--scale=robot=1")
    until(lambda: "Joined 1 of 2" in project.last_roll_call(), "the first robot")
    scale(2)
    project.let_pass(5)
    docker("rm", "--force", min(project.containers("robot"), key=lambda c: c["Name"])["Id"])
    until(lambda: "Missing" in project.last_roll_call(), "a robot to be missed")
    scale(2)
    until(lambda: "Joined 2 of 2" in project.last_roll_call(), "the new robot")
    scale(3)
    until(lambda: "no key is left" in project.compose("logs", "robot").stdout, "the refusal")


def test_in_roots_clone_a_second_run_leaves_the_first_alone(project):
    os.chown(project.folder, os.getuid(), os.getgid())
    project.use("zmq", ROBOTS="2", SET=ENDLESS)
    project.compose("up", "--detach", "--wait")
    first = project.run().folder
    project.use("zmq", SET="steps=20")
    try:
        project.compose("--project-name=dome-second", "up", "--exit-code-from=orchestrator")
    finally:
        project.compose("--project-name=dome-second", "down", "--volumes")
    goal = dome.open_run(first).steps + 20
    until(lambda: dome.open_run(first).steps >= goal, "the first run to go on")
    project.compose("stop")
    assert dome.open_run(first)["status"] == "interrupted"
    assert project.owners() == {(os.getuid(), os.getgid())}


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
