"""``dome-plus`` on real sightings, beside a central Stone Soup filter and the last sighting.

    python benchmarks/recorded.py [RECORDING]

Each thing that is seen is the target in turn. Without a recording it makes one up. The sightings
must be ranges with bearings, in 2-D.
"""

import subprocess
import sys
import time
from datetime import datetime, timedelta
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from stonesoup.models.measurement.nonlinear import CartesianToBearingRange
from stonesoup.models.transition import linear
from stonesoup.predictor.kalman import KalmanPredictor
from stonesoup.types.angle import Bearing
from stonesoup.types.detection import Detection
from stonesoup.types.hypothesis import SingleHypothesis
from stonesoup.types.state import GaussianState
from stonesoup.updater.kalman import ExtendedKalmanUpdater

import dome
from dome_agents.sensing.geometry import as_position
from dome_bus.wire.sighting_rows import from_row
from dome_orchestrator.engines.batch import run_seeds
from dome_orchestrator.metrics.contact import in_contact
from dome_orchestrator.missions import load_job
from dome_orchestrator.tracking.calibrated import with_calibrated_sightings

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from recordings.made import session, write_tables

EPOCH, LIFETIME = datetime(2030, 1, 1), 5.0
TUNINGS = list(product((0.1, 0.25, 0.6), (0.005, 0.015, 0.04), (0.01, 0.03)))
"""Stone Soup gets the best of these on this very recording: the process noise in S, the range's
relative error, and the bearing's."""
LOSSY_LINE = {"swarm.topology": "line", "network.drop": 0.3}
LINE_SEEDS = 3


def sightings_of(plan):
    return [(int(row[1]), from_row(row[1:], 2)) for row in plan.playback.sightings.tolist()]


def scored(plan, ahead):
    """The error in contact, and over all steps."""
    horizon, is_seen = plan.scenario.horizon, np.zeros(len(ahead), bool)
    is_seen[plan.playback.sightings[:, 1].astype(int)] = True
    errors = np.linalg.norm(ahead[:-horizon] - plan.track[horizon:], axis=1)
    contact = in_contact(is_seen, plan.scenario.dt)[:-horizon]
    return np.nanmean(errors[contact]), np.nanmean(errors)


def last_sighting(plan):
    ahead = np.full(plan.track.shape, np.nan)
    for step, sighting in sightings_of(plan):
        ahead[step:] = as_position(sighting).values
    return scored(plan, ahead)


def stone_soup(plan, agility, of_range, of_bearing):
    """An extended Kalman filter at constant velocity, which coasts, holds and restarts as ours do.

    Stone Soup's work is at the sightings. The forecasts between them are drawn in NumPy.
    """
    motion = linear.ConstantVelocity((agility * plan.scale) ** 2)
    predictor = KalmanPredictor(linear.CombinedLinearGaussianTransitionModel([motion] * 2))
    updater, dt, state = ExtendedKalmanUpdater(None), plan.scenario.dt, None
    ahead = np.full(plan.track.shape, np.nan)
    for step, sighting in sightings_of(plan):
        (reach, bearing), when = sighting.values, EPOCH + timedelta(seconds=sighting.step * dt)
        if state is None or (when - state.timestamp).total_seconds() > LIFETIME:
            x, y = as_position(sighting).values
            spreads = np.array([reach, 0.5 * plan.scale] * 2)
            state = GaussianState([x, 0, y, 0], np.diag(spreads**2), when)
        model = CartesianToBearingRange(
            ndim_state=4,
            mapping=(0, 2),
            noise_covar=np.diag([of_bearing**2, (of_range * reach) ** 2]),
            translation_offset=np.array(sighting.pose.position)[:, None],
            rotation_offset=np.array([[0], [0], [sighting.pose.heading]]),
        )
        detection = Detection([Bearing(bearing), reach], timestamp=when, measurement_model=model)
        state = updater.update(
            SingleHypothesis(predictor.predict(state, timestamp=when), detection)
        )
        mean = np.array(state.state_vector, float).ravel()
        ages = np.minimum((np.arange(step, len(ahead)) - sighting.step) * dt, LIFETIME)
        ahead[step:] = mean[::2] + np.outer(ages + plan.scenario.horizon * dt, mean[1::2])
    return scored(plan, ahead)


def ours(keys, seeds=1):
    [outcomes] = run_seeds([load_job(None, None, keys)], list(range(1, seeds + 1)))
    return np.mean(
        [[one.figures[f"{n}_error"] for n in ("contact", "mean")] for one in outcomes], 0
    )


def row(name, measure, cases):
    began = time.perf_counter()
    contact, overall = np.transpose(list(map(measure, cases)))
    seconds = (time.perf_counter() - began) / len(cases)
    cells = (
        " ".join(f"{error:6.3f}" for error in (*one, one.mean())) for one in (contact, overall)
    )
    print(f"{name:28}{'  |'.join(cells)}  |{seconds:6.2f} s", flush=True)


def table(path, targets, has_landmarks):
    print(f"\n{'With' if has_landmarks else 'Without'} landmarks; targets {', '.join(targets)}")
    print("The error in contact (m) and its mean | over all steps | the time for one target")
    given = {"recording.path": str(path), "recording.landmarks": has_landmarks}
    cases = [given | {"recording.target": target} for target in targets]
    plans = [with_calibrated_sightings(load_job(None, None, keys).plan) for keys in cases]
    for method in ("dome-plus", "central", "icf", "dome", "alone"):
        row(method, ours, [keys | {"fusion.method": method} for keys in cases])
    for method in ("dome-plus", "icf", "dome"):
        lines = [keys | LOSSY_LINE | {"fusion.method": method} for keys in cases]
        row(f"{method}, on a lossy line", lambda keys: ours(keys, LINE_SEEDS), lines)
    best = min(TUNINGS, key=lambda one: sum(stone_soup(plan, *one)[0] for plan in plans))
    row("Stone Soup", lambda plan: stone_soup(plan, *best), plans)
    row("the last sighting", last_sighting, plans)
    print(f"Stone Soup's best tuning was {best}")


def main(path):
    targets = list(dome.recording(path)["subjects"])
    for has_landmarks in (False, True):
        table(path, targets, has_landmarks)
    print()
    chosen = "--recording", path, "--set", f"recording.target={targets[-2:][0]}"
    with TemporaryDirectory() as folder:
        for words in (("recording", path), ("run", *chosen, "--out", folder), ("compare", *chosen)):
            began = time.perf_counter()
            subprocess.run([sys.executable, "-m", "dome", *words], check=True, capture_output=True)
            print(f"dome {words[0]}: {time.perf_counter() - began:.1f} s")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        made_up = write_tables(Path(scratch) / "made", session(120.0, scale=1.05, blind=(40, 70)))
        main(sys.argv[1] if sys.argv[1:] else made_up)
