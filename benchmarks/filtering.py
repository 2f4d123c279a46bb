"""An update beside Stone Soup's on the same sightings, and a thousand runs of ``pursuit``.

Each step has six cameras' ranges and bearings. Stone Soup runs one extended Kalman filter on them,
and DOME its three. The last row adds the learned forecast and the radius.
"""

import statistics
import time
from datetime import datetime, timedelta

import numpy as np
from stonesoup.models.measurement.nonlinear import CartesianToBearingRange
from stonesoup.models.transition import linear
from stonesoup.predictor.kalman import ExtendedKalmanPredictor
from stonesoup.types.angle import Bearing
from stonesoup.types.detection import Detection
from stonesoup.types.hypothesis import SingleHypothesis
from stonesoup.types.state import GaussianState
from stonesoup.updater.kalman import ExtendedKalmanUpdater

import dome
from dome_agents.filtering.arrays import Lanes
from dome_agents.fusion.plus.horizon import Horizon
from dome_agents.fusion.plus.track import Track
from dome_agents.fusion.plus.tuning import Tuning
from dome_agents.sensing.reports import Reporter
from dome_bus.vectors import Pose
from dome_bus.wire.sighting import sighting_from
from dome_orchestrator.engines.stacked.stack import keep_memory_at_hand
from dome_orchestrator.missions import load_job

STEPS, CAMERAS, LANES, ROUNDS = 200, 6, 1000, 5
BRIEFING = load_job("pursuit").plan.briefing(0, [0.0] * 3)
START = datetime(2030, 1, 1)


def target(step):
    return 60 * np.array([np.cos(step / 60), np.sin(step / 60)])


def sightings():
    rng = np.random.default_rng(0)
    for step in range(STEPS):
        scan = []
        for angle in np.arange(CAMERAS):
            place = target(step) - 20 * np.array([np.cos(angle), np.sin(angle)])
            keys = {"range": 20 + rng.normal(), "bearing": 0.01745 * rng.normal()}
            pose = Pose.of([*place.tolist(), float(angle)])
            scan.append(sighting_from(keys, step, pose, BRIEFING.sensor, 2))
        yield scan


def stone_soup(scans):
    """Its detections, with their models, are made before the clock starts."""
    detections = [
        [
            Detection(
                [Bearing(one.values[1]), one.values[0]],
                timestamp=START + timedelta(seconds=one.step / 10),
                measurement_model=CartesianToBearingRange(
                    ndim_state=6,
                    mapping=(0, 3),
                    noise_covar=np.diag(one.noise[::-1]),
                    translation_offset=np.array(one.pose.position)[:, None],
                    rotation_offset=np.array([[0], [0], [one.pose.heading]]),
                ),
            )
            for one in scan
        ]
        for scan in scans
    ]
    motion = linear.CombinedLinearGaussianTransitionModel([linear.ConstantAcceleration(2.0)] * 2)
    predictor, updater = ExtendedKalmanPredictor(motion), ExtendedKalmanUpdater(None)
    state = GaussianState([60, 0, 0, 0, 0, 0], np.diag([4, 100, 9] * 2), START)
    started = time.perf_counter()
    for scan in detections:
        state = predictor.predict(state, timestamp=scan[0].timestamp)
        for detection in scan:
            state = updater.update(SingleHypothesis(state, detection))
    return (time.perf_counter() - started) / STEPS, np.array(state.mean, float)[[0, 3], 0]


def ours(scans, lanes, with_horizon=False):
    """So are its reports. The update includes the gate, the trust and the forecast."""
    reporter, steps = Reporter(BRIEFING, Lanes(0.0)), []
    for scan in scans:
        rows = [reporter.report([one], robot) for robot, one in enumerate(scan)]
        steps.append(np.array([*rows, rows[0] * 0]))
    track, spent = Track(Tuning(), BRIEFING, CAMERAS + 1, lanes), 0.0
    horizon, fresh = Horizon(track), np.ones((CAMERAS + 1, lanes), bool)
    fresh[-1] = False
    for step, reports in enumerate(steps):
        reports, started = np.tile(reports, lanes), time.perf_counter()
        track.update(step, reports, fresh)
        if with_horizon:
            horizon.forecast(step, None)
        spent += time.perf_counter() - started
    return spent / STEPS / lanes, track.outlook.state[0, :, 0]


def main():
    keep_memory_at_hand()
    scans = list(sightings())
    contenders = {
        "Stone Soup": lambda: stone_soup(scans),
        "one robot": lambda: ours(scans, 1),
        f"a batch of {LANES:,}": lambda: ours(scans, LANES),
        "one robot, with the horizon": lambda: ours(scans, 1, with_horizon=True),
    }
    rounds = [[contender() for contender in contenders.values()] for _ in range(ROUNDS)]
    medians = [statistics.median(one[0] for one in column) for column in zip(*rounds, strict=True)]
    for name, seconds, (_, position) in zip(contenders, medians, rounds[0], strict=True):
        error = np.linalg.norm(position - target(STEPS - 1))
        print(
            f"{name:30}{seconds * 1e6:8.1f} us{medians[0] / seconds:7.1f} times; {error:.2f} m off"
        )
    thousand = dome.compare("pursuit", methods="dome-plus", runs=1000, workers=2)
    print(f"1,000 runs of pursuit on two cores: {thousand.seconds:.1f} s")


if __name__ == "__main__":
    main()
