"""Every vehicle of a file as a target."""

import numpy as np
import pandas as pd
import pytest

import dome
from dome_bus.errors import BadInput
from dome_orchestrator.missions import load_job
from support import run


def walkers():
    """One enters every 3.2 s, and crosses in 8 s. Every tenth of 25 frames a second is given."""
    rows = [
        (80 * person + 10 * n, person + 1, (0.5 * n - 5) * (-1) ** person, person % 4 + 0.02 * n)
        for person in range(12)
        for n in range(21)
    ]
    return pd.DataFrame(sorted(rows), columns=["frame", "person", "x", "y"])


def plain(folder):
    walkers().astype(float).to_csv(folder / "plain.txt", sep="\t", header=False, index=False)
    return folder / "plain.txt"


def test_it_follows_everyone_and_replays_without_the_file(tmp_path):
    finished = run(tmp_path / "run", "crowd", track=plain(tmp_path), network__drop=0.3)
    (tmp_path / "plain.txt").unlink()
    assert (finished.steps, finished.plan.scale) == (217, pytest.approx(1.25, abs=0.01))
    assert len(np.unique(finished.plan.crowd[:, 1])) == 12
    assert finished["idf1"] > 0.8
    assert finished["horizon_error"] < 0.3
    assert finished["breaches"] == 0
    assert dome.replay(finished, engine="batch")["same"]
    assert "identities" in dome.report(finished).read_text()


def timed(table):
    return table.assign(frame=table.frame / 25).rename(columns={"frame": "time"})


SAVED = {
    "a header": lambda table: table.to_csv(index=False),
    "by person": lambda table: table.sort_values(["person", "frame"]).to_csv(
        index=False, header=False
    ),
    "a spreadsheet": lambda table: table.rename(columns=str.upper).to_csv(sep=";", decimal=","),
    "the person first": lambda table: table.iloc[:, [1, 0, 2, 3]].to_csv(index=False, header=False),
    "seconds, no header": lambda table: timed(table).to_csv(index=False, header=False),
    "seconds": lambda table: timed(table).to_csv(index=False),
    "names": lambda table: timed(table).assign(person=table.person.map("p{}".format)).to_csv(),
    "Unix ms": lambda table: timed(table).assign(time=table.frame * 40 + 17 * 10**11).to_csv(),
}


@pytest.mark.parametrize("name", SAVED)
def test_however_it_was_saved(name, tmp_path):
    (tmp_path / "saved.csv").write_text(SAVED[name](walkers()))
    expected = load_job("crowd", plain(tmp_path)).plan.crowd
    assert load_job("crowd", tmp_path / "saved.csv").plan.crowd == pytest.approx(expected, abs=1e-6)


def test_vehicles_in_degrees_share_one_origin(tmp_path):
    table = timed(walkers())
    table = table.assign(lat=table.y / 110_574, lon=30 + table.x / 111_319).drop(columns=["x", "y"])
    table.to_csv(tmp_path / "gnss.csv", index=False)
    found, expected = (
        load_job("crowd", p).plan.crowd for p in (tmp_path / "gnss.csv", plain(tmp_path))
    )
    assert found[:, 2:] - found[0, 2:] == pytest.approx(expected[:, 2:] - expected[0, 2:], abs=0.01)


@pytest.mark.parametrize("times", [0.02, 40])
def test_mice_and_cars_are_followed_as_people_are(times, tmp_path):
    table = timed(walkers())
    table.assign(x=table.x * times, y=table.y * times).to_csv(tmp_path / "scaled.csv", index=False)
    assert run(tmp_path / "run", "crowd", track=tmp_path / "scaled.csv")["idf1"] > 0.8


def test_frames_of_an_unknown_rate_are_not_guessed(tmp_path):
    walkers().assign(frame=lambda table: table.frame // 10).to_csv(
        tmp_path / "each.csv", index=False
    )
    with pytest.raises(BadInput, match=r"frame numbers.*target.rate"):
        load_job("crowd", tmp_path / "each.csv")
    assert load_job("crowd", tmp_path / "each.csv", {"target.rate": 2.5}).scenario.steps == 217


def test_a_column_cannot_be_both_the_person_and_a_position(tmp_path):
    with pytest.raises(BadInput, match="cannot tell vehicles apart and be"):
        load_job("crowd", plain(tmp_path), {"target.vehicle_column": 3})


def test_one_person_can_be_picked_for_tracking(tmp_path):
    track = dome.track(plain(tmp_path), vehicle=3)
    assert (track.points, track.duration) == (21, pytest.approx(8))
