import json
import random
import subprocess
import sys
from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest
from numpy.testing import assert_allclose

from dome_bus.errors import BadInput
from dome_bus.settings.target import Target
from dome_orchestrator.files.tables import read_table
from dome_orchestrator.tracks import read_track

TIMES = np.arange(40) / 4
PATH = np.column_stack([3 * TIMES - 7.5, 4 * TIMES + 0.25, np.full(40, 1.5)])
ROWS = [",".join(map(str, [t, *p])) for t, p in zip(TIMES, PATH, strict=True)]
CLEAN = ["time,x,y,z", *ROWS]
TUM = [row.replace(",", " ") + " 0 0 0 1" for row in ROWS]


def timed(header, stamp):
    return [
        header,
        *(f"{stamp(t)},{row.split(',', 1)[1]}" for t, row in zip(TIMES, ROWS, strict=True)),
    ]


def dated(spelling, start=datetime(2024, 1, 31, 23, 59, 55), header="time,x,y,z"):
    return timed(header, lambda t: (start + timedelta(seconds=t)).strftime(spelling))


SPELLINGS = {
    "clean": CLEAN,
    "decimal commas": [row.replace(",", ";").replace(".", ",") for row in CLEAN],
    "tabs with decimal commas": [row.replace(",", "\t").replace(".", ",") for row in CLEAN],
    "byte-order mark": ["\ufeff" + CLEAN[0], *ROWS],
    "title": ["Flight 7, north field", "Pilot,3", "", *CLEAN],
    "title above a commented header": ["Flight,,,", ",,,", "#" + CLEAN[0], *ROWS],
    "padding": [" Time , X , Y , Z ", *(row.replace(",", " , ") for row in ROWS)],
    "quotes": ['"' + row.replace(",", '","') + '"' for row in CLEAN],
    "shuffled": [CLEAN[0], *random.Random(0).sample(ROWS, len(ROWS))],
    "reversed columns": [",".join(row.split(",")[::-1]) for row in CLEAN],
    "empty rows": [*CLEAN[:9], "", "  ", ",,,", "# lap 2", *CLEAN[9:], ",,,"],
    "some trailing commas": [row + "," * (i % 2) for i, row in enumerate(CLEAN)],
    "index": [",time,x,y,z", *(f"{i},{row}" for i, row in enumerate(ROWS))],
    "unnamed index": [CLEAN[0], *(f"{i + 1},{row}" for i, row in enumerate(ROWS))],
    "id that numbers rows": ["id,time,x,y,z", *(f"{i},{row}" for i, row in enumerate(ROWS))],
    "no header": ROWS,
    "row of units": ["time,x,y,z", "ms,m,m,m", *timed("", lambda t: t * 1000)[1:]],
    "typographic minus": [row.replace("-", "\u2212") for row in CLEAN],
    "old line ends": "\r".join(CLEAN),
    "Latin-1 title": ("H\xf6he\n" + "\n".join(CLEAN)).encode("latin-1"),
    "TUM": ["# ground truth", "# timestamp tx ty tz qx qy qz qw", *TUM],
    "TUM with a remark": ["# the columns are time x y z and then a quaternion", *TUM],
    "TUM with padding": [" " + row.replace(" ", " \t ") + " " for row in TUM],
    "TUM with commas": ["# timestamp tx ty tz qx qy qz qw", *(r.replace(" ", ",") for r in TUM)],
    "TUM with an index": [f"{i} {row}" for i, row in enumerate(TUM)],
    "EuRoC": timed(
        "#timestamp, p_RS_R_x [m], p_RS_R_y [m], p_RS_R_z [m]",
        lambda t: 1403715273262142977 + int(t * 1e9),
    ),
    "epoch milliseconds": timed("timestamp,pos_x,pos_y,pos_z", lambda t: 1.7e12 + t * 1000),
    "ROS stamps": timed(
        "header.stamp.sec,header.stamp.nanosec,pose.position.x,pose.position.y,pose.position.z",
        lambda t: f"{1700000000 + int(t)},{int(t % 1 * 1e9)}",
    ),
    "rostopic": timed(
        "field.header.stamp,field.point.x,field.point.y,field.point.z", lambda t: int(t * 1e9)
    ),
    "no zone": dated("%Y-%m-%d %H:%M:%S.%f"),
    "nine decimals and an offset": dated("%Y-%m-%dT%H:%M:%S.%f001+05:30"),
    "day first": dated("%d/%m/%Y %H:%M:%S.%f"),
    "month first, 12 hours": dated("%m/%d/%Y %I:%M:%S.%f %p"),
    "past midnight": dated("%H:%M:%S.%f"),
    "date apart": dated("%d.%m.%Y,%H:%M:%S.%f", header="Date,Time,x,y,z"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_track(read, spelling):
    track = read(SPELLINGS[spelling])
    assert_allclose(track.times, TIMES, atol=1e-9)
    assert_allclose(track.positions, PATH)
    assert (track.rate, track.median_speed) == pytest.approx((4, 5))
    assert not any(track.skipped.values())


def test_a_file_larger_than_the_sample_is_read_to_its_end(read):
    track = read(["t;x;y", *(f"{i};{i};0" for i in range(20_000)), "20000;20000,5;0"])
    assert track.points == 20_001
    assert track.positions[-1].tolist() == [20000.5, 0]


def test_nanoseconds_keep_their_digits_beside_a_damaged_one(read):
    track = read(["time_ns,x,y", *(f"{2**60 + i},0,0" for i in range(5)), "oops,0,0"])
    assert_allclose(track.times * 1e9, range(5), atol=1e-6)


def test_parquet(tmp_path):
    path = tmp_path / "flight.parquet"
    pyarrow.parquet.write_table(pa.table({"time": TIMES, "x": PATH[:, 0], "y": PATH[:, 1]}), path)
    assert_allclose(read_track(Target(track=str(path))).positions, PATH[:, :2])


def test_units_come_from_names_and_options_override_them(read):
    rows = ["t [s],x_mm,y_mm,z (ft)", *ROWS]
    assert_allclose(read(rows).positions, PATH * [0.001, 0.001, 0.3048])
    track = read(rows, length_unit="km", time_unit="min")
    assert_allclose(track.positions, PATH * 1000)
    assert track.duration == 60 * TIMES[-1]


def test_north_east_down_is_turned_to_z_up(read):
    assert_allclose(read(["t,north,east,down", *ROWS]).positions, PATH[:, [1, 0, 2]] * [1, 1, -1])


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("timestamp,lat,lon,alt,eph,epv,fix_type", "{us},{e7},{e7},{mm},1,1,{fix}"),
        (
            "timestamp,latitude_deg,longitude_deg,altitude_msl_m,eph,epv,fix_type",
            "{us},{deg},{deg},{m},1,1,{fix}",
        ),
    ],
)
def test_px4_before_and_after_its_renaming(read, header, row):
    rows = [
        row.format(us=i * 10**6, e7=10**7 + i * 1000, deg=1 + i / 1e4, mm=i * 500, m=i / 2, fix=fix)
        for i, fix in enumerate([0, 3, 3, 3])
    ]
    track = read([header, *rows])
    # Near the equator a degree is 111.30 km east and 110.58 km north.
    assert_allclose(track.positions[-1], [22.26, 22.116, 1], atol=0.002)
    assert (track.duration, track.skipped["no_fix"]) == (2, 1)


def test_hemispheres_in_their_own_columns_and_a_height_by_another_name(read):
    header = "t,lat,N/S,lon,E/W,altitude_above_sea (ft)"
    track = read([header, *(f"{i},1.000{i},S,1.000{i},W,{10 * i}" for i in range(3))])
    assert_allclose(track.positions[-1], [-22.26, -22.116, 6.096], atol=0.002)


def test_kitti_finds_its_times_and_turns_y_up(read, tmp_path):
    poses = [f"1 0 0 {x} 0 1 0 {-z} 0 0 1 {y}" for x, y, z in PATH]
    with pytest.raises(BadInput, match=r"--times FILE.*--rate 10"):
        read(poses, "07.txt")
    assert read(poses, "07.txt", rate=10).duration == pytest.approx(3.9)
    (tmp_path / "times.txt").write_text("\n".join(f"{t:e}" for t in TIMES))
    track = read(poses, "07.txt")
    assert_allclose(np.column_stack([track.times, track.positions]), np.column_stack([TIMES, PATH]))
    with pytest.raises(BadInput, match="40 times for the 39 poses"):
        read(poses[1:], "07.txt")


def test_the_plain_position_is_taken_and_the_others_are_named(read):
    rows = ["t,px,py,pz,vx,vy,est_x,est_y", *(f"{row},0,0,1,2" for row in ROWS)]
    track = read(rows)
    assert_allclose(track.positions, PATH)
    assert "Other position columns: est_x,est_y. --columns" in track.notes[0]
    assert read(rows, columns="EST_X, est_y").positions[0].tolist() == [1, 2]


AMBIGUOUS = {
    r"2 vehicles.*a \(40 points\), b \(40 points\).*--vehicle a": (
        ["t,x,y,z,robot", *(f"{row},a" for row in ROWS), *(f"{t},0,0,0,b" for t in TIMES)],
        {"vehicle": "a"},
    ),
    "share a time.*--vehicle-column": (
        ["t,x,y,z,who", *(f"{row},1" for row in ROWS), *(f"{t},0,0,0,2" for t in TIMES)],
        {"vehicle": 1, "vehicle_column": "who"},
    ),
    "gt_x,gt_y,gt_z or est_x,est_y.*--columns": (
        ["t,gt_x,gt_y,gt_z,est_x,est_y", *(f"{row},0,0" for row in ROWS)],
        {"columns": "gt_x,gt_y,gt_z"},
    ),
    r"ms \(4 Hz, 5 m/s\).*--time-unit": (
        timed("time,x,y,z", lambda t: int(t * 1000)),
        {"time_unit": "ms"},
    ),
    "%d/%m/%Y or %m/%d/%Y.*--time-format": (
        dated("%d/%m/%Y %H:%M:%S.%f", datetime(2024, 2, 1, 23, 59, 55)),
        {"time_format": "%d/%m/%Y %H:%M:%S.%f"},
    ),
    "row number, time, x, y": (
        [f"{i},{row.rsplit(',', 1)[0]}" for i, row in enumerate(ROWS)],
        {"time_column": "2", "columns": "3,4"},
    ),
}


@pytest.mark.parametrize("message", AMBIGUOUS)
def test_an_ambiguous_file_lists_the_choices_and_the_option_settles_it(read, message):
    rows, options = AMBIGUOUS[message]
    with pytest.raises(BadInput, match=message):
        read(rows)
    track = read(rows, **options)
    assert_allclose(track.times, TIMES, atol=1e-6)
    assert_allclose(track.positions[:, :2], PATH[:, :2])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("time,x,y\n", "no rows"),
        ("time,x,y\n0,1,2\n", "needs 2 points"),
        ("time,x,y\n0,1,nan\n1,2,nan\n2,3,4\n", "damaged"),
        ("time,a,b\n0,1,2\n1,2,3\n", "time, a, b.*--columns"),
        ("x,y\n0,1\n1,2\n", "no time column"),
        ("time,x (furlong),y\n0,1,2\n1,2,3\n", "furlong"),
        (["t,x,y", "0,999,0", *(f'{i},"1,00{i}.5",0' for i in range(1, 5))], "line 3: '1,001.5'"),
        ("time,x,y\n0,1,2\n".encode("utf-16"), "UTF-8"),
        (b"PAR1 and no more", "Parquet"),
    ],
)
def test_bad_files_are_refused_by_name(read, content, message):
    with pytest.raises(BadInput, match=rf"track\.csv.*{message}"):
        read(content)


def test_mangled_files_give_a_track_or_a_message(read):
    chance = random.Random(1)
    texts = ["\n".join(rows) for rows in SPELLINGS.values() if isinstance(rows, list)]
    outcomes = set()
    for _ in range(300):
        text = list(chance.choice(texts)[: chance.choice([60, 200, 5000])])
        for _ in range(chance.choice([1, 3, 30])):
            text[chance.randrange(len(text))] = chance.choice([*',;" \n\t-:.#é\0', "", "e999"])
        try:
            track = read("".join(text))
        except BadInput:
            outcomes.add("message")
        else:
            outcomes.add("track")
            assert np.isfinite(track.positions).all()
            assert (np.diff(track.times) > 0).all()
    assert outcomes == {"message", "track"}


def test_a_general_table_keeps_text_and_refuses_a_ragged_row(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("Trial 3\n name ; power \nsteel;1,5\n;\ntin;2\n")
    assert read_table(path).to_pydict() == {"name": ["steel", "tin"], "power": [1.5, 2]}
    path.write_text("a,b,c\n1,2,3\n4,5\n6,7,8\n")
    with pytest.raises(BadInput, match="line 3"):
        read_table(path)


def test_the_command_says_what_it_took_and_takes_options(tmp_path):
    path = tmp_path / "flight.csv"
    path.write_text("\n".join([*timed("time,x,y,z", lambda t: int(t * 1000)), "junk"]))
    command = [sys.executable, "-m", "dome", "track", path]
    refused = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (refused.returncode, refused.stderr.count("\n")) == (2, 1)
    text = subprocess.check_output([*command, "--time-unit", "ms"], text=True)
    assert "time in ms" in text
    assert "1 damaged" in text
    summary = json.loads(subprocess.check_output([*command, "--time-unit", "ms", "--json"]))
    figures = [summary[name] for name in ("points", "duration", "rate", "median_speed")]
    assert figures == pytest.approx([40, 9.75, 4, 5])
