"""Pedestrians: each robot's tracks over links that drop 30%, beside Stone Soup's central trackers.

    python benchmarks/crowd.py [FILE ...] [--seed N] [--tune]

Stone Soup gets every detection of the same run at once. For each of its figures, it reports those
of its tracks that make that figure best. With --tune it also tries the whole grid of its settings.
Without a file, the people are simulated.
"""

import argparse
import itertools
import time
from tempfile import TemporaryDirectory

import numpy as np
from peers.stone_soup_trackers import Central, Tuning, scans_of

import dome
from dome_agents.search.tracks.picture import Picture
from dome_agents.search.tracks.scans import Scanner
from dome_bus.vectors import Pose
from dome_bus.wire.sighting_rows import from_row, sighting_columns
from dome_bus.wire.tick import Tick
from dome_orchestrator.search.scores import Scorer

TUNED = [Tuning(method, noise, 5.5, 3.0) for method in ("GNN", "JPDA") for noise in (0.01, 0.03)]
GRID = [
    Tuning(method, *values)
    for method in ("GNN", "JPDA")
    for values in itertools.product((0.003, 0.01, 0.03, 0.1), (4.0, 5.5), (1.0, 3.0, 6.0))
]
LEAST_DETECTIONS = 1, 2, 3, 5
LONGEST_COAST = 0.5, 1.1, 1.7, 2.5, 3.5, 6.0


def scored(run, tracks_by_step):
    scorer = Scorer(run.plan, run.steps)
    for step, tracks in enumerate(tracks_by_step):
        scorer.add_beliefs(step, [tracks[:, 2:4].copy()], {0: tracks})
    return scorer.outcome().figures


def stone_soup(run, scans, tuning):
    """Its figures for each choice of tracks to report, and its CPU seconds."""
    tracker, dt = Central(tuning, run.scenario.search), run.scenario.dt
    started = time.process_time()
    steps = [tracker.step(step * dt, scans[step].values()) for step in range(run.steps)]
    seconds = time.process_time() - started

    def reported(rows, least, longest):
        rows = rows[(rows[:, 5] >= least) & (rows[:, 6] <= longest)]
        ahead = rows[:, 1:3] + rows[:, 3:5] * run.scenario.horizon * dt
        return np.column_stack([rows[:, 0], rows[:, 5], rows[:, 1:5], ahead, rows[:, 6]])

    choices = itertools.product(LEAST_DETECTIONS, LONGEST_COAST)
    return [scored(run, (reported(rows, *one) for rows in steps)) for one in choices], seconds


def our_filter_alone(run):
    """One filter on all the scans, as Stone Soup's is: its figures, and its CPU seconds."""
    scenario, robots = run.scenario, run.scenario.swarm.robots
    seen = {}
    for rows in run.sighting_parts():
        columns = np.column_stack([rows[name] for name in sighting_columns(2)]).tolist()
        for robot, row in zip(rows["robot"].tolist(), columns, strict=True):
            seen.setdefault((int(row[0]), robot), []).append(from_row(row, 2))
    rows = run.telemetry_columns("x", "y", "heading")
    poses = list(map(Pose.of, np.column_stack([rows["x"], rows["y"], rows["heading"]]).tolist()))
    scanners = [Scanner(run.plan.briefing(robot)) for robot in range(robots)]
    picture = Picture(scenario.search, scenario.dt, scenario.horizon, robots)
    corner, steps = np.array([0, 0, *scenario.search.corner, 0, 0, *scenario.search.corner, 0]), []
    started = time.process_time()
    for step in range(run.steps):
        picture.predict(step)
        for robot, scanner in enumerate(scanners):
            tick, pose = Tick(step, None, seen.get((step, robot), [])), poses[step * robots + robot]
            picture.update(scanner.of_tick(tick, pose, pose))
        picture.conclude(step)
        steps.append(picture.report() + corner)
    seconds = time.process_time() - started
    return scored(run, steps), seconds


def show(name, choices, seconds):
    closest = min(choices, key=lambda figures: figures["gospa"])
    truest = max(choices, key=lambda figures: figures["idf1"])
    print(
        f"{name:52}{closest['gospa']:8.3f}{truest['idf1']:8.3f}{truest['identity_switches']:10.0f}"
        f"{closest['horizon_error']:10.3f}{seconds:10.2f}",
        flush=True,
    )


def compare(track, seed, tunings):
    with TemporaryDirectory() as folder:
        settings = {"network.drop": 0.3, "seed": seed}
        run = dome.run("crowd", track=track, set=settings, engine="batch", out=folder)
        print(f"\n{track or 'Simulated'}: {run.steps} steps")
        print(f"{'':52}{'GOSPA':>8}{'IDF1':>8}{'Switches':>10}{'Ahead':>10}{'Seconds':>10}")
        show(
            "DOME's robots; the time is the whole simulation's",
            [run.summary],
            run.record["seconds"],
        )
        figures, seconds = our_filter_alone(run)
        show("DOME's filter, central", [figures], seconds)
        scans = scans_of(run)
        for tuning in tunings:
            show(f"Stone Soup {tuple(tuning)}", *stone_soup(run, scans, tuning))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tracks", nargs="*")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--tune", action="store_true")
    options = parser.parse_args()
    for track in options.tracks or [None]:
        compare(track, options.seed, GRID if options.tune else TUNED)
