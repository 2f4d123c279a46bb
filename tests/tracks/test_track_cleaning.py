import numpy as np
import pytest
from numpy.testing import assert_allclose

from dome_bus.errors import BadInput


def rows(times, x, header="t,x,y"):
    return [header, *(f"{t},{value},0" for t, value in zip(times, x, strict=True))]


def test_what_is_skipped_is_counted(read):
    lines = rows(range(30), range(30))
    lines[5], lines[9], lines[12], lines[20] = "4,nan,0", "8,8", '11,"11,0', "19,9000,0"
    track = read([*lines, lines[2]])
    assert track.skipped == {"damaged": 3, "no_fix": 0, "duplicates": 1, "wild": 1}
    assert track.times.tolist() == track.positions[:, 0].tolist()


@pytest.mark.parametrize("wild", [[0], [50], [50, 51, 52], [20, 22], [99], [0, 1, 70]])
def test_wild_fixes_go_wherever_they_are(read, wild):
    x = np.arange(100.0)
    x[wild] += 5000
    assert read(rows(range(100), x)).positions[:, 0].tolist() == sorted({*range(100)} - {*wild})
    assert read(rows(range(100), x), keep_wild=True).points == 100


@pytest.mark.parametrize(
    "x",
    [
        np.r_[np.arange(95) * 0.001, 5, 10, 15, 20, 25],
        np.r_[np.arange(80) * 0.001, 5, 10, 15, 10, 5, np.arange(15) * 0.001],
        np.r_[np.zeros(80), np.arange(20) * 30],
        np.r_[np.arange(50), np.arange(50) + 900],
        np.repeat(np.arange(8) * 20, 14)[10:110],
        np.random.default_rng(0).normal(0, 3, 100),
    ],
    ids=["leaves at the end", "dashes out and back", "sets off", "reset", "held fixes", "noise"],
)
def test_real_motion_is_not_wild(read, x):
    assert read(rows(range(100), x)).skipped["wild"] == 0


def test_a_wild_first_fix_does_not_set_the_origin(read):
    lines = ["t,lat,lon", "0,0,0", "1,-6,10", *(f"{i},50,{10 + i / 1e4}" for i in range(2, 30))]
    track = read(lines)
    assert (track.skipped["no_fix"], track.skipped["wild"]) == (1, 1)
    # At 50 degrees north a degree of longitude is 71.696 km.
    assert_allclose(track.positions[-1], [27 * 7.1696, 0], atol=0.01)


def test_rows_from_other_sensors_have_no_fix(read):
    track = read(["t_s,x,y,volts", *(f"{i},{'1,2' if i % 4 == 0 else ','},12" for i in range(20))])
    assert (track.points, track.skipped["no_fix"]) == (5, 15)


def test_crossing_the_date_line_is_a_short_step(read):
    track = read(["t (s),lat,lon", "0,0,179.9999", "1,0,-179.9999"])
    assert track.median_speed == pytest.approx(22.26, abs=0.01)


def test_resampling_interpolates_but_not_across_a_gap(read):
    times = np.r_[0:5, 20:25] * 0.2
    path = read(rows(times, 2 * times)).resample(0.1)
    expected = np.arange(49) * 0.2
    expected[9:40] = np.nan
    assert_allclose(path[:, 0], expected)
    assert not np.isnan(read(rows(times, 2 * times), max_gap=4).resample(0.1)).any()


def test_too_many_steps_are_refused(read):
    with pytest.raises(BadInput, match="10,000,000 steps"):
        read(rows([0, 1e9], [0, 1], "t_s,x,y")).resample(0.1)


def test_a_parked_vehicle_still_has_a_moving_speed(read):
    track = read(rows(range(100), np.r_[np.zeros(80), np.arange(20) * 3]))
    assert (track.median_speed, track.moving_speed) == (0, 3)
