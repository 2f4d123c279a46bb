"""Who a keyed bus lets in, and as whom."""

import json
import stat

import aiomqtt
import pytest

import dome
from dome_bus.errors import BadInput
from dome_bus.transport import transport_at
from dome_bus.transport.keys import find_key
from transport.rigs import MQTTS, Rig, linked, reach, serving, take, until


@pytest.fixture(scope="module", params=["curve", MQTTS])
def rig(request, tmp_path_factory):
    with Rig(request.param, tmp_path_factory.mktemp("bus")) as made:
        yield made


@pytest.fixture(scope="module")
def other_keys(tmp_path_factory):
    return Rig("curve", tmp_path_factory.mktemp("other")).keys


def unlisted_key(rig, other_keys, folder):
    """It knows all that is public about the swarm, but its secrets are its own."""
    fields = json.loads((rig.keys / "operator.key").read_text())
    own = find_key(other_keys, "operator")
    fields |= {"secret": own.secret, "public": own.public, "password": own.password}
    (folder / "operator.key").write_text(json.dumps(fields))


@pytest.mark.parametrize("holds", ["no key", "another swarm's key", "an unlisted key"])
async def test_a_stranger_is_neither_heard_nor_told_anything(rig, other_keys, tmp_path, holds):
    keys = {"no key": None, "another swarm's key": other_keys}.get(holds, tmp_path)
    unlisted_key(rig, other_keys, tmp_path)
    address = rig.address
    if rig.server:
        swarm = "" if keys else rig.swarm
        address = f"mqtts://localhost:{rig.port}/{swarm}?ca={rig.keys}/mosquitto/server.crt"
    async with (
        serving(rig.as_("broker")) as broker,
        linked(transport_at(address, "operator", keys), wait=False) as stranger,
        linked(rig.as_("robot-0")) as robot,
    ):
        await until(lambda: "key" in stranger.link.trouble.reason)
        stranger.link.send(b"inject")
        robot.link.send(b"genuine")
        peer, data = await take(broker.inbox)
        broker.hub.send(peer, b"private")
        assert (data, await take(robot.inbox)) == (b"genuine", b"private")
        assert stranger.inbox.empty()
        assert stranger.connections.empty()


async def test_a_robots_key_cannot_serve_as_the_broker(tmp_path):
    rig = Rig("curve", tmp_path)
    fields = json.loads((rig.keys / "robot-1.key").read_text())
    fields |= {"name": "broker", "allowed": {find_key(rig.keys, "robot-0").public: "robot-0"}}
    (tmp_path / "broker.key").write_text(json.dumps(fields))
    async with (
        serving(transport_at(rig.address, "broker", tmp_path)) as posing,
        linked(rig.as_("robot-0"), wait=False) as robot,
    ):
        await until(lambda: "key" in robot.link.trouble.reason)
        assert robot.connections.empty()
        assert posing.inbox.empty()


async def test_renaming_a_key_does_not_change_who_it_is(tmp_path):
    rig = Rig("curve", tmp_path)
    fields = json.loads((rig.keys / "robot-1.key").read_text()) | {"name": "operator"}
    (tmp_path / "operator.key").write_text(json.dumps(fields))
    async with (
        serving(rig.as_("broker")) as broker,
        linked(transport_at(rig.address, "operator", tmp_path)) as robot,
    ):
        assert broker.hub.name_of(await reach(robot, broker)) == "robot-1"


@pytest.mark.system
async def test_access_rules_hold_a_robot_to_its_own_topics(tmp_path):
    with Rig("mqtts", tmp_path) as rig:
        login, root = rig.as_("robot-1").login, f"dome/{rig.swarm}"
        options = {"username": login.user, "password": login.password, "tls_context": login.tls()}
        async with (
            serving(rig.as_("broker")) as broker,
            linked(rig.as_("robot-0")) as robot,
            aiomqtt.Client("127.0.0.1", rig.port, **options) as other,
        ):
            await other.subscribe("#")
            peer = await reach(robot, broker)
            for topic in (f"up/{peer.decode()}", f"down/{peer.decode()}", "up/operator/1"):
                await other.publish(f"{root}/{topic}", b"forged", qos=1)
            await other.publish(f"{root}/up/robot-1/1", b"own")
            assert await take(broker.inbox) == (b"robot-1/1", b"own")
            broker.hub.send(peer, b"for robot 0")
            broker.hub.send(b"robot-1/1", b"for robot 1")
            assert await take(robot.inbox) == b"for robot 0"
            assert (await anext(other.messages)).payload == b"for robot 1"


@pytest.mark.parametrize(
    ("address", "reason"),
    [
        ("tcp://0.0.0.0:5600", "takes keys"),
        ("tcp://*:5600", "takes keys"),
        ("tcp://[::]:5600", "takes keys"),
        ("mqtt://0.0.0.0", "takes keys"),
        ("127.0.0.1:5600", "must start with"),
        ("tcp://127.0.0.1", "HOST:PORT"),
        ("tcp://127.0.0.1:99999", "1 to 65535"),
        ("mqtt://127.0.0.1/a/+", "swarm's name"),
        ("mqtt://127.0.0.1?password=hunter2", "options are"),
        ("mqtt://ada:hunter2@127.0.0.1", "DOME_MQTT_PASSWORD"),
        ("mqtt://ada:hunter2/x@127.0.0.1", "DOME_MQTT_PASSWORD"),
        ("mqtt://127.0.0.1?ca=ca.pem", "mqtts://"),
    ],
)
def test_an_unsafe_or_wrong_address_is_refused_before_any_socket_opens(address, reason):
    with pytest.raises(BadInput, match=reason) as refusal:
        transport_at(address)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.system
def test_keys_are_private_and_never_overwritten(tmp_path):
    folder = tmp_path / "keys"
    dome.keys(2, out=folder)
    before = (folder / "robot-1.key").read_bytes()
    assert {stat.S_IMODE(p.stat().st_mode) for p in (folder, *folder.rglob("*"))} == {0o600, 0o700}
    with pytest.raises(BadInput, match="never overwritten"):
        dome.keys(2, out=folder)
    assert (folder / "robot-1.key").read_bytes() == before


def test_robots_on_one_machine_each_take_a_free_key(tmp_path):
    folder = Rig("curve", tmp_path).keys
    assert [find_key(folder, "robot").name for _ in range(2)] == ["robot-0", "robot-1"]
    with pytest.raises(BadInput, match="all its 2 robot keys are in use"):
        find_key(folder, "robot")


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda text: text[:-30], "damaged"),
        (lambda text: text.replace('"secret": "', '"secret": "x'), "damaged"),
        (lambda text: "[]", "damaged"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "upgrade"),
        (lambda text: text.replace('"robot-0"', '"broker"'), "the key of broker"),
    ],
)
def test_a_bad_key_is_named_and_not_quoted(other_keys, tmp_path, damage, reason):
    key, path = find_key(other_keys, "robot-0"), tmp_path / "robot.key"
    path.write_text(damage((other_keys / "robot-0.key").read_text()))
    with pytest.raises(BadInput, match=f"robot.key: .*{reason}") as refusal:
        find_key(path, "robot")
    assert key.secret not in str(refusal.value)
