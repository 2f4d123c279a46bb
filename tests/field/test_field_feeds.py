import asyncio
import json
import math
import os
import time

import numpy as np
import pymap3d
import pynmea2
import pytest
from scipy.spatial.transform import Rotation

from dome_adapters.feeds import sink_at, source_at
from dome_adapters.feeds.feed import LiveFeed
from dome_adapters.feeds.frames import Transform
from dome_adapters.feeds.nmea import parse_sentence
from dome_adapters.feeds.timing import Poses, TimeSeries
from dome_adapters.field.senses import Senses, open_feeds
from dome_adapters.field.settings import InputSettings
from dome_adapters.field.truth import LiveTruth
from dome_bus.errors import BadInput
from dome_bus.settings.field import FeedSettings, Field, Port
from support import briefing


def settings(**keys):
    return FeedSettings(**{"address": "-", "frame": "world", "latency": 0.0} | keys)


def taken(messages, **keys):
    """The times and positions that a feed makes of messages, each after its arrival."""
    feed, found = LiveFeed("feed", settings(**keys)), []
    transform = Transform(feed.settings, 2, "feed")
    for arrival, message in messages:
        feed.receive(message, arrival)
        feed.poll(lambda when, given: found.append((when, transform.position(given))))
    return found, feed


def circle(moment):
    return math.cos(moment / 2), math.sin(moment / 2)


@pytest.mark.parametrize(
    ("rate", "latency", "jitter", "skew", "within"),
    [(120, 0.005, 0.02, 3e-4, 0.003), (7, 0.08, 0.1, -3e-4, 0.012), (2, 0.6, 0.3, 1e-4, 0.03)],
    ids=["motion capture", "camera", "late radar"],
)
def test_feeds_are_aligned_to_steps_despite_jitter_and_a_wrong_clock(
    rate, latency, jitter, skew, within
):
    moments = np.arange(0, 120, 1 / rate)
    arrivals = moments + latency + np.random.default_rng(1).uniform(0, jitter, len(moments))
    messages = [
        (arrivals[n], {"t": 1e3 * (9e5 + moments[n] * (1 + skew)), "position": circle(moments[n])})
        for n in np.argsort(arrivals)
    ]
    found, feed = taken(messages, latency=latency, time_unit="ms")
    assert feed.health(arrivals.max())["rate"] == pytest.approx(rate, rel=0.05)
    series = TimeSeries(10.0)
    for when, position in found:
        series.add(when, position)
    errors = [math.dist(series.at(step / 10), circle(step / 10)) for step in range(1050, 1150)]
    assert np.median(errors) < within < 0.5 * (latency + jitter / 2) / 2


def test_stamps_on_our_own_clock_are_believed_and_others_are_explained():
    now, unix = time.monotonic(), time.time()
    stamps = unix - 0.4, unix - 30, unix + 30, 12.0
    found, feed = taken([(now, {"t": t, "x": 0, "y": 0}) for t in stamps], latency=None)
    assert [when - now for when, _ in found] == [pytest.approx(-0.4, abs=0.2)]
    assert "state its latency" in feed.health(now)["problem"]
    assert "no time" in taken([(now, {"x": 0, "y": 0})], latency=None)[1].health(now)["problem"]


def test_a_clock_that_is_set_back_is_learned_anew_but_a_backlog_is_not_taken_for_new():
    steady = [(n / 10, {"t": 500 + n / 10, "x": 0, "y": 0}) for n in range(10)]
    rebooted = [(1 + n / 10, {"t": n / 10, "x": 0, "y": 0}) for n in range(10)]
    assert taken(steady + rebooted)[0][-1][0] == pytest.approx(1.9)
    held_up = [(9 + n / 10, {"t": 501 + n / 10, "x": 0, "y": 0}) for n in range(100)]
    assert len(taken(steady + held_up)[0]) == len(steady)


def test_a_sample_serves_one_step_and_then_expires_and_an_outage_is_not_bridged():
    series = TimeSeries(2.0)
    for moment in [*np.arange(0, 1, 0.01), *np.arange(2, 2.285, 0.01)]:
        series.add(moment, [moment])
    assert series.at(1.5) is None
    assert series.next_step(0.0, 0.1, step=50) is None
    assert series.next_step(0.0, 0.1, step=26) == (23, [pytest.approx(2.3)])
    assert series.next_step(0.0, 0.1, step=27) is None


def test_a_heading_is_interpolated_the_short_way_round():
    poses = Poses(1.0)
    poses.add(0.0, (0, 0, 3.1))
    poses.add(0.1, (0, 0, -3.1))
    assert poses.pose_at(0.05).heading == pytest.approx(math.pi)


def test_motion_capture_with_y_up_in_millimetres():
    feed = settings(unit="mm", axes="x,-z,y", rotate_degrees=30, offset=(1, 2))
    ours = Rotation.from_euler("z", 30, degrees=True) * Rotation.from_euler("x", 90, degrees=True)
    body = Rotation.from_euler("yx", [0.7, 0.1])
    message = {"position": [100, 200, 300], "quaternion": body.as_quat().tolist()}
    transform, forward = Transform(feed, 3, "feed"), (ours * body).apply([1, 0, 0])
    assert transform.position(message) == pytest.approx(
        np.add(ours.apply([0.1, 0.2, 0.3]), (1, 2, 0))
    )
    assert transform.heading(message) == pytest.approx(math.atan2(forward[1], forward[0]))


def test_a_compass_heading_in_ned():
    transform = Transform(settings(axes="y,x,-z", angle_unit="deg"), 2, "feed")
    assert transform.heading({"heading": 30}) == pytest.approx(math.radians(60))


@pytest.mark.parametrize("frame", ["range-bearing", "bearing", "range"])
def test_a_sensor_that_looks_left_gives_its_scans_with_their_times(frame):
    """The robot drives north at 1 m/s. The sensor is half a metre ahead, and counts in degrees."""
    keys = {"angle_unit": "deg", "unit": "cm", "rotate_degrees": 90, "offset": (0.5, 0)}
    feeds = open_feeds(InputSettings(sensor=settings(frame=frame, **keys)))
    senses = Senses(feeds, briefing("default"))
    for when in (100.0, 100.4):
        senses.hear_pose(when, [10.0, when - 90, math.pi / 2])
    for when, reach in (100.15, 900), (100.25, 200), (100.25, 700), (100.31, 300):
        feeds["sensor"].receive(
            {"range": reach, "bearing": -90, "noise": 5, "angle_noise": 2}, when
        )
    senses.poll()
    first, second = senses.sightings(100.0, 3)
    variances = {"range": 0.05**2, "bearing": math.radians(2) ** 2}
    expected = [[{"range": 2, "bearing": 0}[n], variances[n]] for n in frame.split("-")]
    assert np.column_stack([first.values, np.ravel(first.noise)]) == pytest.approx(
        np.array(expected)
    )
    assert (first.kind, first.step, second.step) == (frame, pytest.approx(2.5), first.step)
    assert first.pose.numbers == pytest.approx((10, 10.75, math.pi / 2))
    assert [one.step for one in senses.sightings(100.0, 4)] == [pytest.approx(3.1)]
    assert senses.sightings(100.0, 5) is None

    senses.hear_truth(100.31, (10.0, 14.81) if frame != "bearing" else (10.04, 14.81))
    off = senses.health(100.4)["sensor"]["error"]
    assert off == pytest.approx(0.04 if frame == "bearing" else 1.0, abs=1e-3)


@pytest.mark.parametrize("frame", ["range-bearing", "body"])
def test_sightings_of_landmarks_are_kept_apart_from_the_targets(frame):
    feeds = open_feeds(InputSettings(sensor=settings(frame=frame)))
    senses = Senses(feeds, briefing("default"), {"7": [10, 14]})
    for when in (100.0, 100.4):
        senses.hear_pose(when, [10.0, 10.0, math.pi / 2])
    for name in (7, "door"):
        seen = {"range": 4.2, "bearing": 0, "x": 4.2, "y": 0, "landmark": name}
        feeds["sensor"].receive(seen, 100.25)
    senses.poll()
    assert (senses.sightings(100.0, 3), senses.landmarks.take(100.0, 2)) == (None, [])
    [(sighting, place)] = senses.landmarks.take(100.0, 3)
    assert (sighting.step, place) == (pytest.approx(2.5), (10, 14))
    assert sighting.values == pytest.approx((10, 14.2) if frame == "body" else (4.2, 0))
    assert "under [landmarks]" in senses.health(100.4)["sensor"]["problem"]


def test_nmea_agrees_with_pynmea2_and_pymap3d():
    cells = "123519.25,3351.912,S,15112.345,E,4,08,0.9,45.4,M,46.9,M,,".split(",")  # noqa: SIM905
    sentence, origin = pynmea2.GGA("GN", "GGA", cells), (-33.86, 151.2, 30.0)
    message = parse_sentence(str(sentence).encode())
    expected = pymap3d.geodetic2enu(sentence.latitude, sentence.longitude, 45.4, *origin)
    place = Transform(settings(origin=origin), 3, "feed").position(message)
    assert place == pytest.approx(expected, abs=1e-6)
    assert message["t"] % 86400 == 12 * 3600 + 35 * 60 + 19.25
    assert parse_sentence(b"$GPGSV,1,1,00*79") is None


@pytest.mark.parametrize(
    "line",
    [b'{"x":1,"y":2}', b'\xef\xbb\xbf {"X": 1, "Y": 2e0, "Time": 3}\r', b'{"position":[1,2,9]}'],
)
def test_spellings_of_one_position(line):
    assert taken([(5.0, line)])[0] == [(5.0, (1.0, 2.0))]


@pytest.mark.parametrize(
    ("line", "why"),
    [
        (b'{"x": NaN, "y": 2}', "finite"),
        (b'{"x": "1", "y": 2}', "finite"),
        (b'{"x": 1, "y": 1%s}' % (b"0" * 400), "finite"),
        (b'{"x": 1, "y": 2, "t": "noon"}', "time_unit"),
        (b'{"east": 1}', "no position"),
        (b'{"lat": 1, "lon": 2}', "origin"),
        (b"[1, 2]", "not an object"),
        (b"1,2", "neither"),
        (b"[" * 50_000, "neither"),
        (b" " * 70_000, "longer"),
        (b"$GPGGA,123519,4807.038,N,01131.000,E,1,08,0.9,545.4,M,46.9,M,,*48", "checksum"),
        (str(pynmea2.RMC("GP", "RMC", ["123519", "V", "1", "N", "1", "E"])).encode(), "no fix"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_message_is_dropped_with_its_reason_and_the_next_is_taken(line, why):
    found, feed = taken([(1.0, line), (1.1, b'{"x": 1, "y": 2}')])
    assert len(found) == 1
    assert why in feed.health(1.1)["problem"]


def test_the_truth_names_its_bodies_in_three_ways_and_a_hidden_one_costs_nothing(tmp_path):
    truth = LiveTruth(Field(truth=settings(), target="Ball", bodies=("a", "b")), 2, tmp_path)
    truth.feed.receive({"bodies": {"a": {"x": None}, "b": None, "ball": {"x": 1, "y": 1}}}, 1.0)
    truth.feed.receive({"bodies": [{"name": "A", "x": 2, "y": 2, "yaw": 1}]}, 1.0)
    truth.feed.receive({"name": "wand", "x": 3, "y": 3}, 1.0)
    truth.poll()
    assert truth.target.at(1.0, 0.01) == [1, 1]
    assert truth.newest_pose(0, 1.0) == (1.0, [2, 2, pytest.approx(1)])
    assert truth.newest_pose(0, 9.0) is truth.newest_pose(1, 1.0) is None
    assert truth.strangers == {"wand"}


async def test_a_pipe_outlives_its_writers_and_joins_split_lines(tmp_path):
    path, lines = tmp_path / "in.pipe", asyncio.Queue()
    async with source_at(Port(address=str(path))).open(lines.put_nowait), asyncio.timeout(60):
        path.write_bytes(b"one\ntw")
        assert await lines.get() == b"one"
        path.write_bytes(b"o\r\n")
        assert await lines.get() == b"two"


async def test_a_file_is_no_live_feed(tmp_path):
    (tmp_path / "old.jsonl").write_text("{}\n")
    with pytest.raises(BadInput, match="--track"):
        async with source_at(Port(address=str(tmp_path / "old.jsonl"))).open(print):
            pass


async def test_a_late_reader_gets_no_old_command_and_a_stuck_one_blocks_nothing(tmp_path):
    path = tmp_path / "out.pipe"
    async with sink_at(Port(address=str(path))).open() as send:
        send({"n": -1})
        reader = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        for number in range(20_000):
            send({"n": number})
        assert json.loads(os.read(reader, 9)) == {"n": 0}
        os.close(reader)
        send({"n": 0})


class Camera:
    def __init__(self, x):
        self.x = x

    def __iter__(self):
        yield {"x": self.x, "y": 0}


class Wheels:
    def __init__(self, heard):
        self._heard = heard

    def send(self, message):
        self._heard.append(message)


async def test_plug_ins_are_ports_and_the_last_command_always_reaches_one(monkeypatch):
    monkeypatch.setattr(json, "Camera", Camera, raising=False)
    monkeypatch.setattr(json, "Wheels", Wheels, raising=False)
    loop, seen, heard = asyncio.get_running_loop(), asyncio.Queue(), []
    source = source_at(Port(address="json:Camera", options={"x": 3}))
    async with source.open(lambda message: loop.call_soon_threadsafe(seen.put_nowait, message)):
        assert await asyncio.wait_for(seen.get(), 60) == {"x": 3, "y": 0}
    async with sink_at(Port(address="json:Wheels", options={"heard": heard})).open() as send:
        for speed in (1, 2, 0):
            send({"vx": speed})
    assert heard[-1] == {"vx": 0}
