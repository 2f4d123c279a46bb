from collections import Counter

import pytest

import dome
from dome_orchestrator.studies.identity import identity_of
from dome_orchestrator.studies.study import read_study


def study_of(folder, text):
    (folder / "study.toml").write_text(text)
    return read_study(folder / "study.toml")


def test_ranges_follow_the_type_of_their_key(tmp_path):
    study = study_of(
        tmp_path,
        """
        [grid]
        network.drop = { from = 0, to = 0.3, step = 0.1 }
        "swarm.robots" = { from = 2, to = 200, count = 3, log = true }
        horizon = { from = 1, to = 3 }
        truth.noise = { from = 0, to = 1, count = 3 }
        """,
    )
    assert study.values == {
        "network.drop": [0, 0.1, 0.2, 0.3],
        "swarm.robots": [2, 20, 200],
        "horizon": [1, 2, 3],
        "truth.noise": [0, 0.5, 1],
    }
    assert len({str(study.point(number)) for number in range(study.points)}) == 108


def test_a_sample_is_even_and_can_be_extended():
    sample = {
        "network.drop": {"from": 0, "to": 1},
        "horizon": {"from": 1, "to": 3},
        "sensors.noise": {"from": 0.01, "to": 100, "log": True},
        "swarm.topology": ["line", "ring"],
    }
    study = read_study({"samples": 3000, "sample": sample})
    points = [study.point(number) for number in range(3000)]
    assert sum(0 < point["network.drop"] < 0.25 for point in points) == pytest.approx(750, abs=90)
    assert sum(point["sensors.noise"] < 1 for point in points) == pytest.approx(1500, abs=100)
    horizons = Counter(point["horizon"] for point in points)
    assert horizons == pytest.approx({1: 1000, 2: 1000, 3: 1000}, abs=100)
    assert read_study({"samples": 10, "sample": sample}).point(7) == points[7]
    assert read_study({"samples": 10, "sample": sample, "sample_seed": 2}).point(7) != points[7]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sedes = 3", "did you mean seeds"),
        ("", "it is empty"),
        ("seeds = 0", "from 1 to"),
        ("seeds = [1, 1]", "a seed twice"),
        ("seeds = [-1]", "from 0"),
        ('scenario = "papre"', "no such file"),
        ("[grid]\nswarm.robot = [1]", "did you mean swarm.robots"),
        ("[grid]\nnetwork.drop = [0.1, 7]", "network.drop = 7"),
        ("[grid]\nnetwork.drop = 0.1", r"under \[set\]"),
        ("[grid]\nnetwork.drop = []", "list of values"),
        ("[grid]\nnetwork.drop = [1, 1.0]", "a value twice"),
        ("[grid]\nnetwork.drop = { from = 0, to = 1 }", "a step or a count"),
        ("[grid]\nnetwork.drop = { from = 0, to = 1, stpe = 1 }", "did you mean step"),
        ("[grid]\nnetwork.drop = { from = 0, to = 1, step = 1e-300 }", "limit of 10,000"),
        ("[grid]\nnetwork.drop = { from = 0, to = 1, count = 3, log = true }", "above 0"),
        ("[grid]\nseed = [1, 2]", "use seeds"),
        ("[grid]\nfusion.method = ['dome']\nfusion.options.x = [1]", "none of the methods"),
        ("[set]\nhorizon = 1\n[grid]\nhorizon = [2]", "both under"),
        ("[sample]\nhorizon = [2]", "go together"),
        ("seeds = 10000\n[grid]\nsteps = { from = 1, to = 9999 }", "10,000,000 runs"),
    ],
)
def test_mistakes_name_the_file_and_the_cause(tmp_path, text, message):
    with pytest.raises(dome.BadInput, match=rf"study\.toml: .*{message}"):
        identity_of(study_of(tmp_path, text))


def test_a_study_is_known_by_its_meaning_and_its_track(tmp_path):
    def identity(name, text, speed=1):
        (tmp_path / name).mkdir()
        rows = [f"{n},{speed * n},0" for n in range(9)]
        (tmp_path / name / "walk.csv").write_text("\n".join(["time,x,y", *rows]))
        return identity_of(study_of(tmp_path / name, text))

    text = "seeds = 2\n[set]\ntarget.track = 'walk.csv'\n[grid]\nhorizon = [1, 2]"
    same = text.replace("seeds = 2", "# Moved, and respelled.\nseeds = [1, 2]")
    assert identity("a", text) == identity("b", same.replace("[1, 2]\n", "[1, 2,]\n"))
    assert identity("c", text)["track"] != identity("d", text, speed=2)["track"]
