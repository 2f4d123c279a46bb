"""Setting up, the spool, direct links, and the library."""

import asyncio
import subprocess
import sys
from dataclasses import asdict, replace
from types import SimpleNamespace

import msgpack
import numpy as np
import pytest

import dome
from dome_adapters.field.peers import Peers
from dome_adapters.field.radio import Radio
from dome_adapters.field.server import FieldServer
from dome_adapters.field.settings import read_settings
from dome_adapters.field.spool import Spool
from dome_adapters.field.truth import LiveTruth
from dome_adapters.field.world import LiveWorld
from dome_agents.fuser import Fuser
from dome_broker.faults.schedule import Schedule
from dome_broker.links.network import Network
from dome_broker.runtime.fingerprint import fingerprint
from dome_bus.errors import BadInput
from dome_bus.transport.keys import find_key
from dome_bus.wire.delivery import Outbox
from dome_bus.wire.messages import PROTOCOL_VERSION, decode, encode
from dome_bus.wire.shares import HEADER
from dome_orchestrator.deploy.field.job import load_role_job
from field.field_day import Day, edit
from support import ROOT, command


@pytest.fixture
def day(tmp_path):
    return Day(tmp_path / "field", 3)


def test_init_asks_for_what_is_not_given_and_gives_each_robot_only_its_own_secret(tmp_path):
    answers = "base.local\nred.local, blue.local\nfast\n0.5\n1.5\n0.05\n-4,-3,4,3\n"
    done = command("init", "--field", "--max-speed", 0.7, input=answers, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    folder = tmp_path / "field"
    robot = read_settings(folder / "robot-1/robot.toml")
    assert (robot.broker, robot.safety.max_speed) == ("tcp://base.local:5600", 0.7)
    assert [peer.address for peer in robot.peers] == ["tcp://red.local:5601"]
    assert set(robot.safety.fence) == {(-4, -3), (4, -3), (4, 3), (-4, 3)}
    assert load_role_job(folder / "field.toml", None, None).scenario.control.stand_off == 1.5
    secret = find_key(folder / "robot-0", "robot-0").secret
    holders = [p.name for p in folder.rglob("*") if p.is_file() and secret in p.read_text()]
    assert holders == ["robot-0.key"]
    assert "--broker" in command("init", "--field", "other", input="", cwd=tmp_path).stderr
    with pytest.raises(BadInput, match="never overwritten"):
        Day(folder, 1)


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ("max_speed = 0.8", "max_speed = -1", "safety.max_speed should be above 0"),
        ("max_speed = 0.8", "max_speed = nan", "safety.max_speed = nan"),
        ("max_speed = 0.8", 'max_speed = "0,8"', "should be a number"),
        ("max_speed = 0.8", "", "safety.max_speed is missing"),
        ("margin =", "marign =", "unknown key safety.marign"),
        ("fence = [", "fence = [1, ", r"safety.fence\[0\]"),
        ('frame = "body"', "", "inputs.sensor.frame is missing"),
        ('unit = "m"', 'unit = "inch"', "one of"),
        ("velocity.pipe", "sensor.pipe", "pipe of its own"),
        ("listen =", "# listen =", "go together"),
        ("[safety]", "[safety", "line"),
    ],
)
def test_a_mistake_in_a_robots_settings_is_named(day, old, new, why):
    edit(day.settings(0), old, new)
    with pytest.raises(BadInput, match=f"robot.toml: .*{why}"):
        read_settings(day.settings(0))


def test_motors_need_limits(day):
    text = day.settings(0).read_text()
    edit(day.settings(0), text[text.index("[safety]") : text.index("[inputs.sensor]")], "")
    with pytest.raises(BadInput, match=r"needs \[safety\]"):
        read_settings(day.settings(0))


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ({"faults": [{"kind": "crash", "robots": [1], "at": 5.0}]}, "signals processes"),
        ({"faults": [{"kind": "pause", "robots": [1], "at": 5.0}]}, "signals processes"),
        ({"faults": [{"kind": "sensor-stuck"}]}, "are real"),
        ({"clock": "lockstep"}, "realtime"),
        ({"predictors.model": "drift"}, "future"),
        ({"field.bodies": ["a", "a", "b"]}, "3 names"),
        ({"field.truth.axes": "x,x,z"}, "field.truth.axes"),
        ({"field.truth.latency": 3.0}, "expiry"),
        ({"field.truth.units": "mm"}, "field.truth.unit"),
    ],
)
def test_what_cannot_work_in_the_field_is_refused_before_the_start(day, change, why):
    with pytest.raises(BadInput, match=why):
        dome.broker(day.scenario, set=change, address=day.address, keys=day.folder / "keys")


def test_no_engine_simulates_a_field_scenario(day):
    for call in (dome.run, dome.compare):
        with pytest.raises(BadInput, match="real robots"):
            call(day.scenario)


def test_the_spool_is_bounded_and_a_new_process_sends_what_the_last_one_left(tmp_path):
    def held(owner, limit=1e9):
        spool = Spool(tmp_path, owner, limit)
        return [spool[index]["n"] for index in range(len(spool))]

    sent = []
    outbox = Outbox(lambda *_: None, Spool(tmp_path, "robot-1.aa", 20 * 4096))
    for number in range(50):
        outbox.post({"n": number})
        assert bool(list(tmp_path.iterdir())) == (number >= 5), "only an outage wears the card"
    assert held("robot-1.aa") == list(range(30, 50))
    assert held("robot-1.bb") == held("robot-2.aa") == []

    outbox = Outbox(lambda *parcel: sent.append(parcel), Spool(tmp_path, "robot-1.aa", 1e9))
    outbox.post({"n": 50})
    outbox.acknowledge(15)
    outbox.acknowledge(20)
    assert [(number, parcel["n"]) for number, _, parcel in sent] == list(enumerate(range(30, 51)))
    assert not list(tmp_path.iterdir())


async def test_peers_take_shares_only_from_listed_robots_in_their_own_names(day, tmp_path):
    def peers_of(robot, **changes):
        settings = read_settings(day.settings(robot))
        return Peers(replace(settings, **changes), find_key(settings.keys, f"robot-{robot}"))

    heard, only_robot_1 = asyncio.Queue(), read_settings(day.settings(0)).peers[:1]
    listener, friend, unlisted = peers_of(0, peers=only_robot_1), peers_of(1), peers_of(2)
    listener.on_share = heard.put_nowait
    async with listener.open(), friend.open(), unlisted.open(), asyncio.timeout(60):
        while not (friend.reaches(0) and unlisted._links[0].trouble.final):  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        for sender in (2, 1):
            friend.send(0, HEADER.pack(sender, 5))
        assert await heard.get() == HEADER.pack(1, 5)


def test_robots_that_share_directly_suffer_the_same_link_faults_as_through_the_broker(day):
    faults = [
        {"kind": "loss", "links": [[0, 1]], "at": 1.0, "until": 3.0},
        {"kind": "delay", "robots": [2], "jitter": 0.2},
        *({"kind": kind} for kind in ("burst", "duplicate", "corrupt")),
    ]
    plan = load_role_job(day.scenario, None, {"faults": faults, "network.drop": 0.2}).plan
    scenario, poses, direct = plan.scenario, [[0.0] * 3] * 3, []
    network = Network(scenario, Schedule(plan.faults, scenario, 2, np.array([scenario.seed])))
    wire = msgpack.unpackb(msgpack.packb(asdict(scenario)))
    peers = SimpleNamespace(send=lambda *given: direct.append(given))
    radios = [Radio(peers, plan.briefing(robot, poses[robot]), wire) for robot in range(3)]
    for step in range(60):
        shares = [(robot, HEADER.pack(robot, step)) for robot in range(3)]
        for robot, share in shares:
            radios[robot].hear_faults(wire["faults"])
            radios[robot].send(step, share)
        inboxes = enumerate(network.carry(step, shares, poses, {}))
        assert sorted(direct) == sorted((r, share) for r, inbox in inboxes for share in inbox)
        direct.clear()
    assert network.take_counts()["dropped"].keys() == {"network.drop", "loss", "burst", "corrupt"}


def test_truth_faults_strike_the_live_truth(day):
    kinds = "truth-outage", "truth-delay", "truth-bias"
    faults = [{"kind": kind, "robots": [robot]} for robot, kind in enumerate(kinds)]
    plan = load_role_job(day.scenario, None, {"faults": faults}).plan
    truth = LiveTruth(plan.scenario.field, 3, day.folder)
    world = LiveWorld(plan, Schedule(plan.faults, plan.scenario, 2, np.array([1])), truth)
    world.origin = 0.0
    for step in range(8):
        truth.target.add(step / 10, (step, 0))
        silent, late, biased = (tick.truth for tick in world.sense(step, world.start_poses()))
    assert (silent, late) == (None, (2, pytest.approx((2, 0))))
    assert np.hypot(*biased.position - (7, 0)) == pytest.approx(0.25)


def test_the_ten_line_example_overcomes_a_biased_sensor():
    example = ROOT / "examples/own_radio.py"
    done = subprocess.run([sys.executable, example], capture_output=True, text=True, check=True)
    assert done.stdout.replace("-0.0", "0.0").endswith("x = 5.9, y = 0.0\n")


def test_the_library_ignores_damaged_shares_and_names_mistakes():
    one, other = (Fuser(robot, 2, speed=1.0, method="acf") for robot in range(2))
    assert (one.share(0), one.fuse([])) == (b"", None)
    one.share(1, np.zeros(2))
    share = other.share(1, (2, 0))
    assert one.fuse([share[:-1], b"noise", bytearray(share), share]).next == pytest.approx((1, 0))
    for step, reading in ((1, (0, 0)), (2, (0, 0, 0)), (2, (np.nan, 0))):
        with pytest.raises(BadInput):
            one.share(step, reading)
    with pytest.raises(BadInput, match="dome-plus"):
        Fuser(0, 2, speed=1.0, method="dom")


def test_a_robot_that_is_not_ready_can_neither_write_to_the_run_nor_fail_it(day):
    plan, sent = load_role_job(day.scenario, None, None).plan, []
    server = FieldServer(plan, day.folder)
    hub = SimpleNamespace(send=lambda *given: sent.append(given), name_of=lambda peer: None)
    server.attach(hub)

    def orchestrator_gets(*messages):
        sent.clear()
        for message in messages:
            server.receive(b"robot", encode(message))
        return [decode(data)[0] for peer, data in sent if peer == b"boss"]

    about = {"plan": fingerprint(plan)}
    server.receive(b"boss", encode(("hello", PROTOCOL_VERSION, "orchestrator", 1, None, about)))
    hello, parcel = ("hello", PROTOCOL_VERSION, "robot", 2, 0, None), ("parcel", 0, 0, {})
    assert orchestrator_gets(hello, parcel, ("failed", "another run")) == []
    assert server.broker.take_report()["failures"] == []
    assert orchestrator_gets(("ready",), parcel) == ["forwarded"]
