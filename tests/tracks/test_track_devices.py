from functools import reduce

import numpy as np
import pytest
from numpy.testing import assert_allclose
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from dome_bus.errors import BadInput
from dome_bus.settings.target import Target
from dome_orchestrator.tracks import read_track

MINUTE_NORTH = 1842.9
"""Metres in a minute of latitude at the equator."""


def sentence(body):
    return f"${body}*{reduce(int.__xor__, body.encode()):02X}"


def nmea(kinds):
    lines = ["# a log"]
    for i, clock in enumerate(["235958.50", "235959.50", "000000.50", "000001.50"]):
        place, date = f"0000.0{i}00,N,01000.0000,E", "311223" if i < 2 else "010124"
        bodies = {
            "GGA": f"GNGGA,{clock},{place},1,08,1.0,{10 + i},M,0,M,,",
            "RMC": f"GPRMC,{clock},A,{place},1.0,0.0,{date},,,A",
            "GLL": f"GPGLL,{place},{clock},A,A",
        }
        lines += [sentence(bodies[kind]) for kind in kinds] + [sentence("SDMTW,,C")]
    return lines


@pytest.mark.parametrize("kinds", [["GGA", "RMC", "GLL"], ["GGA"], ["RMC"], ["GLL"]])
def test_nmea_across_midnight(read, kinds):
    track = read(nmea(kinds), "log.txt")
    assert track.times.tolist() == [0, 1, 2, 3]
    expected = [0, 0.03 * MINUTE_NORTH, 3][: 3 if "GGA" in kinds else 2]
    assert_allclose(track.positions[-1], expected, atol=0.01)
    assert track.skipped["duplicates"] == 4 * (len(kinds) - 1)


def test_nmea_skips_bad_checksums_cut_lines_and_void_fixes(read):
    lines = nmea(["RMC"])
    lines[3] = lines[3].replace("0000.01", "0000.91")
    track = read([*lines, lines[1][:50], sentence("GPRMC,000002.50,V,,,,,,,010124,,,N")])
    assert track.times.tolist() == [0, 2, 3]
    assert (track.skipped["damaged"], track.skipped["no_fix"]) == (2, 1)


def gpx(**tracks):
    def point(second):
        time = "" if second is None else f"<time>2024-05-01T12:00:{second:02}.250+02:00</time>"
        return f'<trkpt lat="{(second or 0) / 6000:.9f}" lon="10"><ele>5</ele>{time}</trkpt>'

    inner = "".join(
        f"<trk><name>{name}</name><trkseg>{''.join(map(point, seconds))}</trkseg></trk>"
        for name, seconds in tracks.items()
    )
    return f'<gpx version="1.1" xmlns="http://www.topografix.com/GPX/1/1">{inner}</gpx>'


def test_gpx_joins_timed_tracks_that_follow_one_another(read):
    track = read(gpx(empty=[], plan=[None] * 3, out=[0, 1, 2], back=[30, 31]), "a.gpx")
    assert track.times.tolist() == [0, 1, 2, 30, 31]
    assert track.gaps.tolist() == [[2, 30]]
    assert track.median_speed == pytest.approx(MINUTE_NORTH / 100, abs=0.01)
    assert "3 points in tracks without times" in track.notes[0]


def test_gpx_tracks_at_the_same_time_are_a_choice(read):
    both = gpx(ann=[0, 2, 4], bob=[1, 3])
    with pytest.raises(BadInput, match=r"ann \(3 points\), bob \(2 points\).*--vehicle"):
        read(both)
    assert read(both, vehicle="Bob").points == 2
    with pytest.raises(BadInput, match="not a readable GPX"):
        read(both[:150])


def write_bag(path, version):
    """A robot drives along x at 2 m/s in odom, which is turned a quarter left in the map."""
    store = get_typestore(Stores.ROS1_NOETIC if version == "ros1" else Stores.ROS2_HUMBLE)
    tf = "tf2_msgs/msg/TFMessage"
    if tf not in store.types:
        store.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", tf))

    def make(kind, *fields):
        return store.types[kind.replace("/", "/msg/")](*fields)

    def header(i, frame):
        stamp = make("builtin_interfaces/Time", 100 + i // 2, i % 2 * 500_000_000)
        return make("std_msgs/Header", *[0] * (version == "ros1"), stamp, frame)

    def link(i, parent, child, x, turn):
        move = make("geometry_msgs/Transform", make("geometry_msgs/Vector3", x, 0, 0), turn)
        stamped = make("geometry_msgs/TransformStamped", header(i, parent), child, move)
        return make("tf2_msgs/TFMessage", [stamped])

    straight = make("geometry_msgs/Quaternion", 0, 0, 0, 1)
    left = make("geometry_msgs/Quaternion", 0, 0, 0.5**0.5, 0.5**0.5)
    still = make("geometry_msgs/Twist", *[make("geometry_msgs/Vector3", 0, 0, 0)] * 2)
    twist = make("geometry_msgs/TwistWithCovariance", still, np.zeros(36))
    messages = [(0, "/tf_static", link(0, "map", "odom", 10, left))]
    for i in range(6):
        pose = make("geometry_msgs/Pose", make("geometry_msgs/Point", i, 0, 0), straight)
        unsure = make("geometry_msgs/PoseWithCovariance", pose, np.zeros(36))
        status = make("sensor_msgs/NavSatStatus", -1 if i == 5 else 0, 1)
        fix = (header(i, "gps"), status, i / 6000, 10, 0, np.zeros(9), 0)
        messages += [
            (i, "/pose", make("geometry_msgs/PoseStamped", header(i, "odom"), pose)),
            (i, "/odom", make("nav_msgs/Odometry", header(i, "odom"), "base", unsure, twist)),
            (i, "/fix", make("sensor_msgs/NavSatFix", *fix)),
            (i, "/tf", link(i, "odom", "base", i, straight)),
        ]
    if version == "ros1":
        writer, serialize = rosbag1.Writer(path), store.serialize_ros1
    else:
        storage = rosbag2.StoragePlugin[version]
        writer = rosbag2.Writer(path, version=9, storage_plugin=storage)
        serialize = store.serialize_cdr
    with writer:
        kinds = {topic: message.__msgtype__ for _, topic, message in messages}
        links = {t: writer.add_connection(t, kind, typestore=store) for t, kind in kinds.items()}
        for i, topic, message in messages:
            writer.write(links[topic], (900 + i) * 10**9, serialize(message, kinds[topic]))


@pytest.mark.parametrize("version", ["ros1", "SQLITE3", "MCAP"])
def test_bags(tmp_path, version):
    path = tmp_path / ("drive.bag" if version == "ros1" else "drive")
    write_bag(path, version)

    def track(file=path, **options):
        return read_track(Target(track=str(file), **options))

    with pytest.raises(BadInput, match=r"4 topics.*/fix.*/odom.*/pose.*/tf .*--topic"):
        track()
    for topic in ("/pose", "odom", "/tf:odom"):
        assert_allclose(track(topic=topic).positions[-1], [5, 0, 0])
        assert track(topic=topic).duration == 2.5
    assert track(topic="/odom", stamp="recorded").duration == 5
    assert_allclose(track(topic="/tf").positions[-1], [10, 5, 0], atol=1e-12)
    assert_allclose(track(topic="/fix").positions[-1], [0, 0.04 * MINUTE_NORTH, 0], atol=0.01)
    assert track(topic="/fix").skipped["no_fix"] == 1

    storage = path if version == "ros1" else next(path.glob("drive*"))
    assert track(storage, topic="/odom").points == 6
    storage.write_bytes(storage.read_bytes()[:300])
    with pytest.raises(BadInput, match="not a readable ROS bag"):
        track(storage)
