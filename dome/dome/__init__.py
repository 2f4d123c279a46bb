"""DOME: cooperative target tracking for robot swarms.

Every command has a function of the same name here: ``dome.run``, ``dome.compare`` and so on. Each
is imported on first use, so ``import dome`` costs nothing.
"""

import pkgutil
from importlib import import_module
from typing import TYPE_CHECKING, Any

from dome import api
from dome_bus import VERSION as __version__
from dome_bus.errors import BadInput, DomeError, RunFailed

if TYPE_CHECKING:  # For editors, which cannot follow __getattr__.
    from dome.api.agent import agent as agent
    from dome.api.analyze import analyze as analyze
    from dome.api.arm import arm as arm
    from dome.api.broker import broker as broker
    from dome.api.bundle import bundle as bundle
    from dome.api.chaos import chaos as chaos
    from dome.api.check import check as check
    from dome.api.compare import compare as compare
    from dome.api.export import export as export
    from dome.api.fault import fault as fault
    from dome.api.gazebo import gazebo as gazebo
    from dome.api.init import init as init
    from dome.api.keys import keys as keys
    from dome.api.open_run import open_run as open_run
    from dome.api.open_sweep import open_sweep as open_sweep
    from dome.api.orchestrator import orchestrator as orchestrator
    from dome.api.plan import plan as plan
    from dome.api.predict import predict as predict
    from dome.api.recording import recording as recording
    from dome.api.replay import replay as replay
    from dome.api.report import report as report
    from dome.api.reproduce import reproduce as reproduce
    from dome.api.run import run as run
    from dome.api.start import start as start
    from dome.api.stop import stop as stop
    from dome.api.sweep import sweep as sweep
    from dome.api.track import track as track

__all__ = ["BadInput", "DomeError", "RunFailed", "__version__"]


def __dir__() -> list[str]:
    return [*__all__, *(module.name for module in pkgutil.iter_modules(api.__path__))]


def __getattr__(name: str) -> Any:
    if name not in __dir__():
        raise AttributeError(f"module 'dome' has no attribute {name!r}")
    return getattr(import_module(f"dome.api.{name}"), name)
