"""Where each role finds plug-ins, and which files a robot's container is given."""

import subprocess
import sys

from deploy.apart import DOME, Apart, run_of
from support import wait_until
from transport.rigs import Rig

STILL = """
class Still:
    def __init__(self, briefing): ...
    def predict(self, step, reading): return reading[:2], reading[:2]
"""
FEED = """
from pathlib import Path

class Mocap:
    def __iter__(self):
        Path("opened").touch()
        yield {"x": 0, "y": 0}
"""
FIELD = """
target.speed = 1.0
swarm.robots = 2
field.truth = { address = "mocap:Mocap", frame = "world", latency = 0.0 }
"""


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def test_the_broker_finds_a_feed_beside_its_scenario(tmp_path):
    write(tmp_path, {"site/mocap.py": FEED, "site/field.toml": FIELD})
    with Rig("curve", tmp_path) as rig, Apart(rig, tmp_path, "site/field.toml") as swarm:
        broker = swarm.broker()
        wait_until(lambda: (tmp_path / "opened").exists() or broker.popen.poll() is not None)
        assert (tmp_path / "opened").exists(), broker.log


def test_every_role_finds_a_predictor_beside_the_scenario_or_in_its_own_folder(tmp_path):
    scenario = 'steps = 20\nswarm.robots = 2\npredictors.model = "mine:Still"'
    write(tmp_path, {"site/mine.py": STILL, "site/mine.toml": scenario})
    with Rig("curve", tmp_path) as rig, Apart(rig, tmp_path, "site/mine.toml") as swarm:
        orchestrator, _ = swarm.orchestrator(), swarm.broker()
        swarm.agent("--robot=0", "--plugin=mine:Still", "--path=site", program=(*DOME, "agent"))
        call = f"dome.agent({rig.address!r}, robot=1, keys='{rig.keys}', plugins=['mine:Still'])"
        swarm.start(sys.executable, "-Pc", f"import dome, os; os.chdir('site'); {call}")
        assert run_of(orchestrator)["availability"] == 1


def test_robots_are_given_what_their_plug_ins_import_and_nothing_else(tmp_path):
    needed = {
        "study/mine.py": f"import secrets, sibling\n{STILL}\ndef later(): from loose import lazy",
        "study/sibling.py": "def later(): import filters",
        "loose/lazy.py": "from . import near",
        "loose/near.py": "",
        "filters/__init__.py": "",
        "filters/by_name/deep.py": "",
        "study/mine.toml": 'predictors.model = "mine:Still"',
    }
    others = ".env", "secrets.py", "study/other.py", "loose/other.py", "filters/flight.csv"
    write(tmp_path, needed | dict.fromkeys(others, ""))
    program = """
from pathlib import Path
from dome_orchestrator.deploy.plugin_files import plugin_files
from dome_orchestrator.missions import load_job
load_job("study/mine.toml")
print(*(file.relative_to(Path.cwd()) for file in plugin_files(Path.cwd())))
"""
    listed = subprocess.check_output([sys.executable, "-Pc", program], cwd=tmp_path, text=True)
    assert set(listed.split()) == needed.keys() - {"study/mine.toml"}
