"""The ``run_swarm`` fixture. pytest finds it by itself wherever DOME is installed."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

import dome
from dome_orchestrator.scenario.files import Settings, Source, parse_settings

if TYPE_CHECKING:
    from dome_orchestrator.engines.processes.swarm import Swarm
    from dome_orchestrator.runs.folder import Run


class SwarmRunner:
    """Runs scenarios in the test's own folder. Other keywords are those of ``dome.run``."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._started: list[Swarm] = []

    def __call__(self, scenario: Source = None, **options: Any) -> Run:
        """Run with ``faults=[...]`` and ``expect={...}``. A failure or a miss fails the test."""
        __tracebackhide__ = True
        options.setdefault("report", False)
        return self.check(dome.run(scenario, **self._options(**options)))

    async def in_background(self, scenario: Source = None, **options: Any) -> Run:
        """The same for asyncio tests, whose loop goes on meanwhile."""
        __tracebackhide__ = True
        return await asyncio.to_thread(self, scenario, **options)

    def start(self, scenario: Source = None, **options: Any) -> Swarm:
        """A running swarm, for ``inject`` and ``lift``. It is stopped when the test ends."""
        self._started.append(dome.start(scenario, **self._options(**options)))
        return self._started[-1]

    @staticmethod
    def check(run: Run) -> Run:
        __tracebackhide__ = True
        if not run["passed"]:
            misses = [
                f"{verdict['key']} = {verdict['limit']:g}: {verdict['detail']}"
                for verdict in run["expectations"]
                if not verdict["met"]
            ]
            pytest.fail("\n".join([*misses, f"The run {run['status']}; it is in {run.folder}"]))
        return run

    def _options(
        self,
        faults: Sequence[Mapping[str, Any]] | None = None,
        expect: Mapping[str, float] | None = None,
        set: Settings = None,
        **others: Any,
    ) -> dict[str, Any]:
        keys = parse_settings(set) | {f"expect.{k}": v for k, v in (expect or {}).items()}
        if faults is not None:
            keys["faults"] = faults
        return {"set": keys, "out": self._folder} | others

    def close(self) -> None:
        for swarm in self._started:
            swarm.stop()
            swarm.wait()


@pytest.fixture
def run_swarm(tmp_path: Path) -> Iterator[SwarmRunner]:
    runner = SwarmRunner(tmp_path / "run")
    yield runner
    runner.close()
