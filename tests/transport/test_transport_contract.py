"""What every transport must do, on real sockets and a real Mosquitto."""

import asyncio
import pickle
import random

import pytest

from dome_bus.errors import BadInput
from dome_bus.transport.base import QUEUE
from dome_bus.wire.messages import MAX_MESSAGE_BYTES
from transport.rigs import MQTT, MQTTS, Rig, linked, reach, serving, take, until


@pytest.fixture(scope="module", params=["ipc", "curve", MQTT, MQTTS])
def rig(request, tmp_path_factory):
    with Rig(request.param, tmp_path_factory.mktemp("bus")) as made:
        yield made


async def test_messages_arrive_whole_and_in_order_both_ways(rig):
    draw = random.Random(1)
    messages = [draw.randbytes(draw.randint(1, 3000)) for _ in range(100)]
    messages.append(draw.randbytes(MAX_MESSAGE_BYTES))
    async with serving(rig.as_("broker")) as broker, linked(rig.as_("robot-0")) as robot:
        for message in messages:
            robot.link.send(message)
        received = [await take(broker.inbox) for _ in messages]
        assert [data for _, data in received] == messages
        for peer, data in received:
            broker.hub.send(peer, data)
        assert [await take(robot.inbox) for _ in messages] == messages


async def test_each_client_gets_only_its_own(rig):
    async with (
        serving(rig.as_("broker")) as broker,
        linked(rig.as_("operator")) as one,
        linked(rig.as_("operator")) as other,
    ):
        peers = await reach(one, broker), await reach(other, broker)
        for data in (b"first", b"second"):
            for number, peer in enumerate(peers):
                broker.hub.send(peer, data + bytes([number]))
        for number, client in enumerate((one, other)):
            received = await take(client.inbox), await take(client.inbox)
            assert received == (b"first" + bytes([number]), b"second" + bytes([number]))
        assert broker.hub.name_of(peers[0]) == ("operator" if rig.keys else None)


async def test_a_client_may_start_first_and_outlives_its_broker(rig):
    peers = []
    async with linked(rig.as_("robot-1"), wait=False) as robot:
        for _ in range(2):
            async with serving(rig.as_("broker")) as broker:
                peers.append(await reach(robot, broker))
                broker.hub.send(peers[-1], b"welcome")
                assert await take(robot.inbox) == b"welcome"
    assert peers[0] == peers[1]


async def test_a_burst_neither_blocks_nor_queues_without_bound(rig):
    count = 40 * QUEUE
    async with serving(rig.as_("broker")) as broker, linked(rig.as_("robot-0")) as robot:
        for number in range(count):
            robot.link.send(number.to_bytes(4) * 4000)
        numbers = []
        while (data := (await take(broker.inbox))[1]) != b"end":
            numbers.append(int.from_bytes(data[:4]))
            if broker.inbox.empty():
                robot.link.send(b"end")
    assert numbers == sorted(set(numbers))
    assert QUEUE // 2 <= len(numbers) < count / 2


async def test_sending_to_a_client_that_left_is_harmless(rig):
    async with serving(rig.as_("broker")) as broker:
        async with linked(rig.as_("robot-0")) as robot:
            gone = await reach(robot, broker)
        broker.hub.send(gone, b"anyone there?")
        async with linked(rig.as_("robot-0")) as robot:
            broker.hub.send(await reach(robot, broker), b"yours")
            assert await take(robot.inbox) == b"yours"


async def test_the_last_message_is_sent_before_closing(rig):
    async with serving(rig.as_("broker")) as broker:
        async with linked(rig.as_("robot-0")) as robot:
            robot.link.send(b"left")
        assert (await take(broker.inbox))[1] == b"left"


async def test_a_second_broker_is_refused_and_the_first_goes_on(rig):
    async with serving(rig.as_("broker")) as broker:
        with pytest.raises(BadInput, match=r"already in use|another broker serves"):
            async with serving(rig.as_("broker")):
                pass
        async with linked(rig.as_("robot-0")) as robot:
            assert await reach(robot, broker)


async def test_a_link_says_why_it_is_down(rig, tmp_path):
    nobody = Rig(rig.kind, tmp_path)
    async with linked(nobody.as_("robot-0"), wait=False) as robot:
        await until(lambda: "address" in robot.link.trouble.reason)
        assert not robot.link.trouble.final


async def test_it_survives_pickling_and_shows_no_secret(rig):
    transport = pickle.loads(pickle.dumps(rig.as_("broker")))
    async with serving(transport) as broker, linked(rig.as_("robot-0")) as robot:
        assert await reach(robot, broker)
    shown = f"{transport!r} {transport.address} {transport.key!r} {vars(transport)}"
    for secret in (transport.key.secret, transport.key.password) if rig.keys else ():
        assert secret not in shown
    assert len(asyncio.all_tasks()) == 1
