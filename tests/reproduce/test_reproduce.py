import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import dome
from dome_agents.fusion.onboard import OnboardOnly
from dome_orchestrator.reproduce import catalogue
from dome_orchestrator.reproduce.entry import Check, Setup
from dome_orchestrator.reproduce.tracking import agreement
from dome_orchestrator.studies.workers import Workers

DOME_PAPER = [*(f"dome-fig{number}" for number in ("3a", "3b", 5, 6, 7, 8, 9)), "dome-table1"]


class Mine(OnboardOnly):
    stackable = True


def make(name, tmp_path, **options):
    """The finding alone, as the page takes longer to draw than these runs do."""
    with Workers(1) as workers:
        return catalogue.ENTRIES[name].reproduce(Setup(tmp_path, workers, quick=True, **options))


def command(*words, folder):
    line = [sys.executable, "-m", "dome", "reproduce", *words]
    return subprocess.run(line, capture_output=True, text=True, cwd=folder, check=False)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("dome-fig3a", ["dome-fig3a"]),
        ("Figure 3A", ["dome-fig3a"]),
        ("fig3", ["dome-fig3a", "dome-fig3b"]),
        ("Fig. 4", ["dome-table1"]),
        ("table_1", ["dome-table1"]),
        ("DOME", DOME_PAPER),
    ],
)
def test_names_are_understood_as_people_type_them(typed, meant):
    assert catalogue.choose([typed]) == meant


def test_with_no_name_both_papers_are_made():
    names = catalogue.choose([])
    assert names[: len(DOME_PAPER)] == DOME_PAPER
    assert names[len(DOME_PAPER) :] == catalogue.choose(["collective"])


def test_the_command_leaves_the_numbers_and_the_figures(tmp_path):
    done = command("fig5", "--json", "--out", "here", folder=tmp_path)
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    assert result == json.loads((tmp_path / "here" / "results.json").read_text())
    entry = result["entries"]["dome-fig5"]
    assert [check["ours"] for check in entry["checks"]] == [100, 100]
    weights = np.array(entry["data"]["weights"])
    assert weights.sum(axis=1) == pytest.approx(np.ones(50))
    assert weights.min() == 0, "no link dropped"
    assert (tmp_path / "here" / "figures" / "dome-fig5-weights.svg").is_file()
    assert entry["title"].replace("'", "&#x27;") in Path(result["report"]).read_text()


def test_fig3a_puts_the_methods_and_a_users_own_on_the_same_seeds(tmp_path):
    finding = make("dome-fig3a", tmp_path, runs=3, settings={"steps": 150}, methods=[Mine])
    *_, (mine, my_losses) = finding.data["losses"].items()
    assert mine.endswith(":Mine")
    assert np.array_equal(my_losses, finding.data["losses"]["onboard"])
    alone = dome.run(
        "paper",
        set={"steps": 150, "seed": 2, "fusion.method": "sbkcf"},
        engine="batch",
        out=tmp_path,
        report=False,
    )
    assert finding.data["losses"]["sbkcf"][1] == pytest.approx(alone["loss"])
    ours, theirs = (np.median(finding.data["losses"][name]) for name in ("dome", "sbkcf"))
    assert finding.checks[0][1:] == pytest.approx((74, 100 - 100 * ours / theirs))


def test_every_ablation_of_the_paper_does_harm(tmp_path):
    finding = make("dome-fig6", tmp_path, runs=10)
    for _, paper, ours in finding.checks:
        assert paper / 2.5 < ours < paper * 1.5


@pytest.mark.parametrize("name", ["dome-fig7", "dome-fig8", "dome-fig9"])
def test_harsher_conditions_cost_more(name, tmp_path):
    finding = make(name, tmp_path, runs=8, settings={"steps": 200})
    mildest, *_, harshest = finding.data["losses"].values()
    assert np.median(harshest) > 1.3 * np.median(mildest)


def test_fig3b_gives_each_method_a_loss_for_each_size(tmp_path):
    data = make("dome-fig3b", tmp_path, runs=1, settings={"steps": 30}).data
    keys = {"steps": 30, "network.drop": 0.0, "swarm.robots": 3, "fusion.method": "dmd"}
    alone = dome.run("paper", set=keys, engine="batch", out=tmp_path, report=False)
    assert data["mean_losses"]["dmd"][data["robots"].index(3)] == pytest.approx(alone["loss"])


def test_table1_names_the_rates_that_give_its_losses(tmp_path):
    table = make("dome-table1", tmp_path, runs=1, settings={"steps": 80}).data["table"]
    period, *paper, social, local, least, _ = table[1]
    assert (period, paper) == (25, [10, 5.4, 32.56])
    keys = {"steps": 80, "fusion.social_rate": float(social), "fusion.local_rate": float(local)}
    alone = dome.run("paper", set=keys, engine="batch", out=tmp_path, report=False)
    assert least == pytest.approx(alone["one_step_loss"])


def test_a_disagreement_is_named():
    verdict = agreement([Check("near", 2.0, 2.1), Check("far", 11.1, 6.0)])
    assert "far (6 against 11.1)" in verdict
    assert "near" not in verdict


def test_an_interrupted_session_keeps_what_was_finished(tmp_path):
    def interrupt(name, entry):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        dome.reproduce("fig5", "fig6", out=tmp_path, on_entry=interrupt)
    assert list(json.loads((tmp_path / "results.json").read_text())["entries"]) == ["dome-fig5"]
    assert (tmp_path / "report.html").is_file()


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("fig99", {}, "choose from dome-fig3a"),
        ("fig7", {"runs": 0}, "runs must be"),
        ("fig7", {"set": ["seed=x"]}, "seed must be"),
        ("fig7", {"set": ["steps=5"], "runs": 1}, "more steps"),
        ("fig3a", {"methods": "kfc"}, "did you mean kcf"),
    ],
)
def test_a_mistake_is_named_and_leaves_nothing(name, options, message, tmp_path):
    with pytest.raises(dome.BadInput, match=message):
        dome.reproduce(name, out=tmp_path / "out", **options)
    assert not list(tmp_path.iterdir())
