"""The parent of a local run's processes. It imports their code once, and forks each of them.

It outlives an orchestrator that is killed just long enough to end them all. ``multiprocessing``'s
own fork server would import the user's script again, which fails in notebooks and in scripts
without a main guard.
"""

import ctypes
import gc
import multiprocessing
import os
import pickle
import shutil
import signal
import sys
from collections.abc import Callable
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any

import uvloop  # noqa: F401

import dome_agents.runtime.agent
import dome_broker.runtime.clocks
import dome_bus.transport.zeromq  # noqa: F401
from dome_bus.errors import DomeError
from dome_bus.runtime.process import log_to_stderr, run_loop

_PR_SET_PDEATHSIG = 1


async def run_robot(*arguments: Any) -> None:
    await dome_agents.runtime.agent.Agent(*arguments).run()


ROLES = {"robot": run_robot, "broker": dome_broker.runtime.clocks.serve}


def _run_child(name: str, log_path: str, role: str, pickled: bytes, inherited: list[Any]) -> None:
    for connection in inherited:
        connection.close()
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    log = os.open(log_path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o666)
    os.dup2(log, sys.stdout.fileno())
    os.dup2(log, sys.stderr.fileno())
    log_to_stderr(name)
    try:
        run_loop(ROLES[role](*pickle.loads(pickled)))
    except DomeError as error:
        sys.exit(f"error: {error}")


class ForkServer:
    def __init__(self, orders: Connection, exits: Connection) -> None:
        self._orders, self._exits = orders, exits
        self._children: dict[str, BaseProcess] = {}

    def serve(self) -> None:
        try:
            while True:
                sentinels = {child.sentinel: name for name, child in self._children.items()}
                ready = wait([self._orders, *sentinels])
                for name in (name for sentinel, name in sentinels.items() if sentinel in ready):
                    self._exits.send((name, self._reap(name)))
                if self._orders in ready:
                    order, *arguments = self._orders.recv()
                    self._orders.send(getattr(self, order)(*arguments))
        except EOFError, OSError:
            pass  # The orchestrator is gone, or done.
        finally:
            for child in self._children.values():
                child.kill()
            for name in list(self._children):
                self._reap(name)

    def prepare(self, paths: list[str], preload: Callable[[], None] | None) -> None:
        sys.path += [path for path in paths if path not in sys.path]
        if preload:
            preload()
        # Keeps the collector from touching, and so copying, the pages that children share.
        gc.freeze()

    def start(self, name: str, log_path: str, role: str, pickled: bytes) -> int | None:
        self.signal(name, signal.SIGKILL)
        arguments = name, log_path, role, pickled, [self._orders, self._exits]
        child = multiprocessing.get_context("fork").Process(target=_run_child, args=arguments)
        child.start()
        self._children[name] = child
        return child.pid

    def signal(self, name: str, number: int) -> None:
        if name not in self._children:
            return
        pid = self._children[name].pid
        assert pid
        os.kill(pid, number)
        if number == signal.SIGKILL:
            self._reap(name)

    def _reap(self, name: str) -> int | None:
        child = self._children.pop(name)
        child.join()
        status = child.exitcode
        child.close()
        return status


def main(orders: str, exits: str, scratch: str) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    try:
        ForkServer(Connection(int(orders)), Connection(int(exits))).serve()
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
