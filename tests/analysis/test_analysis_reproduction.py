"""The second paper's entries, on a small real sweep."""

import pytest

import dome
from dome_orchestrator.report.page import Picture
from dome_orchestrator.reproduce import catalogue
from dome_orchestrator.reproduce.entry import Setup
from dome_orchestrator.reproduce.search import STRATEGIES


@pytest.fixture(scope="module")
def small_sweep(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reproduce")
    grid = {
        "search.method": list(STRATEGIES),
        "swarm.robots": [2, 5, 12],
        "search.targets": [4, 8, 16],
        "search.radius": [3.0, 6.0],
    }
    fixed = {"steps": 80, "search.robot_area": 1600.0}
    study = {"scenario": "search", "curve_every": 8, "set": fixed, "grid": grid}
    return Setup(folder, None, kept={"search-data": dome.sweep(study, out=folder, workers=1)})


def test_table_1_sets_the_papers_errors_beside_ours(small_sweep):
    finding = catalogue.ENTRIES["collective-table1"].reproduce(small_sweep)
    checks = {check.quantity: check for check in finding.checks}
    assert len(checks) == 30
    assert checks["lloyd, exponential: test MSE"].paper == 0.3770
    for name in STRATEGIES:
        single, joint = (checks[f"{name}, sigmoid: {k} MSE"].ours for k in ("single-fit", "test"))
        assert 0 < single < joint
    assert "data differ" in finding.verdict


def test_figures_2_to_9_are_all_drawn(small_sweep):
    findings = [
        catalogue.ENTRIES[f"collective-fig{number}"].reproduce(small_sweep) for number in (2, 3, 6)
    ]
    names = {b.name for f in findings for b in f.blocks if isinstance(b, Picture)}
    assert names == {f"collective-fig{n}" for n in (2, "3a", "3b", 4, 5, 6, "7a", "7b", 8, 9)}
