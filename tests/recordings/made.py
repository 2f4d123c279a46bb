"""One made-up session of three robots and a target, and the files that it might be saved as."""

import numpy as np
import pandas as pd

import dome

START = 1.7e9
LANDMARKS = {11: (4.0, 1.0), 12: (-3.0, 3.5), 13: (0.5, -4.0), 14: (0.0, 0.5)}
ROBOTS, TARGET = (1, 2, 3), 4


def target(times):
    return np.column_stack([2 * np.cos(times / 4), 1.5 * np.sin(times / 3)])


def pose(robot, times):
    """Each circles the middle, and looks at it give or take half a radian."""
    angle = 2.1 * robot + times / 15
    heading = angle + np.pi + 0.5 * np.sin(times / 2 + robot)
    return np.column_stack([5 * np.cos(angle), 5 * np.sin(angle), heading])


def wrapped(angles):
    return (angles + np.pi) % (2 * np.pi) - np.pi


def session(seconds=20.0, scale=1.0, turn=0.0, blind=(0, 0), seed=1):
    """Tables by name. Ranges are ``scale`` times too long, and bearings off by ``turn``."""
    noise, clock = np.random.default_rng(seed).normal, np.arange(0, seconds + 0.01, 0.05)
    poses, sightings = [], []
    for robot in ROBOTS:
        x, y, heading = pose(robot, clock).T
        poses.append({"time": clock, "robot": robot, "x": x, "y": y, "heading": wrapped(heading)})
        times = np.arange(0.031 * robot, seconds, 1 / (2 + robot)).round(3)
        own = pose(robot, times)
        for subject, places in (TARGET, target(times)), *LANDMARKS.items():
            x, y = (places - own[:, :2]).T
            bearing = wrapped(np.arctan2(y, x) - own[:, 2])
            rows = np.abs(bearing) < 0.7
            rows &= (subject != TARGET) | (times < blind[0]) | (times >= blind[1])
            seen = {
                "range": (np.hypot(x, y) * scale + noise(0, 0.02, len(x)))[rows],
                "bearing": (bearing + turn + noise(0, 0.004, len(x)))[rows],
            }
            sightings.append({"time": times[rows], "robot": robot, "subject": subject, **seen})
    x, y = target(clock).T
    tables = {
        "poses": pd.concat(map(pd.DataFrame, poses), ignore_index=True),
        "sightings": pd.concat(map(pd.DataFrame, sightings), ignore_index=True),
        "truth": pd.DataFrame({"time": clock, "x": x, "y": y}),
    }
    tables = {name: one.assign(time=one.time + START).round(6) for name, one in tables.items()}
    rows = [(name, *place) for name, place in LANDMARKS.items()]
    return tables | {"landmarks": pd.DataFrame(rows, columns=["landmark", "x", "y"])}


def write_tables(folder, tables, **options):
    folder.mkdir()
    for name, table in tables.items():
        if table is not None:
            table.to_csv(folder / f"{name}.csv", index=False, **options)
    return folder


def run(recording, engine="batch", **options):
    settings = {name.replace("__", "."): value for name, value in options.items()}
    out = recording.parent / "runs"
    return dome.run(recording=recording, set=settings, engine=engine, out=out, report=False)
