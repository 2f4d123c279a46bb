"""Scenario files, good and bad."""

import re
import tomllib

import pytest
import tomli_w

import dome
from dome_bus.errors import BadInput
from dome_orchestrator.missions import load_job
from dome_orchestrator.scenario.writing import declared_keys, plain_keys
from support import ROOT, command

BAD = {
    "[network]\ndorp = 0.2": "unknown key network.dorp; did you mean network.drop?",
    "drop = 0.2": "did you mean network.drop?",
    "[netwrk]\ndrop = 0.2": "did you mean network?",
    "[Swarm]\nrobots = 2": "did you mean swarm?",
    "[network]\ndrop = 1.5": "network.drop = 1.5: it should be less than or equal to 1",
    "[network]\ndrop = nan": "network.drop = nan",
    "[fusion]\nloss_scale = nan": "fusion.loss_scale = nan",
    "[swarm]\nrobots = true": "swarm.robots = True: it should be a whole number",
    "[swarm]\nrobots = 1_000_000_000": "swarm.robots",
    "[swarm]\nrobots = 9000\ntopology = 'complete'": "limit of 2,000,000 links",
    "[swarm]\nrobots = 9000\ntopology = 'radio'\nradio_range = 1e9": "swarm.radio_range give more",
    "[fusion]\nloss_scale = 1e-300": "fusion.loss_scale = 1e-300: it should be at least 1e-12",
    f"[fusion]\nreset_every = {2**64}": "fusion.reset_every",
    "[predictors]\nreassign_at = [1e308]": "predictors.reassign_at",
    "[predictors]\noptions.noise = 1e308": "noise must be from 0",
    "[swarm]\ntopology = 'edges'\nedges = [[0, 6]]": "swarm.edges names robot 6",
    "[swarm]\nedges = [[0, 1]]": 'needs swarm.topology = "edges"',
    "[fusion]\nmethod = 'doem'": "did you mean dome?",
    "[predictors]\nmodel = ['drift', 3]": "predictors.model",
    "[[predictors.overrides]]\nrobot = 1": "predictors.overrides[0].robot",
    "steps = 5\nsteps 7": "line 2",
    "swarm = 3": "swarm = 3: it should be a table",
    "a = " + "[" * 5000 + "]" * 5000: "nested",
    "#" * 2_000_000: "larger than the limit",
    "[[faults]]\nkind = 'crsh'": "faults[0].kind = 'crsh' is unknown; did you mean crash?",
    "[[faults]]\nkind = 'crash'": "faults[0].robots must list",
    "[[faults]]\nkind = 'loss'\nprobabilty = 1": "did you mean faults[0].probability?",
    "[[faults]]\nkind = 'loss'\nat = 5\nuntil = 2": "faults[0].until",
    "[[faults]]\nkind = 'loss'\nlinks = [[0, 9]]": "faults[0].links names robot 9",
}


@pytest.mark.parametrize(("text", "said"), BAD.items(), ids=range(len(BAD)))
def test_a_bad_scenario_gets_one_message_with_the_file_and_the_key(tmp_path, text, said):
    path = tmp_path / "mine.toml"
    path.write_text(text)
    with pytest.raises(BadInput) as caught:
        load_job(path)
    assert str(caught.value).startswith(f"{path}: ")
    assert said in str(caught.value)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--set", "network.drop=1.5"], "network.drop"),
        (["--track", "empty.csv"], "empty.csv"),
        (["papr"], "paper"),
    ],
)
def test_the_command_exits_with_2_and_leaves_nothing(tmp_path, arguments, said):
    (tmp_path / "empty.csv").touch()
    done = command("run", *arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    assert said in done.stderr
    assert not (tmp_path / "runs").exists()


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_bytes(b"\xef\xbb\xbfseed = 4\r\n\r\n[swarm]\r\nrobots = 3\r\n")
    assert load_job(path).scenario == load_job(None, None, ["seed=4", "swarm.robots=3"]).scenario


def test_built_in_names_may_be_typed_in_any_case():
    def scenario(topology, method, kind):
        keys = {"swarm.topology": topology, "fusion.method": method, "faults": [{"kind": kind}]}
        return load_job(keys).scenario

    assert scenario("RING", "KCF", "Loss") == scenario("ring", "kcf", "loss")


def test_a_track_is_found_beside_its_scenario(tmp_path):
    (tmp_path / "flight.csv").write_text(
        "t,x,y\n" + "".join(f"{i / 10},{i},0\n" for i in range(30))
    )
    (tmp_path / "mine.toml").write_text("[target]\ntrack = 'flight.csv'")
    assert load_job(tmp_path / "mine.toml").scenario.steps == 30
    with pytest.raises(BadInput, match="lasts only 30"):
        load_job(tmp_path / "mine.toml", None, {"steps": 31})


def test_the_paper_scenario_has_the_papers_values():
    scenario = load_job("paper").scenario
    predictors, control = scenario.predictors, scenario.control
    assert (scenario.steps, scenario.fusion.loss_scale, scenario.fusion.method) == (
        1400,
        50,
        "dome",
    )
    assert (predictors.bias_rate, predictors.accurate_bias_rate) == (4, 0.01)
    assert (predictors.noise**2, predictors.accurate_noise**2) == pytest.approx((4, 0.01))
    assert (control.stand_off, control.avoid_gain, control.max_speed) == (10, 10, 10)


@pytest.mark.parametrize(
    "path",
    [*ROOT.glob("configs/*.toml"), *ROOT.glob("configs/faults/*.toml")],
    ids=lambda p: p.stem,
)
def test_shipped_scenarios_load_and_their_resolved_form_loads_the_same(path):
    scenario = load_job(path).scenario
    assert load_job(tomllib.loads(tomli_w.dumps(plain_keys(scenario)))).scenario == scenario


def test_init_shows_the_real_defaults_and_overwrites_nothing(tmp_path):
    path = dome.init(tmp_path / "new.toml")
    text = path.read_text()
    with pytest.raises(BadInput, match="exists"):
        dome.init(path)
    keys = text.partition("# Faults are optional")[0]
    path.write_text(re.sub(r"^# (\w+ = (?!\.\.\.))", r"\1", keys, flags=re.MULTILINE))
    assert "\nrobots = 6" in path.read_text()
    assert load_job(path).scenario == load_job().scenario


def test_every_key_is_in_the_docs():
    manual = "".join(path.read_text() for path in (ROOT / "docs").glob("*.md"))
    names = [name for name, _ in declared_keys() if name != "faults"]
    short = [n for n in names if f"`{n}`" not in manual and f"`{n.split('.')[-1]}`" not in manual]
    assert not short
