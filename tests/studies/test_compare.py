import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from scipy import stats

import dome
from dome_orchestrator.missions import load_job
from dome_orchestrator.studies import workers
from dome_orchestrator.studies.compare_tables import gaps, tables
from dome_orchestrator.studies.runner import run_jobs
from dome_orchestrator.studies.statistics import paired_difference, verdict

SHORT = {"steps": 60}


def test_figures_are_those_of_single_runs_on_the_same_seeds(tmp_path):
    found = dome.compare("paper", set=SHORT | {"seed": 5}, methods="dome, acf", runs=4)
    alone = {
        method: [
            dome.run("paper", set=keys, engine="batch", out=tmp_path, report=False)["loss"]
            for keys in (SHORT | {"seed": seed, "fusion.method": method} for seed in range(5, 9))
        ]
        for method in ("dome", "acf")
    }
    acf, difference = found["methods"]["acf"], found["differences"]["acf"]["loss"]
    assert acf["median_loss"] == pytest.approx(np.median(alone["acf"]))
    assert acf["loss_quartiles"] == pytest.approx(stats.quantile(alone["acf"], [0.25, 0.75]))
    interval = stats.ttest_rel(alone["acf"], alone["dome"]).confidence_interval()
    assert (difference["low"], difference["high"]) == pytest.approx(tuple(interval))
    assert verdict(difference) == "worse"


def test_an_interval_needs_two_pairs():
    one = paired_difference(np.array([1.0, np.nan]), np.array([3.0, 1.0]))
    assert (one["mean"], one["low"], one["pairs"], verdict(one)) == (-2.0, None, 1, "unclear")
    assert verdict(paired_difference(np.ones(3), np.ones(3))) == "the same"


def test_options_go_only_to_the_methods_that_accept_them(project):
    def losses(shift):
        keys = SHORT | {"fusion.options.shift": shift}
        return dome.compare(set=keys, methods=["dome", "mine:Tuned"], runs=2).values("loss")

    assert losses(0.0)["mine:Tuned"] == pytest.approx(losses(0.5)["dome"])
    assert (losses(0.5)["mine:Tuned"] > losses(0.0)["mine:Tuned"]).all()
    with pytest.raises(dome.BadInput, match="shfit: none of the methods accepts"):
        dome.compare(set={"fusion.options.shfit": 1}, methods="dome,mine:Tuned")


def test_any_key_and_labelled_sets_of_keys_can_be_compared():
    methods = {"full": "dome", "deaf": {"fusion": {"social": "none"}}}
    found = dome.compare("paper", set=SHORT, methods=methods, vary="network.drop=0,1", runs=2)
    losses = {name: values.tolist() for name, values in found.values("loss").items()}
    assert losses["full, network.drop=1"] == losses["deaf, network.drop=0"]
    assert losses["full, network.drop=0"] < losses["full, network.drop=1"]


def verdicts(comparison):
    """By table and row, for the rows that have one."""
    return {
        caption: {row[0]: row[-1] for row in rows if row[-1]}
        for caption, _, rows in tables(comparison, str)
    }


@pytest.mark.parametrize(
    ("key", "values"),
    [("target.speed", [10, 1]), ("steps", [120, 60]), ("horizon", [20, 2]), ("dt", [0.2, 0.1])],
)
def test_methods_are_compared_within_each_setting(key, values):
    asked = {"scenario": "paper", "methods": "dome,acf", "runs": 6}
    found = dome.compare(**asked, set=SHORT, vary={key: values})
    assert list(found["differences"]) == [f"acf, {key}={value}" for value in values]
    for value in values:
        alone = dome.compare(**asked, set=SHORT | {key: value})
        name, reference = f"acf, {key}={value}", f"dome, {key}={value}"
        for figure, label in (("loss", "Loss"), ("mean_error", "Mean error (m)")):
            expected = alone["differences"]["acf"][figure] | {"reference": reference}
            assert found["differences"][name][figure] == expected
            assert verdicts(found)[f"{label} with {key}={value}"] == {name: verdict(expected)}


@pytest.mark.parametrize(
    ("vary", "unlike", "error"),
    [
        ("target.speed=10,1", "fusion.loss_scale", "lower"),
        ("horizon=20,2", "horizon", "lower"),
        ("steps=60,30", "steps", None),
        ("fusion.loss_scale=5,500", "fusion.loss_scale", None),
    ],
)
def test_losses_on_different_scales_get_no_verdict(vary, unlike, error):
    found = dome.compare("paper", set=SHORT, vary=vary, runs=6)
    ((name, differences),) = found["differences"].items()
    assert (differences["loss"]["mean"], differences["loss"]["unlike"]) == (None, [unlike])
    assert verdicts(found)["Loss"] == {name: "not comparable"}
    assert differences["mean_error"]["pairs"] == 6
    assert error in (None, verdicts(found)["Mean error (m)"][name])


@pytest.mark.parametrize(
    ("scenario", "vary", "word"),
    [
        ("search", "search.targets=50,8", "lower"),
        ("search", "search.target_speed=0,1", "lower"),
        ("search", "search.robot_area=900,400", "lower"),
        ("search", "search.target_area=900,400", "lower"),
        ("search", "search.start_width=20,5", "lower"),
        ("search", "search.start_depth=10,5", "lower"),
        ("search", "search.radius=5,8", "better"),
        ("search", "swarm.robots=2,3", "better"),
        ("paper", "steps=60,30", "lower"),
        ("paper", "network.drop=0.5,0", "better"),
    ],
)
def test_an_easier_task_is_lower_and_not_better(scenario, vary, word):
    found = dome.compare(scenario, set={"steps": 20}, vary=vary, runs=2)
    ((name, differences),) = found["differences"].items()
    figure = found.measures.ranked[1]
    differences[figure] |= {"low": -2.0, "high": -1.0, "lower": 2}
    assert verdicts(found)[found.measures.figures[figure]] == {name: word}


def test_losses_over_different_scored_steps_get_no_verdict(tmp_path):
    track = tmp_path / "gap.csv"
    rows = [f"{step / 10},{step / 5},0" for step in range(100) if not 40 <= step < 60]
    track.write_text("\n".join(["t,x,y", *rows]))
    keys = {"target.track": str(track), "fusion.loss_scale": 5.0}
    found = dome.compare(set=keys, methods="dome", vary="target.max_gap=0.5,10", runs=2)
    assert verdicts(found)["Loss"] == {"dome, target.max_gap=10": "not comparable"}
    (note,) = (note for note in found["notes"] if "were scored" in note)
    assert note.endswith("were scored for dome, target.max_gap=0.5")
    alike = dome.compare(set=keys, methods="dome,acf", runs=2)
    assert alike["differences"]["acf"]["loss"]["pairs"] == 2
    assert note.partition(" for ")[0] in alike["notes"]


def test_ospas_with_different_cutoffs_get_no_verdict():
    found = dome.compare("search", set={"steps": 20}, vary="search.ospa_cutoff=10,1", runs=2)
    assert list(verdicts(found)["Steady OSPA (m)"].values()) == ["not comparable"]
    assert found["differences"]["search.ospa_cutoff=1"]["final_ei"]["pairs"] == 2


@pytest.mark.parametrize(
    ("second", "first_setting"),
    [
        ("fusion.method=dome,acf", "network.drop=0"),
        ("fusion.social_rate=1,9", "network.drop=0"),
        ("swarm.robots=3,4", "swarm.robots=3"),
    ],
)
def test_with_one_method_a_varied_key_is_compared(second, first_setting):
    found = dome.compare("paper", set=SHORT, vary=["network.drop=0,1", second], runs=2)
    assert next(iter(found["settings"])) == first_setting
    assert len(found["differences"]) == 2


def test_the_page_ranks_only_what_is_alike(tmp_path):
    asked = {"scenario": "paper", "vary": "steps=120,30", "runs": 3}
    both = dome.compare(**asked, methods="acf,dome", out=tmp_path / "both")
    page = (both.folder / "report.html").read_text()
    for steps in (120, 30):
        best = both["methods"][f"dome, steps={steps}"]["median_loss"]
        assert f"Loss with steps={steps}: the lowest median is {best:.4g}, by dome," in page
    assert len(list(both.folder.glob("figures/loss*.svg"))) == 2
    one = dome.compare(**asked, out=tmp_path / "one")
    assert "Mean error (m): the lowest median" in (one.folder / "report.html").read_text()
    assert not list(one.folder.glob("figures/loss*"))


def test_availability_that_only_the_setting_changes_is_no_gap():
    crash = [{"kind": "crash", "robots": [0], "at": 1.0}]
    vary = {"faults": {"calm": [], "crash": crash}}
    assert gaps(dome.compare("paper", set=SHORT, vary=vary, runs=1))
    assert not gaps(dome.compare("paper", set=SHORT, methods="dome,acf", vary=vary, runs=1))


def test_a_search_compares_strategies():
    found = dome.compare("search", set={"steps": 20}, methods="lloyd,pso", runs=2)["methods"]
    assert found["lloyd"]["median_loss"] is None
    assert 0 < found["lloyd"]["final_ei"] != found["pso"]["final_ei"]


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"methods": "dome,dmoe"}, "did you mean dome"),
        ({"methods": "dome,dome"}, "named twice"),
        ({"methods": ","}, "no value"),
        ({"methods": "dome", "runs": 0}, "runs should be"),
        ({"vary": "seed=1,2"}, "seed cannot be varied"),
        ({"vary": "network.drop"}, "KEY=A,B"),
        ({"vary": "network.dorp=0,1"}, "did you mean network.drop"),
        ({"methods": "dome", "vary": "fusion.method=acf"}, "varied twice"),
        ({"methods": "dome", "workers": 0}, "at least 1"),
    ],
)
def test_mistakes_are_named(asked, message):
    with pytest.raises(dome.BadInput, match=message):
        dome.compare(**asked)


def test_a_failure_names_the_seed_and_the_class(project):
    with pytest.raises(dome.RunFailed, match=r"seed 3: the predictor mine:Hold .* on purpose"):
        dome.compare(set=SHORT | {"predictors.options.fails": 3}, predictors="mine:Hold", runs=5)


def test_workers_give_the_bits_of_one_process_with_a_local_class(monkeypatch):
    class Local:
        def __init__(self, briefing):
            pass

        def predict(self, step, reading):
            return reading, reading

    changes = (
        {},
        {"fusion.method": "acf"},
        {"swarm.topology": "random"},
        {"predictors.model": Local},
    )
    jobs = [load_job("paper", None, SHORT | keys) for keys in changes]
    seeds = [4, 1, 9, 2, 4]
    alone = [[run_jobs([job], [seed])[0][0].figures for seed in seeds] for job in jobs]
    monkeypatch.setattr(workers, "WORTH_WORKERS", 0)
    with workers.Workers(2) as pool:
        together = run_jobs(jobs, seeds, workers=pool)
    assert [[outcome.figures for outcome in row] for row in together] == alone


def test_the_command_prints_tables_or_one_object(project, start):
    arguments = (
        "dome",
        "compare",
        "--set",
        "steps=40",
        "--methods",
        "dome,mine:Tuned",
        "--runs",
        "2",
    )
    text, data = start(*arguments), start(*arguments, "--json")
    assert "the same" in text.communicate()[0]
    found = json.loads(data.communicate()[0])
    assert found["methods"]["mine:Tuned"]["mean_error"] > 0 < found["robot_steps_per_second"]


def test_the_example_saves_its_figure(tmp_path):
    rows = [f"{n / 10},{10 * np.cos(n / 30)},{10 * np.sin(n / 30)}" for n in range(80)]
    (tmp_path / "circle.csv").write_text("\n".join(["time,x,y", *rows]))
    example = Path(__file__).parents[2] / "examples" / "compare_predictors.py"
    subprocess.run([sys.executable, example, "circle.csv"], cwd=tmp_path, check=True)
    folder = tmp_path / "runs" / "own-predictor"
    assert "AlphaBeta" in (folder / "report.html").read_text()
    assert (folder / "figures" / "mean_error.svg").stat().st_size
    assert len(pq.read_table(folder / "results.parquet")) == 40
