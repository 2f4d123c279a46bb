import json
import shutil
import signal
import time
from collections import Counter
from pathlib import Path

import numpy as np
import psutil
import pytest

import dome
from dome_orchestrator.studies.sweep_page import write_report

GRID = {
    "scenario": "paper",
    "seeds": [3, 1],
    "curve_every": 4,
    "set": {"steps": 30},
    "grid": {"fusion.method": ["dome", "acf"], "network.drop": [0, 0.5]},
}
GATED = """
seeds = 2
[set]
steps = 30
timeouts.step = 600.0
predictors.model = "mine:Hold"
predictors.options = {{ log = "{folder}/log", gate = "{folder}/gate", waits_from = 5 }}
[grid]
horizon = {{ from = 1, to = 12 }}
"""


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def logged(folder):
    """The seed, the horizon and the process of each run that was begun."""
    lines = (folder / "log").read_text().splitlines() if (folder / "log").exists() else []
    return [tuple(map(int, line.split())) for line in lines]


def gated_study(folder):
    """Runs from horizon 5 on wait until the gate is removed."""
    (folder / "gate").touch()
    (folder / "study.toml").write_text(GATED.format(folder=folder))


def assert_equal_tables(sweep, other):
    assert sweep.results.equals(other.results)
    for name in other.curves.column_names:
        np.testing.assert_array_equal(sweep.curves[name], other.curves[name])


def test_each_row_and_curve_is_that_of_a_single_run(tmp_path):
    sweep = dome.sweep(GRID, out=tmp_path / "sweep")
    rows, curves = sweep.results.to_pylist(), sweep.curves.to_pandas()
    assert [row["run"] for row in rows] == list(range(8))
    for row in rows:
        keys = {key: row[key] for key in ("seed", *sweep.varied)} | {"steps": 30}
        run = dome.run("paper", set=keys, engine="batch", out=tmp_path, report=False)
        assert row["loss"] == pytest.approx(run["loss"], rel=1e-12)
        curve = curves[curves.run == row["run"]]
        np.testing.assert_allclose(curve.error, run.outcome.curves["error"][::4], rtol=1e-12)
        np.testing.assert_allclose(curve.time, np.arange(0, 3, 0.4))


def test_the_process_engine_gives_the_same_figures(tmp_path):
    study = GRID | {"seeds": 1, "grid": {"swarm.robots": [2]}}
    batch = dome.sweep(study, out=tmp_path / "a").results
    processes = dome.sweep(study | {"engine": "processes"}, out=tmp_path / "b").results
    assert processes["loss"].to_pylist() == pytest.approx(batch["loss"].to_pylist(), rel=1e-9)


def test_cases_expectations_and_impossible_combinations(tmp_path):
    crash = [{"kind": "crash", "robots": [3]}]
    cases = [{"name": "calm", "horizon": 2}, {"name": "crash", "faults": crash}]
    fixed = {"steps": 30, "expect.min_availability": 0.9}
    study = {"set": fixed, "cases": cases, "grid": {"swarm.robots": [2, 4]}}
    sweep = dome.sweep(study, out=tmp_path)
    found = sweep.results.to_pydict()
    assert found["case"] == ["calm", "calm", "crash", "crash"]
    assert found["horizon"] == [2, 2, None, 10]
    assert found["passed"] == [True, True, None, False]
    assert "names robot 3" in found["failure"][2]
    assert (sweep["failed"], sweep["missed"]) == (1, 1)
    assert "names robot 3" in write_report(tmp_path).read_text()


def test_runs_that_fail_or_crash_cost_the_others_nothing(project):
    (project / "gate").touch()
    options = {"fails": 2, "crashes": 4, "gate": str(project / "gate"), "log": "log"}
    keys = {"steps": 20, "predictors.model": "mine:Hold", "predictors.options": options}
    study = {"seeds": 4, "set": keys}
    first = dome.sweep(study, workers=1).results.to_pydict()
    assert first["status"] == ["finished", "failed", "finished", "failed"]
    assert "ZeroDivisionError: on purpose" in first["failure"][1]
    assert "died" in first["failure"][3]

    (project / "gate").unlink()
    (project / "log").unlink()
    assert dome.sweep(study)["failed"] == 2
    assert not logged(project)
    again = dome.sweep(study, retry=True, workers=1).results.to_pydict()
    assert again["status"] == ["finished", "finished", "finished", "failed"]
    assert {seed for seed, *_ in logged(project)} == {2, 4}


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_it_resumes_without_redoing_or_doubling(project, start, ending):
    gated_study(project)
    sweeping = start("dome", "sweep", "study.toml", "--out", "out", "--workers", "1")
    # A task is handed over only after an earlier one is in the journal.
    wait_for(lambda: any(horizon == 5 for _, horizon, _ in logged(project)))
    family = [psutil.Process(sweeping.pid), *psutil.Process(sweeping.pid).children(True)]
    assert not [port for process in family for port in process.net_connections("inet")]
    with pytest.raises(dome.BadInput, match="another sweep is running"):
        dome.sweep("study.toml", out="out")
    sweeping.send_signal(ending)
    sweeping.communicate()  # The pipes close only when the workers have gone too.
    if ending == signal.SIGINT:
        assert len(dome.open_sweep("out").results) >= 6

    (project / "gate").unlink()
    resumed = start("dome", "sweep", "study.toml", "--out", "out", "--json")
    summary, notes = resumed.communicate()
    assert json.loads(summary)["done"] == 24
    assert "resuming with" in notes and "left" in notes
    begun = Counter((seed, horizon) for seed, horizon, _ in logged(project))
    assert {begun[seed, horizon] for seed in (1, 2) for horizon in (1, 2, 3, 7, 12)} == {1}
    assert dome.open_sweep("out").results["run"].to_pylist() == list(range(24))


def test_it_refuses_another_study_and_overwrites_nothing(project):
    study = {"set": {"steps": 20, "predictors.model": "mine:Hold"}}
    (project / "results.parquet").write_text("mine")
    sweep = dome.sweep(study, out=project, workers=1)
    assert (project / "results.parquet").read_text() == "mine"
    before = {path: path.read_bytes() for path in sweep.folder.iterdir()}
    assert sorted(path.name for path in before) == [
        "curves.parquet",
        "results.parquet",
        "sweep.json",
    ]
    assert dome.sweep(study, out=project).folder == sweep.folder
    with pytest.raises(dome.BadInput, match=r"different study \(what differs: seeds\)"):
        dome.sweep(study | {"seeds": 2}, out=project)
    with (project / "mine.py").open("a") as file:
        file.write("Hold.fails = False\n")
    with pytest.raises(dome.BadInput, match="plug-in code"):
        dome.sweep(study, out=project)
    assert before == {path: path.read_bytes() for path in sweep.folder.iterdir()}


def test_a_cluster_that_loses_a_worker_gives_equal_results(project, start, tmp_path_factory):
    gated_study(project)
    # The workers have no copy of the user's module.
    apart = {"cwd": shutil.copytree(Path(__file__).parent, tmp_path_factory.mktemp("dask") / "a")}
    address = start("dask_node", stderr=None, **apart).stdout.readline().strip()
    nodes = [start("dask_node", address, stderr=None, **apart) for _ in range(2)]
    assert all(node.stdout.readline().startswith("tcp://127.0.0.1") for node in nodes)
    sweeping = start("dome", "sweep", "study.toml", "--out", "far", "--scheduler", address)

    def waiting():
        return [pid for _, horizon, pid in logged(project) if horizon >= 5]

    wait_for(waiting)
    next(node for node in nodes if node.pid == waiting()[0]).kill()
    (project / "gate").unlink()
    assert sweeping.wait() == 0, sweeping.communicate()
    assert {pid for *_, pid in logged(project)} == {node.pid for node in nodes}
    assert_equal_tables(dome.open_sweep("far"), dome.sweep("study.toml", out="near"))


def test_a_sweep_saved_in_format_1_opens(tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "saved")
    sweep = dome.open_sweep(folder)
    assert sweep.varied == ["network.drop", "fusion.method"]
    assert sweep.results["fusion.method"].to_pylist()[:4] == ["dome", "dome", "acf", "acf"]
    assert sweep.curves.shape == (64, 6)
    assert sweep.job({"network.drop": 0.2}).scenario.steps == 30
    assert "8 of 8 runs finished" in write_report(folder).read_text()
    (folder / "sweep.json").write_text('{"format": 2}')
    with pytest.raises(dome.BadInput, match="format 2"):
        dome.open_sweep(folder)
