import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import dome


def test_a_bundle_holds_the_agent_and_the_users_modules_and_repeats_exactly(tmp_path):
    (tmp_path / "mine.py").write_text("class Predictor: ...\n")
    path = Path(dome.bundle(tmp_path, include=[tmp_path / "mine.py"])["bundle"])
    first = path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        tops = {name.split("/")[0].split(".")[0] for name in archive.namelist()}
    assert tops >= {"__main__", "dome_agents", "dome_bus", "aiomqtt", "paho", "licences", "mine"}
    assert not tops & {"dome", "dome_orchestrator"}
    dome.bundle(path, include=[tmp_path / "mine.py"])
    assert path.read_bytes() == first
    bare = subprocess.run([sys.executable, "-S", "-I", path], capture_output=True, text=True)
    assert (bare.returncode, "apt install python3-" in bare.stderr) == (2, True)


def test_only_a_bundle_is_overwritten(tmp_path):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(dome.BadInput, match="is not a bundle"):
        dome.bundle(tmp_path / "notes")
    assert (tmp_path / "notes").read_text() == "mine"
