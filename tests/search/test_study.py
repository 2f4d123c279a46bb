import numpy as np

import dome
from dome_orchestrator.reproduce.search import trend_checks
from dome_orchestrator.studies.study import read_study


def test_the_shipped_study_is_the_papers_grid():
    study = read_study("search")
    assert study.runs == 25_000
    assert {name: len(values) for name, values in study.values.items()} == {
        "search.method": 5,
        "swarm.robots": 10,
        "search.targets": 10,
        "search.radius": 5,
    }


def test_only_a_fall_that_levels_off_counts_as_agreeing():
    steady = {"levels": [7, 1, 0.9], "goes on": [7, 4, 1], "flat": [5, 5, 5], "rises": [1, 4, 4]}
    verdict, _ = trend_checks({k: np.array(v) for k, v in steady.items()}, [10, 50, 100], 50)
    assert "1 of the 4" in verdict


def test_fig_1_and_the_data_set_come_from_the_same_trials(tmp_path):
    settings = {"steps": 8, "search.robot_area": 900, "search.targets": 30}
    names = ["collective-fig1", "collective-data"]
    result = dome.reproduce(*names, quick=True, set=settings, out=tmp_path)
    figure, data = (result["entries"][name]["data"] for name in names)
    (trial,) = [
        row
        for row in dome.open_sweep(data["sweep"]).results.to_pylist()
        if (row["search.method"], row["search.radius"]) == ("aco", 5.0)
        and row["swarm.robots"] == row["search.targets"] == 30
    ]
    assert figure["steady_ospa"]["aco"][figure["robots"].index(30)][0] == trial["steady_ospa"]
