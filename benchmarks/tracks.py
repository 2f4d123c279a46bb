"""Loading a million-row track, beside the time that PyArrow takes to read the same file."""

import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from dome_bus.settings.target import Target
from dome_orchestrator.tracks import read_track

ROWS = 1_000_000
REPEATS = 9


def tables():
    t = np.arange(ROWS) * 0.01
    noise = np.random.default_rng(0).normal(0, 0.002, (3, ROWS))
    x, y, z = np.round(np.add([30 * np.cos(t / 9), 20 * np.sin(t / 7), np.sin(t)], noise), 6)
    pose = dict(zip(("qw", "qx", "qy", "qz"), np.round(noise[[0, 1, 2, 0]], 6), strict=True))
    stamps = 1_700_000_000 * 10**9 + np.arange(ROWS) * 10**7
    yield "time, x, y, z", {"time": np.round(t, 2), "x": x, "y": y, "z": z}
    yield "nanoseconds and a pose", {"timestamp": stamps, "x": x, "y": y, "z": z} | pose
    degrees = {"lat": np.round(50 + y / 1e5, 8), "lon": np.round(8 + x / 1e5, 8), "alt": z}
    yield "dates, latitude, longitude", {"time": stamps.astype("datetime64[ns]")} | degrees


def seconds(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def load(path):
    track = read_track(Target(track=str(path)))
    assert track.summary()["points"] == ROWS


def main():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "track.csv"
        for name, columns in tables():
            pyarrow.csv.write_csv(pa.table(columns), path)
            pairs = [
                (seconds(pyarrow.csv.read_csv, path), seconds(load, path)) for _ in range(REPEATS)
            ]
            floor, ours = map(statistics.median, zip(*pairs[1:], strict=True))
            print(
                f"{name:28} PyArrow {floor * 1e3:4.0f} ms, read_track {ours * 1e3:4.0f} ms: "
                f"{ours / floor:.2f} times (target: at most 2)"
            )


if __name__ == "__main__":
    main()
