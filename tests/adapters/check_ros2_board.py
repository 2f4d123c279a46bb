"""The bundle with cyclonedds on Debian for arm64, under QEMU. `make ros2-board-test` runs this."""

import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import dome
from adapters.ros_day import follow_the_target

ROOT = Path(os.environ["DOME_ARM_ROOT"])
PYTHON = "chroot", ROOT, "/qemu", "/opt/dome/bin/python", "-I", "-Xfaulthandler"


def test_the_binding_was_built_for_arm64():
    program = "import cyclonedds._clayer as built; print(built.__file__)"
    assert "aarch64-linux-gnu" in subprocess.check_output([*PYTHON, "-c", program], text=True)


def test_an_arm_agent_drives_its_rover_beside_a_native_one():
    with TemporaryDirectory(dir=ROOT) as home:
        # The same path leads to the folder inside the emulated system and outside it.
        inside = ROOT / Path(home).relative_to("/")
        inside.parent.mkdir(parents=True, exist_ok=True)
        inside.symlink_to(f"/{Path(home).name}")
        try:
            dome.bundle(Path(home, "agent.pyz"))
            run = follow_the_target(Path(home, "field"), [*PYTHON, f"{home}/agent.pyz"])
        finally:
            inside.unlink()
        print(f"\nfused errors, arm64 then native: {run['robot_errors']} m")
        assert max(run["robot_errors"]) < 0.2
