from collections.abc import Callable, Sequence
from os import PathLike
from typing import Any

from dome.console import Progress
from dome_orchestrator.reproduce import session
from dome_orchestrator.scenario.files import Settings


def reproduce(
    *names: str,
    quick: bool = False,
    runs: int | None = None,
    set: Settings = None,
    methods: str | Sequence[str | type[Any]] = (),
    out: str | PathLike[str] | None = None,
    progress: Progress | None = None,
    on_entry: Callable[[str, dict[str, Any]], None] | None = None,
) -> dict[str, Any]:
    """Make the papers' tables and figures again: those named, those of a named paper, or all.

    ``result["entries"]["dome-fig3a"]["checks"]`` has the paper's numbers beside ours, and
    ``result["report"]`` is the page with the figures. ``methods`` join the paper's where a figure
    compares methods. ``on_entry`` is given each entry as it is finished.
    """
    if isinstance(methods, str):
        methods = [name.strip() for name in methods.split(",") if name.strip()]
    return session.reproduce(
        names,
        quick=quick,
        runs=runs,
        settings=set,
        methods=methods,
        out=out,
        progress=progress,
        on_entry=on_entry,
    )
