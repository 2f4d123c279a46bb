"""`dome broker`, `dome orchestrator`, `dome agent` and `dome fault`, as separate processes."""

import asyncio
import json
import os
import subprocess
import sys
import sysconfig

import pytest

import dome
from deploy.apart import DOME, Apart, largest_gap, run_of
from dome_broker.runtime.clocks import serve
from dome_bus.transport.keys import read_key
from dome_bus.wire.messages import PROTOCOL_VERSION, decode, encode
from dome_orchestrator.missions import load_job
from recordings.made import session, write_tables
from transport.rigs import MQTTS, Rig, linked, open_server, take

SMALL = {"steps": 60, "swarm.robots": 2}
ARGUMENTS = ("paper", *(f"--set={key}={value}" for key, value in SMALL.items()))


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    return dome.run("paper", set=SMALL, out=tmp_path_factory.mktemp("local"), report=False)


@pytest.mark.parametrize("kind", ["curve", MQTTS])
def test_a_keyed_swarm_with_a_bundled_robot_equals_a_local_run(tmp_path, local, kind):
    # With no site folder's hooks, the only DOME that this Python can find is the bundle's.
    bundled = sys.executable, "-S", dome.bundle(tmp_path)["bundle"]
    libraries = os.environ | {"PYTHONPATH": sysconfig.get_path("platlib")}
    with Rig(kind, tmp_path) as rig, Apart(rig, tmp_path, *ARGUMENTS) as swarm:
        first = swarm.agent("--robot", 1, program=(*DOME, "agent"))
        orchestrator, broker = swarm.orchestrator(), swarm.broker()
        orchestrator.wait_for("Joined 1 of 2: 1. Missing: 0.")
        second = swarm.agent("--robot", 0, program=bundled, env=libraries)
        run = run_of(orchestrator)
        assert [process.wait() for process in (broker, first, second)] == [0, 0, 0]
    assert largest_gap(run, local) == 0
    files = [path for path in (*run.folder.rglob("*"), *tmp_path.glob("*.log")) if path.is_file()]
    written = b"".join(path.read_bytes() for path in files)
    written += "".join(p.log + p.output for p in (orchestrator, broker, first, second)).encode()
    for key in map(read_key, rig.keys.glob("*.key")):
        assert key.secret.encode() not in written
        assert key.password.encode() not in written


@pytest.mark.system
def test_a_private_mosquitto_gives_the_same_run_and_ends_with_it(tmp_path, local):
    run = dome.run("paper", set=SMALL, transport="mqtt", out=tmp_path, report=False)
    assert largest_gap(run, local) == 0
    assert "terminating" in (run.folder / "logs/mosquitto.log").read_text()


def test_without_mosquitto_it_says_how_to_install_one(tmp_path, monkeypatch):
    monkeypatch.setattr("shutil.which", lambda *_, **__: None)
    with pytest.raises(dome.BadInput, match="apt install mosquitto"):
        dome.run("paper", transport="mqtt", out=tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.system
def test_two_runs_share_a_users_server_and_outlive_its_restart(tmp_path, local):
    with open_server(tmp_path, nodelay=False) as server:
        options = {"set": SMALL, "transport": f"mqtt://127.0.0.1:{server.port}"}
        with (
            dome.start("paper", out=tmp_path / "one", **options) as one,
            dome.start("paper", out=tmp_path / "two", **options) as two,
        ):
            two.wait_for_step(1)
            server.__exit__()
            server.__enter__()
    for run in (one.wait(), two.wait()):
        assert run["status"] == "finished"
        assert largest_gap(run, local) == 0
    assert "Nagle" in " ".join(one.wait()["notes"] + two.wait()["notes"])


def test_faults_from_a_shell_and_a_robot_that_is_stopped_and_replaced(tmp_path):
    def fault(*words):
        done = subprocess.run(
            [*DOME, "fault", *words], cwd=tmp_path, capture_output=True, text=True
        )
        return done.returncode, done.stdout + done.stderr

    scenario = "paper", "--set=swarm.robots=2", "--set=clock=realtime", "--set=steps=5000"
    with Rig("curve", tmp_path) as rig, Apart(rig, tmp_path, *scenario) as swarm:
        orchestrator, _ = swarm.orchestrator(), swarm.broker()
        robots = [swarm.agent("--robot", robot) for robot in range(2)]
        orchestrator.wait_for("Joined 2 of 2")
        status, text = fault("liar", "--robots", "1", "--json")
        assert (status, json.loads(text)["faults"][0]["robots"]) == (0, [1])
        status, text = fault("crash", "--robots", "1")
        assert (status, "docker kill" in text) == (2, True)
        assert dome.fault("lift", 0, broker=rig.address, keys=rig.keys)["lifted"] == [0]
        robots[1].popen.terminate()
        assert robots[1].wait() == 0
        orchestrator.wait_for("Missing: 1.")
        swarm.agent("--robot", 1)
        orchestrator.wait_for("Joined 2 of 2")
        orchestrator.popen.terminate()
        orchestrator.wait()
    run = dome.open_run(json.loads(orchestrator.output)["run"])
    assert run["status"] == "interrupted"
    assert [(table["kind"], "until" in table) for table in run.keys["faults"]] == [("liar", True)]
    with pytest.raises(dome.BadInput, match="this run is over"):
        dome.fault(run=run)


def test_a_scenario_that_needs_signals_is_refused_before_the_start(tmp_path):
    scenario = {"faults": [{"kind": "pause", "robots": [1], "at": 1}]}
    with pytest.raises(dome.BadInput, match=r"faults\[0\]: a pause fault signals"):
        dome.orchestrator(scenario, address=f"ipc://{tmp_path}/bus", out=tmp_path)
    assert not list(tmp_path.iterdir())


def test_an_agent_without_a_broker_blames_the_address(tmp_path):
    with pytest.raises(dome.RunFailed, match="nothing answers at that address"):
        dome.agent(Rig("ipc", tmp_path).address, wait=0.5)


@pytest.fixture
async def rig(tmp_path):
    """A broker for two robots, with keys for three."""
    made = Rig("curve", tmp_path, robots=3)
    serving = asyncio.create_task(serve(load_job("paper", None, SMALL).plan, made.as_("broker")))
    yield made
    serving.cancel()
    await asyncio.wait([serving])


@pytest.mark.parametrize(
    ("key", "version", "role", "robot", "reason"),
    [
        ("robot-0", PROTOCOL_VERSION + 1, "robot", 0, "protocol version"),
        ("robot-0", PROTOCOL_VERSION, "robot", 1, "only for joining as robot-0"),
        ("robot-0", PROTOCOL_VERSION, "operator", None, "only for joining as robot-0"),
        ("operator", PROTOCOL_VERSION, "orchestrator", None, "only for joining as operator"),
        ("operator", PROTOCOL_VERSION, "robot", None, "only for joining as operator"),
        ("robot-2", PROTOCOL_VERSION, "robot", None, "robots are 0 to 1"),
    ],
)
async def test_a_refusal_says_why(rig, key, version, role, robot, reason):
    async with linked(rig.as_(key)) as client:
        client.link.send(encode(["hello", version, role, 1, robot, None]))
        kind, text = decode(await take(client.inbox))
    assert kind == "refused"
    assert reason in text


async def test_another_scenario_is_refused_by_the_key_that_differs(rig, tmp_path):
    options = {"address": rig.address, "keys": rig.keys, "out": tmp_path / "run"}
    with pytest.raises(dome.RunFailed, match=r"network\.drop is 0\.1 at the broker and 0\.3 here"):
        await asyncio.to_thread(
            dome.orchestrator, "paper", set=SMALL | {"network.drop": 0.3}, **options
        )


async def test_an_agent_with_no_key_or_another_swarms_is_told_so_without_a_long_wait(rig, tmp_path):
    for keys in (None, Rig("curve", tmp_path / "other").keys):
        with pytest.raises(dome.RunFailed, match=r"cannot join .* key"):
            await asyncio.to_thread(dome.agent, rig.address, keys=keys)


async def test_a_tunnel_with_nobody_behind_it_is_waited_for():
    async with await asyncio.start_server(lambda _, end: end.close(), "127.0.0.1", 0) as tunnel:
        address = f"tcp://127.0.0.1:{tunnel.sockets[0].getsockname()[1]}"
        with pytest.raises(dome.RunFailed, match="no word from the broker"):
            await asyncio.to_thread(dome.agent, address, wait=1.5)


def test_roles_that_are_started_apart_play_a_recording(tmp_path):
    made = write_tables(tmp_path / "made", session())
    local = dome.run(recording=made, set={"steps": 60}, engine="batch", out=tmp_path, report=False)
    arguments = "--recording", made, "--set=steps=60"
    with Rig("ipc", tmp_path) as rig, Apart(rig, tmp_path, *arguments) as swarm:
        orchestrator, _ = swarm.orchestrator(), swarm.broker()
        for robot in range(local["robots"]):
            swarm.agent("--robot", robot)
        assert largest_gap(run_of(orchestrator), local) == 0
