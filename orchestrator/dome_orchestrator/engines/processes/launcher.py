"""The orchestrator's handle on the fork server. It is light, so that can start early."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, suppress
from multiprocessing.connection import Pipe
from pathlib import Path
from typing import Any

from dome_bus.errors import RunFailed

_PATIENCE = 120.0


class Launcher:
    def __init__(self) -> None:
        # Not TMPDIR: a socket's path may have only about a hundred characters.
        self.scratch = Path(tempfile.mkdtemp(prefix="dome-", dir="/tmp"))
        """Open to this user alone, and gone with the run."""
        self.cleanup = ExitStack()
        """Ends what else the run started, such as a private Mosquitto."""
        (self._orders, their_orders), (self.exits, their_exits) = Pipe(), Pipe(duplex=False)
        theirs = their_orders.fileno(), their_exits.fileno()
        command = [sys.executable, "-P", "-m", "dome_orchestrator.engines.processes.fork_server"]
        self._server = subprocess.Popen(
            [*command, *map(str, theirs), str(self.scratch)],
            pass_fds=theirs,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            # Ctrl-C is for the orchestrator alone, which then stops the rest in good order.
            start_new_session=True,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"},
        )
        their_orders.close()
        their_exits.close()

    def prepare(self, preload: Callable[[], None] | None) -> None:
        self._order("prepare", [str(Path(path).absolute()) for path in sys.path], preload)

    def start(self, name: str, log: Path, role: str, *arguments: Any) -> int:
        """Returns the process id. Classes from a script or a notebook go by value."""
        import cloudpickle

        return int(self._order("start", name, str(log), role, cloudpickle.dumps(arguments)))

    def signal(self, name: str, number: int) -> None:
        self._order("signal", name, number)

    def close(self) -> None:
        """No process is left when this returns."""
        self._orders.close()
        self.exits.close()
        with suppress(subprocess.TimeoutExpired):
            self._server.wait(timeout=10)
        # For whatever a plug-in started, or a fork server that was itself killed left behind.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._server.pid, signal.SIGKILL)
        self._server.wait()
        self.cleanup.close()
        shutil.rmtree(self.scratch, ignore_errors=True)

    def _order(self, *order: Any) -> Any:
        with suppress(EOFError, OSError):
            self._orders.send(order)
            if self._orders.poll(_PATIENCE):
                return self._orders.recv()
        raise RunFailed("the process that starts the robots has gone, or does not answer")
