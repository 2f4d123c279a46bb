"""DOME: cooperative target tracking for robot swarms.

Every command has a function of the same name here: ``dome.run``, ``dome.compare`` and so on. Each
is imported on first use, so ``import dome`` costs nothing.
"""

import pkgutil
from importlib import import_module
from typing import Any

from dome import api
from dome_bus import VERSION as __version__
from dome_bus.errors import BadInput, DomeError, RunFailed

__all__ = ["BadInput", "DomeError", "RunFailed", "__version__"]


def __dir__() -> list[str]:
    return [*__all__, *(module.name for module in pkgutil.iter_modules(api.__path__))]


def __getattr__(name: str) -> Any:
    if name not in __dir__():
        raise AttributeError(f"module 'dome' has no attribute {name!r}")
    return getattr(import_module(f"dome.api.{name}"), name)
