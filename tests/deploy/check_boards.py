"""The bundle on Debian for ARM, under QEMU's user emulation. `make board-test` runs this."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

import dome
from deploy.apart import Apart, largest_gap, run_of
from transport.rigs import Rig

MACHINES = {"arm64": "aarch64", "armhf": "armv7l"}
SETTINGS = ["steps=200", "swarm.robots=3", "timeouts.join=600", "timeouts.step=120"]


def python_on(board):
    """In a chroot, so that nothing of this machine's Python can be found."""
    root = Path(os.environ["DOME_BOARDS"], board)
    return shutil.which("chroot"), root, "/qemu", "/usr/bin/python3", "-I"


@pytest.mark.parametrize("board", MACHINES)
def test_the_emulated_python_is_the_boards(board):
    machine = subprocess.check_output([*python_on(board), "-c", "import os; print(os.uname()[4])"])
    assert machine.decode().strip() == MACHINES[board]


@pytest.mark.parametrize(
    ("scenario", "kind"), [("paper", "curve"), ("default", "curve"), ("default", "mqtts")]
)
def test_arm_robots_predict_as_native_ones_do(tmp_path, scenario, kind):
    native = dome.run(scenario, set=SETTINGS, out=tmp_path / "native", report=False)
    arguments = scenario, *(f"--set={setting}" for setting in SETTINGS)
    with Rig(kind, tmp_path, robots=3) as rig, Apart(rig, tmp_path, *arguments) as swarm:
        orchestrator, processes = swarm.orchestrator(), [swarm.broker(), swarm.agent("--robot", 2)]
        for robot, board in enumerate(MACHINES):
            home = Path(swarm.enter_context(tempfile.TemporaryDirectory(dir=python_on(board)[1])))
            dome.bundle(home)
            shutil.copy(rig.keys / f"robot-{robot}.key", home / "key")
            agent = f"/{home.name}/dome-agent.pyz", rig.address, "--keys", f"/{home.name}/key"
            processes.append(swarm.start(*python_on(board), *agent))
        for process in reversed(processes):
            assert process.wait() == 0, process.log
        gap = largest_gap(run_of(orchestrator), native)
    print(f"{scenario} over {kind}: the largest difference in a prediction is {gap:.1e} m")
    assert gap < 1e-9
