"""What is particular to MQTT: a server that restarts, wills, shared servers and logins."""

import asyncio
import subprocess
import sys

import pytest

from dome_bus.errors import BadInput
from dome_bus.transport import transport_at
from dome_orchestrator.engines.processes.mosquitto import make_certificate
from transport.rigs import Rig, Server, linked, open_server, reach, serving, take, until

pytestmark = pytest.mark.system


async def test_both_ends_resubscribe_when_the_server_restarts(tmp_path):
    with Rig("mqtts", tmp_path) as rig:
        async with serving(rig.as_("broker")) as broker, linked(rig.as_("robot-0")) as robot:
            peer = await reach(robot, broker)
            rig.server.__exit__()
            await until(lambda: robot.link.trouble)
            robot.link.send(b"lost")
            rig.server.__enter__()
            await take(robot.connections)
            assert await reach(robot, broker) == peer
            broker.hub.send(peer, b"again")
            assert await take(robot.inbox) == b"again"


async def test_a_key_trusts_only_its_own_servers_certificate(tmp_path):
    with Rig("mqtts", tmp_path) as rig, pytest.raises(BadInput, match="certificate is not trusted"):
        await transport_at(rig.address, keys=Rig("mqtts", tmp_path / "other").keys).examine()


async def test_a_killed_client_leaves_its_will(tmp_path):
    with Rig("mqtt", tmp_path) as rig:
        async with serving(rig.as_("broker")) as broker:
            command = sys.executable, "-m", "dome_agents", rig.address
            agent = await asyncio.create_subprocess_exec(*command)
            try:
                peer, _ = await take(broker.inbox)
                assert not broker.hub.is_gone(peer)
            finally:
                agent.kill()
                await agent.wait()
            await until(lambda: broker.hub.is_gone(peer))


async def test_two_swarms_on_one_server_stay_apart(tmp_path):
    with open_server(tmp_path) as server:
        red, blue = (transport_at(f"mqtt://127.0.0.1:{server.port}/{n}") for n in ("red", "blue"))
        async with (
            serving(red) as red_broker,
            serving(blue) as blue_broker,
            linked(red) as red_robot,
            linked(blue) as blue_robot,
        ):
            blue_broker.hub.send(await reach(red_robot, red_broker), b"astray")
            blue_robot.link.send(b"blue")
            assert (await take(blue_broker.inbox))[1] == b"blue"
            red_broker.hub.send(await reach(red_robot, red_broker), b"red")
            assert await take(red_robot.inbox) == b"red"


@pytest.mark.parametrize("nodelay", [False, True])
async def test_it_tells_of_nagles_delay_only_where_there_is_one(tmp_path, nodelay):
    with open_server(tmp_path, nodelay) as server:
        notes = await transport_at(f"mqtt://127.0.0.1:{server.port}").examine()
    assert ["set_tcp_nodelay true" in note for note in notes] == ([] if nodelay else [True])


@pytest.fixture(scope="module")
def own_server(tmp_path_factory):
    """A user's server, with TLS and a password that Mosquitto's own tool has hashed."""
    folder = tmp_path_factory.mktemp("own")
    for name, text in zip(("ca.pem", "private.pem"), make_certificate(), strict=True):
        (folder / name).write_text(text)
    subprocess.run(
        ["mosquitto_passwd", "-c", "-b", folder / "users", "ada", "s3cret é"], check=True
    )
    settings = f"user root\npassword_file {folder}/users\nset_tcp_nodelay true\nlistener PORT\n"
    settings += f"certfile {folder}/ca.pem\nkeyfile {folder}/private.pem\n"
    with Server(folder, settings) as server:
        yield f"mqtts://ada@localhost:{server.port}?ca={folder}/ca.pem"


async def test_the_password_comes_from_a_file_or_the_environment(own_server, tmp_path, monkeypatch):
    (tmp_path / "password").write_bytes("\ufeffs3cret é\r\n".encode())
    assert await transport_at(f"{own_server}&password_file={tmp_path}/password").examine() == []
    monkeypatch.setenv("DOME_MQTT_PASSWORD", "s3cret é")
    assert await transport_at(own_server).examine() == []


@pytest.mark.parametrize(
    ("password", "change", "reason"),
    [
        ("wrong", lambda url: url, "refused the key or password of ada"),
        ("s3cret é", lambda url: url.replace("ada@", ""), "wants a key, or a user"),
        ("s3cret é", lambda url: url.partition("?")[0], "certificate is not trusted"),
        ("s3cret é", lambda url: url.replace("localhost", "127.0.0.1"), "is not trusted"),
        ("s3cret é", lambda url: url.partition("?")[0].replace("mqtts", "mqtt"), "with TLS"),
    ],
)
async def test_a_failed_login_names_its_cause(own_server, monkeypatch, password, change, reason):
    monkeypatch.setenv("DOME_MQTT_PASSWORD", password)
    with pytest.raises(BadInput, match=reason) as refusal:
        await transport_at(change(own_server)).examine()
    assert "s3cret" not in str(refusal.value)
