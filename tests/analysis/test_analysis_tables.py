"""Users' own tables, through the Python API and the command."""

import json
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import dome
from analysis.planted import draw, noise

UNITS = {"power": "W", "speed": "mm/s", "force": "N"}
EXPONENTS = {"power": 1, "speed": -1, "force": -1}


def measurements(count=40):
    x = draw(UNITS, count)
    return x | {"gain": np.tanh(x["power"] / x["speed"] / x["force"]) + 1 + noise(count, 0.01)}


def write(folder, columns, units=UNITS, separator=","):
    rows = [columns, *(map(str, row) for row in zip(*columns.values(), strict=True))]
    (folder / "table.csv").write_text("\n".join(map(separator.join, rows)) + "\n")
    (folder / "units.toml").write_text("".join(f'{k} = "{unit}"\n' for k, unit in units.items()))
    return folder / "table.csv"


def analyze(table, response="gain", **options):
    folder = table.parent
    return dome.analyze(
        table, units=folder / "units.toml", response=response, out=folder / "model", **options
    )


def test_the_command_prints_one_object_and_names_the_columns_it_left_out(tmp_path):
    write(tmp_path, measurements() | {"batch": ["a"] * 40})
    arguments = ["analyze", "table.csv", "--units", "units.toml", "--response", "gain", "--json"]
    done = subprocess.run(
        [sys.executable, "-m", "dome", *arguments], cwd=tmp_path, capture_output=True, check=True
    )
    found = json.loads(done.stdout)
    assert found["groups"][0]["exponents"] == pytest.approx(EXPONENTS)
    assert found["test_r2"] > 0.99
    assert found["unidentifiable"] == []
    assert b"batch" in done.stderr
    assert found["model"] == str(tmp_path / "models" / "table" / "model.json")


def test_parquet_and_a_spreadsheets_csv_agree_and_no_model_is_overwritten(tmp_path):
    columns = measurements()
    table = write(tmp_path, {name.upper(): v for name, v in columns.items()}, separator=";")
    table.write_text("Bench trials\n\n" + table.read_text().replace(".", ","))
    pq.write_table(pa.table(columns), tmp_path / "table.parquet")
    first, second = analyze(table), analyze(tmp_path / "table.parquet")
    assert first["test_mse"] == pytest.approx(second["test_mse"])
    assert first["model"] != second["model"]


def test_a_time_column_makes_curves_even_when_each_has_its_own_times(tmp_path):
    x = {name: np.repeat(column, 12) for name, column in draw(UNITS, 30, 0.5).items()}
    time = np.random.default_rng(2).uniform(0, 9, 360)
    left = 5 * np.exp(-0.3 * time * x["power"] / x["speed"] / x["force"]) + 1
    found = analyze(write(tmp_path, x | {"t": time, "gain": left}, UNITS | {"t": "s"}))
    assert found["curve"] == "exponential"
    answer = dome.predict(found["model"], {"power": 1, "speed": 1, "force": 1}, at=2)
    assert answer["predictions"]["gain"]["value"] == pytest.approx([5 * np.exp(-0.6) + 1], rel=0.01)


def test_a_constant_column_carries_its_unit_and_is_no_finding(tmp_path):
    columns = measurements()
    columns["speed"], columns["force"] = columns["speed"] * columns["force"], np.ones(40)
    found = analyze(write(tmp_path, columns))
    assert any("force is constant" in note for note in found["input_notes"])
    assert found["groups"][0]["exponents"] == pytest.approx(EXPONENTS | {"force": None})
    assert (found["groups"][0]["formula"], found["constants"]) == ("power · speed^-1", ["force"])
    changed = dome.predict(found["model"], {"power": 1, "speed": 1, "force": 1.2})
    assert changed["outside"] == ["force = 1.2 is outside the data's 1 to 1"]


def test_where_picks_rows(tmp_path):
    columns = measurements(60) | {"rig": ["old"] * 20 + ["new"] * 40}
    columns["power"][:20] = 0
    found = analyze(write(tmp_path, columns), where=["rig=new"])
    assert sum(found["configurations"].values()) == 40


def with_cell(name, value):
    columns = measurements()
    columns[name] = [*columns[name][:6], value, *columns[name][7:]]
    return columns


@pytest.mark.parametrize(
    ("columns", "units", "message"),
    [
        (measurements(), UNITS | {"force": ""}, "unit of force is missing"),
        (measurements(), UNITS | {"force": "newtonz"}, "force: 'newtonz' is not a known unit"),
        (measurements(), UNITS | {"forse": "N"}, "no column forse. Did you mean force"),
        (measurements(), {"power": "W", "speed": "m/s"}, "no dimensionless group.*no unit.*force"),
        (measurements(), {}, "no variable has a unit"),
        (measurements(8), UNITS, "too few rows: gain has 8"),
        (measurements() | {"gain": [2] * 40}, UNITS, "gain is constant"),
        (
            measurements() | {name: [1] * 40 for name in UNITS},
            UNITS,
            "power, speed, force.*constant",
        ),
        (with_cell("speed", 0), UNITS, "row 7: speed is 0.*must be positive"),
        (with_cell("speed", -2), UNITS, "row 7: speed is -2.*must be positive"),
        (with_cell("gain", ""), UNITS, "row 7: gain is empty"),
        (with_cell("power", "high"), UNITS, "row 7: power is 'high'"),
        (with_cell("gain", "inf"), UNITS, "row 7: gain is inf"),
    ],
)
def test_bad_input_names_its_cause(tmp_path, columns, units, message):
    with pytest.raises(dome.BadInput, match=message):
        analyze(write(tmp_path, columns, units))
    assert not (tmp_path / "model").exists()


def test_a_group_that_never_varies_is_named(tmp_path):
    columns = measurements()
    columns["power"] = 3 * columns["speed"] * columns["force"]
    with pytest.raises(dome.BadInput, match="every dimensionless group is constant"):
        analyze(write(tmp_path, columns))
