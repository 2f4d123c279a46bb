import json
import math
import subprocess
import sys
from collections import defaultdict

import pandas as pd
import pytest
from mcap.reader import make_reader

import dome
from dome_orchestrator.runs import writer


def topics_of(path):
    topics, schemas = defaultdict(list), {}
    with path.open("rb") as file:
        for schema, channel, message in make_reader(file, validate_crcs=True).iter_messages():
            content = json.loads(message.data, parse_constant=pytest.fail)
            assert content.keys() <= json.loads(schema.data)["properties"].keys()
            stamp = content["timestamp"]
            assert stamp["sec"] * 10**9 + stamp["nsec"] == message.log_time
            topics[channel.topic].append(content)
            schemas[channel.topic] = schema.name
    return topics, schemas


def test_csv_holds_the_telemetry_in_order_with_the_error(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "FLUSH_EVERY", 0)
    run = dome.run(set={"steps": 400, "fusion.method": "dome"}, out=tmp_path, report=False)
    table = pd.read_csv(dome.export(run), engine="pyarrow")
    stored = pd.read_parquet(run.folder / "telemetry").sort_values(["step", "robot"])
    for name in ("step", "robot", "x", "social_ahead_y"):
        assert table[name].tolist() == stored[name].tolist()
    assert table.time.iloc[-1] == 39.9
    assert table.heard.fillna("").tolist() == [" ".join(map(str, row)) for row in stored.heard]
    assert table.error.mean() == pytest.approx(run["mean_error"])


def test_mcap_is_read_back_with_foxgloves_schemas(faulty_run, tmp_path):
    command = [sys.executable, "-m", "dome", "export", faulty_run.folder, "--json"]
    done = subprocess.run([*command, "--out", tmp_path / "a.mcap"], capture_output=True, check=True)
    assert json.loads(done.stdout) == {"file": str(tmp_path / "a.mcap")}
    topics, schemas = topics_of(tmp_path / "a.mcap")
    assert schemas["/target"] == schemas["/robot_0/social"] == "foxglove.PoseInFrame"
    assert (len(topics["/target"]), len(topics["/robot_2/pose"])) == (120, 100)
    last = pd.read_parquet(faulty_run.folder / "telemetry").query("robot == 5").iloc[-1]
    pose = topics["/robot_5/pose"][-1]["pose"]
    assert pose["position"] == {"x": last.x, "y": last.y, "z": 0}
    turn = 2 * math.atan2(pose["orientation"]["z"], pose["orientation"]["w"])
    assert math.cos(turn - last.heading) == pytest.approx(1)
    assert topics["/faults"][0]["message"] == "crash (robot 2) starts"


def test_a_search_exports_its_targets_and_scores(search_run, tmp_path):
    topics, _ = topics_of(dome.export(search_run, format="mcap", out=tmp_path))
    assert len(topics["/targets"][0]["poses"]) == 50
    assert len(topics["/robot_9/estimates"]) == 20
    assert pd.read_csv(dome.export(search_run, out=tmp_path)).ei.min() == search_run["final_ei"]


def test_nothing_is_overwritten(faulty_run, tmp_path):
    (tmp_path / "telemetry.csv").write_text("mine")
    assert dome.export(faulty_run, out=tmp_path).name == "telemetry-2.csv"
    with pytest.raises(dome.BadInput, match="exists"):
        dome.export(faulty_run, out=tmp_path / "telemetry.csv")
    with pytest.raises(dome.BadInput, match="csv or mcap"):
        dome.export(faulty_run, format="xlsx")
    assert (tmp_path / "telemetry.csv").read_text() == "mine"
