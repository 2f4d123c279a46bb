"""Runs entries, and leaves a folder: report.html, figures/ and results.json."""

import json
import time
from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import Any

import numpy as np

from dome_bus import VERSION
from dome_bus.errors import BadInput
from dome_orchestrator.files.disk import write_file
from dome_orchestrator.report.page import Block, Heading, Table, write_page
from dome_orchestrator.reproduce import catalogue
from dome_orchestrator.reproduce.entry import Finding, Setup
from dome_orchestrator.runs.writer import claim_folder
from dome_orchestrator.scenario.files import Settings, parse_settings
from dome_orchestrator.studies.workers import Workers

FORMAT_VERSION = 1
MAX_RUNS = 10_000


def reproduce(
    wanted: Sequence[str],
    *,
    quick: bool,
    runs: int | None,
    settings: Settings,
    methods: Sequence[str | type[Any]],
    out: str | PathLike[str] | None,
    progress: Callable[[int, int], None] | None,
    on_entry: Callable[[str, dict[str, Any]], None] | None,
) -> dict[str, Any]:
    """However it ends, the folder has every entry that was finished."""
    names, changes = catalogue.choose(wanted), parse_settings(settings)
    if runs is not None and not (isinstance(runs, int) and 1 <= runs <= MAX_RUNS):
        raise BadInput(f"runs must be a whole number from 1 to {MAX_RUNS:,}, not {runs!r}")
    if type(seed := changes.get("seed", 1)) is not int:
        raise BadInput(f"seed must be a whole number, not {seed!r}")
    folder = claim_folder(out, "reproduce")
    result: dict[str, Any] = {
        "format": FORMAT_VERSION,
        "version": VERSION,
        "folder": str(folder),
        "report": str(folder / "report.html"),
        "quick": quick,
        "set": _plain(changes),
        "entries": {},
    }
    blocks: list[Block] = []
    try:
        with Workers() as workers:
            setup = Setup(folder, workers, quick, runs, changes, methods, progress)
            for name in names:
                module, started = catalogue.ENTRIES[name], time.perf_counter()
                finding: Finding = module.reproduce(setup)
                entry = result["entries"][name] = {
                    "title": module.TITLE,
                    "verdict": finding.verdict,
                    "runs": finding.runs,
                    "seconds": round(time.perf_counter() - started, 2),
                    "checks": _plain([check._asdict() for check in finding.checks]),
                    "data": _plain(finding.data),
                }
                write_file(folder / "results.json", json.dumps(result, allow_nan=False))
                blocks += _section(name, module.TITLE, finding)
                if on_entry:
                    on_entry(name, entry)
    finally:
        if blocks:
            write_page(folder / "report.html", "dome reproduce", _headline(result), blocks)
        if not any((folder / "logs").iterdir()):
            (folder / "logs").rmdir()
        if not any(folder.iterdir()):
            folder.rmdir()
    return result


def _section(name: str, title: str, finding: Finding) -> list[Block]:
    caption = f"Runs for each point: {finding.runs}"
    checks = Table(("Quantity", "Paper", "Ours"), finding.checks, caption)
    return [Heading(f"{name}: {title}"), finding.verdict, checks, *finding.blocks]


def _headline(result: Mapping[str, Any]) -> str:
    changed = ", ".join(f"{name} = {value}" for name, value in result["set"].items())
    return (
        "The published results beside ours"
        + (", in a first look with few runs" if result["quick"] else "")
        + (f", with {changed}" if changed else "")
    )


def _plain(value: Any) -> Any:
    """For JSON, where an undefined figure is null."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(name): _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return value if np.isfinite(value) else None
    return value if value is None or isinstance(value, int | str) else str(value)
