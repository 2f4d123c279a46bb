"""Bad messages are counted and dropped, and the swarm goes on."""

import contextlib
import math
import random
import struct
import threading

import msgpack
import pytest
import zmq
from hypothesis import given, settings
from hypothesis import strategies as st

import dome
from dome_agents.fusion.dome import DomeShare
from dome_agents.mailbox import Mailbox
from dome_agents.robot import Robot
from dome_broker.broker import Broker
from dome_bus.errors import BadMessage
from dome_bus.vectors import Vec
from dome_bus.wire.messages import MAX_MESSAGE_BYTES, PROTOCOL_VERSION, decode, encode
from dome_bus.wire.shares import ShareLayout
from dome_orchestrator.missions import load_job
from support import briefing, run, telemetry, wait_until

LAYOUT = ShareLayout(DomeShare, 2)
SHARE = DomeShare(Vec((1.0, 2.0)), Vec((3.0, 4.0)), -0.5)
SEEDED = settings(derandomize=True, max_examples=150, deadline=None, database=None)
ANYTHING = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**63)
    | st.floats()
    | st.binary()
    | st.text(),
    lambda inner: st.lists(inner, max_size=7) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=10,
)


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"\x91" * 100_000,
        b"\xdd\xff\xff\xff\xff",
        encode(["reply", 1, bytes(MAX_MESSAGE_BYTES), []]),
        encode(["reply", "1", None, []]),
        encode(["reply", 1, msgpack.ExtType(1, b"x"), []]),
        encode({"reply": 1}),
        encode([["reply"]]),
    ],
    ids=range(8),
)
def test_the_decoder_refuses(data):
    with pytest.raises(BadMessage):
        decode(data)


def test_mutated_messages_raise_nothing_else_and_no_damaged_share_passes():
    dice, share = random.Random(5), LAYOUT.pack(1, 7, SHARE, 0)
    assert LAYOUT.unpack(share) == (1, 7, SHARE, 0)
    frame, refused = encode(["step", 8, [share], [[8, 1.0, 2.0], [0.5] * 6, None, None, None]]), 0
    for _ in range(20_000):
        damaged = bytearray(frame)
        for _ in range(dice.randint(1, 3)):
            damaged[dice.randrange(len(damaged))] = dice.randrange(256)
        try:
            for arrived in decode(bytes(damaged))[2] or ():
                assert LAYOUT.unpack(arrived) == (1, 7, SHARE, 0)
        except BadMessage:
            refused += 1
    assert 10_000 < refused < 20_000


@SEEDED
@given(st.lists(ANYTHING, max_size=3), st.lists(ANYTHING, min_size=5, max_size=6))
def test_a_robot_survives_any_frame(inbox, tick):
    robot = Robot.simulated(TOLD, {})
    robot.open_step(robot.read_tick(0, [None, [1.0] * 6, None, None, None]))
    robot.finish_with(inbox)
    with contextlib.suppress(BadMessage):
        robot.open_step(robot.read_tick(1, tick))
        robot.finish_with([])
    assert all(map(math.isfinite, robot.mission.fused.ahead))


TOLD = briefing()


def test_the_mailbox_counts_each_kind_of_bad_share():
    mailbox = Mailbox(LAYOUT, robot=0, robots=3)
    good, late = LAYOUT.pack(1, 2000, SHARE), LAYOUT.pack(2, 1999, SHARE)
    bad = [
        LAYOUT.pack(1, 2001, SHARE),
        LAYOUT.pack(1, 5, SHARE),
        LAYOUT.pack(0, 2000, SHARE),
        LAYOUT.pack(3, 2000, SHARE),
        LAYOUT.pack(2, 2000, SHARE._replace(log_weight=math.nan)),
        LAYOUT.pack(2, 2000, SHARE._replace(next=Vec((1e200, 0)))),
        LAYOUT.pack(2, 2000, SHARE._replace(next=Vec((1, 2, 3)))),
        "text",
    ]
    mailbox.deliver([*bad, good, late, good, late], 2000)
    assert mailbox.take_counts() == (2, 1, 2, len(bad))
    assert [neighbour.key for neighbour in mailbox.neighbours(2000, 0)] == [1]


@pytest.mark.parametrize(
    ("step", "share", "pose", "reason"),
    [
        (0, LAYOUT.pack(2, 0, SHARE), [0, 0, 0], "wrongly attributed"),
        (1, None, [0, 0, 0], "future"),
        (-1, None, [0, 0, 0], "too old"),
        (0, None, [0, math.inf, 0], "not finite"),
        (0, None, [0, "x", 0], "malformed"),
        (0, struct.pack("<II", 1, 0) + bytes(1 << 16), [0, 0, 0], "oversized"),
    ],
    ids=range(6),
)
def test_the_broker_refuses(step, share, pose, reason):
    broker = Broker(load_job("paper").plan)
    broker.open_step()
    with pytest.raises(BadMessage, match=reason):
        broker.accept(1, step, share, pose)
    assert not any(broker.close_step())


def test_a_flood_changes_nothing_and_fills_no_log(run_swarm, tmp_path):
    keys = {"swarm.robots": 3, "steps": 10**6}
    swarm = run_swarm.start("paper", set=keys)
    swarm.wait_for_step(1)
    junk = [b"\xc1", encode(["reply", 3, None, [0, 0, 0]]), encode(["parcel", 0, 0, {}])]
    enough = threading.Event()

    def flood():
        with zmq.Context() as context, context.socket(zmq.DEALER) as socket:
            socket.linger, socket.sndtimeo = 0, 60_000
            socket.connect(dome.open_run(swarm.folder).record["address"])
            socket.send(encode(["hello", PROTOCOL_VERSION, "operator", 1, None, None]))
            socket.send_multipart([b"two", b"frames"])
            for count in range(2_000_000):
                if enough.is_set():
                    break
                socket.send(junk[count % 3])

    thread = threading.Thread(target=flood)
    thread.start()
    try:
        wait_until(lambda: dome.open_run(swarm.folder).record["rejected"].get("flood", 0) > 2000)
        swarm.wait_for_step(swarm.step + 50)
    finally:
        enough.set()
        thread.join()
    swarm.stop()
    finished = swarm.wait()
    calm = run(tmp_path / "calm", "paper", **keys | {"steps": 50})
    assert telemetry(finished)["x"][:150].equals(telemetry(calm)["x"])
    assert {"malformed", "out of place"} < finished["messages"]["rejected_by_broker"].keys()
    assert len((finished.folder / "logs" / "broker.log").read_text().splitlines()) < 70
