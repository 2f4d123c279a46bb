"""Tables and MRCLAM folders: the same session gives the same steps however it was saved."""

import numpy as np
import pandas as pd
import pytest

import dome
from dome_orchestrator.missions import load_job
from recordings.made import LANDMARKS, ROBOTS, START, pose, session, target, write_tables
from support import command


def plan_of(folder, **keys):
    settings = {f"recording.{name}": value for name, value in keys.items()}
    return load_job(None, None, {"recording.path": str(folder)} | settings).plan


def assert_alike(one, other):
    for ours, theirs in zip(
        (one.track, *one.playback), (other.track, *other.playback), strict=True
    ):
        np.testing.assert_allclose(ours, theirs, atol=2e-5)


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return plan_of(write_tables(tmp_path_factory.mktemp("made") / "clean", session()))


def test_the_steps_hold_what_the_session_did(clean):
    times = np.arange(201) / 10
    np.testing.assert_allclose(clean.track, target(times), atol=1e-5)
    for number, robot in enumerate(ROBOTS):
        ours, theirs = clean.playback.poses[:, number], pose(robot, times)
        np.testing.assert_allclose(ours[:, :2], theirs[:, :2], atol=1e-5)
        np.testing.assert_allclose(np.cos(ours[:, 2] - theirs[:, 2]), 1.0)
    step, made_at = clean.playback.sightings[:, 1:3].T
    assert ((step - 1 < made_at) & (made_at <= step)).all()
    stamps = session()["sightings"].query("subject == 4").time - START
    np.testing.assert_allclose(np.sort(made_at) / 10, np.sort(stamps), atol=1e-6)


def test_speed_and_noise_follow_the_sightings(clean):
    speeds = np.linalg.norm(np.diff(target(np.arange(21.0)), axis=0), axis=1)
    assert clean.scale == pytest.approx(np.median(speeds), rel=0.15)
    for robot in range(3):
        sensor = clean.briefing(robot).sensor
        assert sensor.noise + 5 * sensor.noise_growth == pytest.approx(0.025, abs=0.015)
        assert sensor.angle_noise == pytest.approx(0.005, abs=0.003)


def changed(tables, **changes):
    return tables | {name: change(tables[name]) for name, change in changes.items()}


def in_other_units(table):
    units = {"x": ("X [mm]", 1e3), "y": ("Y [mm]", 1e3), "range": ("Distance (cm)", 100)}
    units |= {"heading": ("yaw_deg", 180 / np.pi), "bearing": ("Azimuth (°)", 180 / np.pi)}
    units |= {"time": ("timestamp", 1e3)}
    table = table.assign(**{c: table[c] * units[c][1] for c in table if c in units})
    return table.rename(columns={column: name for column, (name, _) in units.items()})


def dated(spelling):
    return lambda table: table.assign(
        time=pd.to_datetime(table.time.mul(1000).round(), unit="ms").dt.strftime(spelling)
    )


def from_the_body(table):
    ways = {"forward": np.cos(table.bearing), "left": np.sin(table.bearing)}
    table = table.assign(**{name: way * table.range for name, way in ways.items()})
    return table.drop(columns=["range", "bearing"])


SAVED_AS = {
    "units": dict.fromkeys(("poses", "sightings", "truth", "landmarks"), in_other_units),
    "dates": {"poses": dated("%Y-%m-%dT%H:%M:%S.%fZ"), "truth": dated("%d.%m.%Y %H:%M:%S.%f")},
    "shuffled": dict.fromkeys(("poses", "sightings"), lambda t: t.sample(frac=1, random_state=1)),
    "repeated": dict.fromkeys(("poses", "sightings"), lambda t: pd.concat([t, t[:30]])),
    "float ids": {"sightings": lambda table: table.astype({"robot": float, "subject": float})},
    "quaternions": {
        "poses": lambda t: t.assign(
            qx=0, qy=0, qz=np.sin(t.heading / 2), qw=np.cos(t.heading / 2)
        ).drop(columns="heading")
    },
    "body frame": {"sightings": from_the_body},
    "flat z": dict.fromkeys(("poses", "truth"), lambda table: table.assign(z=0.2)),
    "own place too": {"sightings": lambda table: table.assign(x=7.0, y=7.0)},
    "empty scans": {"sightings": lambda t: pd.concat([t, t[:5].assign(range=None, bearing=None)])},
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_other_forms_of_the_tables(form, clean, tmp_path):
    tables = changed(session(), **SAVED_AS[form])
    assert_alike(plan_of(write_tables(tmp_path / "saved", tables)), clean)


def test_a_spreadsheet_and_parquet(clean, tmp_path):
    tables = session()
    folder = write_tables(tmp_path / "saved", tables, sep=";", decimal=",")
    text = (folder / "sightings.csv").read_text().replace("\n", "\r\n")
    (folder / "sightings.csv").unlink()
    (folder / "Sightings.CSV").write_text(f"\ufeffTuesday's trial\r\n\r\n{text.upper()};;;;\r\n")
    (folder / "poses.csv").unlink()
    tables["poses"].to_parquet(folder / "poses.parquet")
    assert_alike(plan_of(folder), clean)


def test_an_mrclam_folder(clean, tmp_path):
    tables, barcodes = session(), {n: 100 - 3 * n for n in (1, 2, 3, 4, *LANDMARKS)}

    def save(name, rows):
        np.savetxt(tmp_path / f"{name}.dat", rows, "%.6f", " \t ", header="A title\nTime  Subject")

    save("Barcodes", list(barcodes.items()))
    save("Landmark_Groundtruth", tables["landmarks"].assign(x_spread=0.0, y_spread=0.0))
    save("Robot4_Groundtruth", tables["truth"].assign(heading=0.0))
    save("Robot4_Measurement", [[START + 1, 55, 1.0, 0.0]])
    for robot in ROBOTS:
        own = {
            n: tables[n][tables[n].robot == robot].drop(columns="robot") for n in list(tables)[:2]
        }
        save(f"Robot{robot}_Groundtruth", own["poses"])
        save(f"Robot{robot}_Measurement", own["sightings"].replace({"subject": barcodes}))
    assert_alike(plan_of(tmp_path, target=4), clean)
    assert dome.recording(tmp_path)["skipped"] == {"sightings of unknown barcodes": 1}


def scaled(column, factor):
    return lambda table: table.assign(**{column: table[column] * factor})


def later(robot):
    return lambda table: table.assign(time=table.time + 3600 * (table.robot == robot))


def from_zero_in_ms(table):
    return table.assign(time=(table.time - START) * 1000)


MISTAKES = {
    "sightings by unknown robots: 9. Those with poses are 1, 2, 3": {
        "sightings": lambda table: table.replace({"robot": {2: 9}})
    },
    "clocks do not overlap: robot 2's poses .* its sightings": {"sightings": later(2)},
    "clocks do not overlap: robot 1 .* robot 3": {"sightings": later(3), "poses": later(3)},
    "clocks do not overlap: the true path": {"truth": lambda t: t.assign(time=t.time - 3600)},
    "'bearing' reaches .* name it bearing_deg": {"sightings": scaled("bearing", 180 / np.pi)},
    "'heading' reaches .* name it heading_deg": {"poses": scaled("heading", 180 / np.pi)},
    "bearings are in radians, not degrees": {
        "sightings": lambda table: table.rename(columns={"bearing": "bearing_deg"})
    },
    "bearings go clockwise": {"sightings": scaled("bearing", -1)},
    "headings are a compass's": {"poses": lambda t: t.assign(heading=np.pi / 2 - t.heading)},
    "ranges are 100 times": {"sightings": scaled("range", 100)},
    "unit of time is unclear": dict.fromkeys(("poses", "sightings", "truth"), from_zero_in_ms),
    "poses have no heading": {"poses": lambda table: table.drop(columns="heading")},
    "has no robot": {"sightings": lambda table: table.drop(columns="robot")},
    "tables poses and sightings": {"poses": lambda table: None},
    r"recording.target=NAME. The robots see 4, 11, 12, 13, 14": {"landmarks": lambda table: None},
    "over the limit": {"poses": lambda table: pd.concat([table, table[:1].assign(time=0.0)])},
}


@pytest.mark.parametrize("cause", MISTAKES)
def test_a_mistake_is_named(cause, tmp_path):
    folder = write_tables(tmp_path / "wrong", changed(session(), **MISTAKES[cause]))
    with pytest.raises(dome.BadInput, match=cause):
        plan_of(folder)


@pytest.mark.parametrize(("name", "cause"), [(7, "is never seen"), (12, "is a landmark")])
def test_a_wrong_target_is_named(name, cause, tmp_path):
    with pytest.raises(dome.BadInput, match=f"{cause}. The robots see 4"):
        plan_of(write_tables(tmp_path / "made", session()), target=name)


def test_swapped_names_and_unused_columns_are_noted(tmp_path):
    tables = session()
    seen = tables["sightings"].assign(score=0.9)
    seen.loc[seen.robot == 2, "subject"] = seen.subject.replace({4: 13, 13: 4})
    notes = dome.recording(write_tables(tmp_path / "made", tables | {"sightings": seen}))["notes"]
    assert "not used: score" in notes[0]
    assert "4 by 2" in notes[1]
    assert "by 1" not in notes[1]


def test_the_command_shows_rates_spells_and_errors(tmp_path):
    folder = write_tables(tmp_path / "made", session(scale=1.1, blind=(5, 12)))
    found = dome.recording(folder)
    for robot, figures in found["robots"].items():
        assert figures["scan_rate"] == pytest.approx(2 + int(robot), rel=0.01)
        assert figures["pose_rate"] == pytest.approx(20)
        assert 0.4 < figures["range_error"] < 0.8
        assert figures["bearing_error"] == pytest.approx(0.6745 * 0.004, rel=0.25)
    assert found["subjects"]["4"]["longest_unseen"] == pytest.approx(7, abs=0.4)
    shown = command("recording", folder)
    assert shown.returncode == 0
    assert "unseen for up to 7" in shown.stdout
    assert "#" + "." * 19 in shown.stdout
