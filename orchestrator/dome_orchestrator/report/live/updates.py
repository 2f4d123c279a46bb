"""Follows a run folder as it grows, and turns its new parts into updates for the page."""

import math
import threading
import time
from collections import deque
from pathlib import Path
from typing import Any

from dome_bus.errors import BadInput
from dome_orchestrator.missions import MISSIONS
from dome_orchestrator.report.page import Stats, banner, block_html
from dome_orchestrator.report.page_data import REPLAY_NUMBERS, PageData
from dome_orchestrator.report.run import (
    fault_spans,
    headline_of,
    title_of,
    viewer_page,
)
from dome_orchestrator.runs.folder import Run
from dome_orchestrator.runs.parquet import read_columns

FRAMES_A_SECOND = 25
NUMBERS_A_SECOND = 50_000
REST = 9
"""After work, this rests this many times as long, however many browsers ask."""
_MOST_PARTS_AT_ONCE = 100


class Updates:
    def __init__(self, folder: Path) -> None:
        self._run = run = Run(folder, MISSIONS, check=False)
        self._scenario = scenario = run.scenario
        self._data = data = PageData(run, scenario.steps)
        if scenario.clock == "realtime":
            seconds = max(1 / FRAMES_A_SECOND, data.frame_size / NUMBERS_A_SECOND)
            data.every = max(1, math.floor(seconds / scenario.dt))
        self._title = title_of(run)
        self.page = viewer_page(run, data, banner(self._title, "Starting", None), "", None)
        self._lock = threading.Lock()
        self._read = {"world": 0, "telemetry": 0}
        self._pieces: deque[tuple[int, str, dict[str, Any]]] = deque()
        self._count = self._size = self._delivered = 0
        self._state: dict[str, Any] = {}
        self._rest_until = 0.0

    def update(self, since: int) -> dict[str, Any]:
        """The run's state, and the pieces of replay from number ``since`` on."""
        with self._lock:
            start, used = time.monotonic(), time.thread_time()
            if start >= self._rest_until:
                self._refresh()
                self._rest_until = start + REST * (time.thread_time() - used)
            new = [(table, piece) for number, table, piece in self._pieces if number >= since]
            return self._state | {
                "next": self._count,
                "world": [piece for table, piece in new if table == "world"],
                "rows": [piece for table, piece in new if table == "telemetry"],
            }

    def check_link(self, first: int, second: int) -> None:
        """Cutting a link that is not there would look like a swarm that shrugged it off."""
        pairs = self._data.setting()["pairs"]
        if first == second or (pairs and sorted([first, second]) not in pairs):
            linked = sorted(sum(pair) - first for pair in pairs if first in pair)
            raise BadInput(f"robot {first} has no link to {second}; its links are to {linked}")

    def wake(self) -> None:
        """Have the next update read the folder, rested or not."""
        self._rest_until = 0.0

    def _refresh(self) -> None:
        run, data, behind = Run(self._run.folder, MISSIONS, check=False), self._data, False
        for table, done in self._read.items():
            parts = run.parts(table)[done:]
            behind |= len(parts) > _MOST_PARTS_AT_ONCE
            for path in parts[:_MOST_PARTS_AT_ONCE]:
                if table == "world":
                    piece = data.add_world(read_columns(path))
                else:
                    rows = read_columns(path, ["step", "robot", *data.columns])
                    self._delivered += int(rows["received"].sum())
                    piece = data.add_rows(rows)
                self._read[table] += 1
                self._keep(table, piece)
        over = not behind and (run.folder / "summary.json").exists()
        self._state = {
            "curves": data.curves(),
            "faults": fault_spans(run),
            "top": self._top(run, over),
            "over": over,
        }
        self._state |= data.charts.of_whole_run(run, over)

    def _keep(self, table: str, piece: dict[str, Any]) -> None:
        """Only as much of the replay as a page holds."""
        self._pieces.append((self._count, table, piece))
        self._count += 1
        self._size += _size_of(piece)
        while self._size > REPLAY_NUMBERS:
            self._size -= _size_of(self._pieces.popleft()[2])

    def _top(self, run: Run, over: bool) -> str:
        scenario = self._scenario
        values: dict[str, object] = {
            "Time": f"{run.steps * scenario.dt:,.0f} of {scenario.steps * scenario.dt:,.0f} s"
        }
        sentence, figures = self._data.charts.so_far()
        values |= figures
        values |= {
            "Shares sent": run.record["sent"],
            "Delivered": self._delivered,
            "Dropped": sum(run.record["dropped"].values()),
        }
        verdict = headline_of(run) if over else (f"Running. {sentence}".rstrip(), None)
        return banner(self._title, *verdict) + block_html(Stats(values))


def _size_of(piece: dict[str, Any]) -> int:
    return 1 + 10 * len(piece["step"]) + 2 * len(piece.get("heard", ()))
