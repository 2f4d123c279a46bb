"""Runs the commands and the Python in the README and the docs, a page at a time, in order."""

import os
import re
import shlex
import subprocess
import sys
import tomllib
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
import typer

from support import ROOT, run, write_helix

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(sh|python|toml)\n(.*?)^```", re.DOTALL | re.MULTILINE)

ONLY_PARSED = {
    r"^dome (agent|broker|orchestrator|arm|stop|check|fault)\b": "needs a second machine or shell",
    r"^dome gazebo": "make gazebo-test runs it",
    r"--live": "runs for minutes; tests/report drives it",
    r"mqtts://|--scheduler": "needs a server; tests/transport and tests/studies have one",
    r"^dome reproduce( collective[\w-]*)?$|^dome sweep (search|tracking-law)": "takes many minutes",
    r"(sweeps|models)/(search|tracking-law)": "needs that sweep; see examples/team_size.py",
    r"^dome init --field$": "asks questions; tests/field answers them",
    r"radio\.broadcast": "needs a radio; examples/own_radio.py has a stand-in",
    r"\.mcap --set": "needs a bag; tests/tracks makes some",
}


@pytest.fixture
def desk(tmp_path):
    """A folder with the files that the pages speak of."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    write_helix(tmp_path / "flight.csv")
    ships = [f"{t},{ship},{t * 2.0},{ship % 7}" for t in range(60) for ship in (235013375, 11)]
    (tmp_path / "harbour.csv").write_text("\n".join(["time,mmsi,x,y", *ships]))
    people = [f"{t},{n},{1.2 * t - 3 * n},{n}" for t in range(20) for n in range(3)]
    (tmp_path / "people.csv").write_text("\n".join(["time,person,x,y", *people]))
    for name in ("mine", "my_rules"):
        (tmp_path / f"{name}.py").write_text(
            "from examples.my_predictor import AlphaBeta as MyPredictor\n"
            "from dome_agents.fusion.dome import Dome\n"
            "class MyRule(Dome):\n    stackable = True\n"
        )
    drag = np.random.default_rng(1).uniform(1, 9, (60, 4))
    force = drag[:, 0] * (drag[:, 1] * drag[:, 2]) ** 2 / (drag[:, :3].prod(1) / drag[:, 3]) ** 0.5
    names = {"density": "kg/m^3", "speed": "m/s", "size": "m", "viscosity": "Pa*s", "force": "N"}
    np.savetxt(tmp_path / "drag.csv", np.c_[drag, force], "%g", ",", header=",".join(names))
    (tmp_path / "drag.toml").write_text("".join(f'{k} = "{unit}"\n' for k, unit in names.items()))
    run(tmp_path / "RUN", steps=50)
    return tmp_path


def execute(words, desk):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        words,
        cwd=desk,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
        timeout=900,
    )
    found_a_weakness = words[:2] == ["dome", "chaos"] and "Real processes fail" in done.stdout
    assert done.returncode == 0 or found_a_weakness, f"{words}\n{done.stdout}\n{done.stderr}"


def is_only_parsed(text):
    return any(re.search(pattern, text) for pattern in ONLY_PARSED)


def parse(words):
    app = typer.Typer()
    app.command()(import_module(f"dome.commands.{words[1]}").command)
    typer.main.get_command(app).make_context("dome", words[2:])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_page(page, desk):
    text = page.read_text()
    for target in re.findall(r"\]\((?!http|#)([^)#]+)", text):
        assert (page.parent / target).exists(), f"broken link: {target}"
    for language, block in BLOCK.findall(text):
        if language == "toml":
            tomllib.loads(block)
        elif language == "python" and is_only_parsed(block):
            compile(block, page.name, "exec")
        elif language == "python":
            (desk / "greedy.py").write_text(block)
            execute([sys.executable, "-c", f"import dome\n{block}"], desk)
        else:
            for line in block.replace("\\\n", "").splitlines():
                words = shlex.split(line, comments=True)
                if words[:1] == ["dome"] and is_only_parsed(" ".join(words)):
                    parse(words)
                elif words[:1] in (["dome"], ["python"], ["pytest"]) and "tests/" not in line:
                    execute(words, desk)
