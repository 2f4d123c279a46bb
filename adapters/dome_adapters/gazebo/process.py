"""Finds Gazebo, starts the simulator's process, and ends it."""

import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import closing, suppress
from os import PathLike
from pathlib import Path
from typing import Any

from dome_adapters.gazebo.link import Link
from dome_bus.errors import BadInput, RunFailed

INSTALL = (
    "install it with `micromamba create -p ~/gazebo -c conda-forge gz-sim=10 gz-sim-python "
    "gz-transport-python gz-msgs-python gz-tools`, and give --gazebo ~/gazebo or set DOME_GAZEBO"
)
_DROPPED = (
    "GZ_RELAY",
    "GZ_DISCOVERY_",
    "GZ_TRANSPORT_",
    "IGN_",
    "ZENOH_",
    "PYTHONHOME",
    "PYTHONPATH",
)
"""Prefixes of the variables that steer Gazebo's transport, by any of its names, or its Python."""


def find_gazebo(prefix: str | PathLike[str] | None) -> Path:
    """The folder that holds ``gz``, and beside it the Python that has Gazebo's bindings."""
    prefix = prefix or os.environ.get("DOME_GAZEBO")
    if prefix:
        found = shutil.which("gz", path=Path(prefix).expanduser() / "bin")
    else:
        found = shutil.which("gz") or shutil.which("gz", path=Path(sys.executable).parent)
    if not found or not Path(found).with_name("python3").exists():
        where = f"in {prefix}" if prefix else "on the PATH"
        raise BadInput(f"there is no Gazebo with its Python bindings {where}; {INSTALL}")
    return Path(found).absolute().parent


def environment(programs: Path, partition: str) -> dict[str, str]:
    """Discovery stays on loopback whatever the shell says, and no two runs hear each other."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(_DROPPED)}
    if (ogre := programs.parent / "lib" / "OGRE-Next").is_dir():
        # What activating a conda environment would have set, for the window.
        inherited.setdefault("OGRE2_RESOURCE_PATH", str(ogre))
    return inherited | {
        "PATH": f"{programs}{os.pathsep}{os.environ.get('PATH', os.defpath)}",
        "GZ_IP": "127.0.0.1",
        "GZ_PARTITION": partition,
        "GZ_TRANSPORT_IMPLEMENTATION": "zeromq",
    }


class Gazebo:
    """``scratch`` is a private folder, and ``settings`` are the simulator's arguments."""

    def __init__(
        self, programs: Path, scratch: Path, address: str, settings: dict[str, Any]
    ) -> None:
        self.partition = f"dome-{secrets.token_hex(4)}"
        self._address = address
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        (scratch / "gazebo.json").write_text(json.dumps(settings))
        script = Path(__file__).with_name("simulator.py")
        # Listening first lets a client wait on the socket, and tells it if Gazebo dies.
        with socket.create_server(address, family=socket.AF_UNIX, backlog=1024) as listener:
            arguments = [str(scratch / "gazebo.json"), str(listener.fileno())]
            self._process = subprocess.Popen(
                [programs / "python3", "-I", script, *arguments],
                pass_fds=[listener.fileno()],
                stdin=subprocess.PIPE,
                stdout=self._log,
                stderr=self._log,
                env=environment(programs, self.partition),
                start_new_session=True,
            )

    def wait_until_up(self, patience: float) -> None:
        with closing(Link(self._address, patience, "timeouts.join")) as link:
            try:
                link.call("trail")
            except RunFailed as error:
                said = self.log()
                if "ModuleNotFoundError" in said:
                    missing = said.splitlines()[-1]
                    raise BadInput(f"this is not Gazebo 10 ({missing}); {INSTALL}") from None
                raise RunFailed(f"Gazebo did not start: {said[-1000:] or error}") from None

    @property
    def has_ended(self) -> bool:
        return self._process.poll() is not None

    def log(self) -> str:
        size = os.fstat(self._log.fileno()).st_size
        return os.pread(self._log.fileno(), size, 0).decode(errors="replace")

    def close(self) -> None:
        """Nothing of Gazebo is left when this returns. It has no state to save."""
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.communicate()
        self._log.close()
