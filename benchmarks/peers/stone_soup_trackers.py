"""Stone Soup's central GNN and JPDA trackers, on the sightings of a run folder.

Each robot's scan is taken in turn, with every detection's own covariance. A track that leaves the
ground is deleted, as DOME's are.
"""

import datetime
from collections import defaultdict
from typing import NamedTuple

import numpy as np
from stonesoup.dataassociator.neighbour import GNNWith2DAssignment
from stonesoup.dataassociator.probability import JPDAwithEHM2
from stonesoup.functions import gm_reduce_single
from stonesoup.gater.distance import DistanceGater
from stonesoup.hypothesiser.distance import DistanceHypothesiser
from stonesoup.hypothesiser.probability import PDAHypothesiser
from stonesoup.measures import Mahalanobis
from stonesoup.models.measurement.linear import LinearGaussian
from stonesoup.models.transition.linear import (
    CombinedLinearGaussianTransitionModel,
    ConstantVelocity,
)
from stonesoup.predictor.kalman import KalmanPredictor
from stonesoup.types.array import StateVectors
from stonesoup.types.detection import Detection
from stonesoup.types.state import GaussianState
from stonesoup.types.track import Track
from stonesoup.updater.kalman import KalmanUpdater

START = datetime.datetime(2020, 1, 1)


class Tuning(NamedTuple):
    method: str
    noise: float
    """The acceleration's spectral density, in m^2/s^3."""
    gate: float
    """A Mahalanobis distance."""
    patience: float
    """Seconds for which a track is kept without a detection."""
    clutter: float = 0.01
    """For JPDA: false and first detections in a square metre."""


def scans_of(run):
    """By step and robot: the detections, in the world's frame."""
    scans, dt = defaultdict(lambda: defaultdict(set)), run.scenario.dt
    for rows in run.sighting_parts():
        names = "step robot range bearing variance angle_variance pose_x pose_y pose_heading"
        for step, robot, reach, bearing, along, angle, x, y, heading in zip(
            *(rows[name].tolist() for name in names.split()), strict=True
        ):
            cos, sin = np.cos(heading + bearing), np.sin(heading + bearing)
            turn = np.array([[cos, -sin], [sin, cos]])
            noise = turn @ np.diag([along + 1e-6, angle * reach**2 + 1e-6]) @ turn.T
            when = START + datetime.timedelta(seconds=step * dt)
            model = LinearGaussian(4, (0, 2), noise)
            scans[step][robot].add(Detection([x + reach * cos, y + reach * sin], when, model))
    return scans


class Central:
    def __init__(self, tuning, search):
        self.tuning, self.search, self.tracks, self.born = tuning, search, set(), 0
        motion = CombinedLinearGaussianTransitionModel([ConstantVelocity(tuning.noise)] * 2)
        self.predictor = KalmanPredictor(motion)
        self.updater = KalmanUpdater(LinearGaussian(4, (0, 2), 0.01 * np.eye(2)))
        parts = self.predictor, self.updater
        if tuning.method == "GNN":
            hypothesiser = DistanceHypothesiser(*parts, Mahalanobis(), missed_distance=tuning.gate)
            self.associator = GNNWith2DAssignment(hypothesiser)
        else:
            hypothesiser = PDAHypothesiser(
                *parts, tuning.clutter, prob_detect=0.9, prob_gate=0.9999
            )
            self.associator = JPDAwithEHM2(DistanceGater(hypothesiser, Mahalanobis(), tuning.gate))

    def step(self, seconds, scans):
        """Returns a row for each track: identity, x, y, vx, vy, detections, seconds since one."""
        now = START + datetime.timedelta(seconds=seconds)
        for track in self.tracks:
            track.states[:] = [self.predictor.predict(track.state, timestamp=now)]
        for scan in scans:
            unused = set(scan)
            for track, found in self.associator.associate(self.tracks, scan, now).items():
                if self._update(track, found, unused):
                    track.hits, track.seen = track.hits + 1, seconds
            for detection in unused:
                self._start(detection, seconds)
        self.tracks = {track for track in self.tracks if self._is_kept(track, seconds)}
        rows = [
            [one.id, *one.state_vector[[0, 2, 1, 3], 0], one.hits, seconds - one.seen]
            for one in self.tracks
        ]
        return np.array(rows, float).reshape(-1, 7)

    def _update(self, track, found, unused):
        if self.tuning.method == "GNN":
            if found:
                track.append(self.updater.update(found))
                unused.discard(found.measurement)
            return bool(found)
        if not any(found):
            return False
        states = [self.updater.update(one) if one else one.prediction for one in found]
        weights = np.array([float(one.probability) for one in found])
        means = StateVectors([state.state_vector for state in states])
        covariances = np.stack([state.covar for state in states], axis=2)
        track.append(GaussianState(*gm_reduce_single(means, covariances, weights), track.timestamp))
        unused -= {one.measurement for one in found if one and one.probability > 0.1}
        return sum(float(one.probability) for one in found if one) > 0.5

    def _start(self, detection, seconds):
        covariance = np.eye(4) * (self.search.target_speed / 2) ** 2
        covariance[np.ix_((0, 2), (0, 2))] = detection.measurement_model.noise_covar
        x, y = detection.state_vector[:, 0]
        track = Track([GaussianState([x, 0, y, 0], covariance, detection.timestamp)], id=self.born)
        track.hits, track.seen, self.born = 1, seconds, self.born + 1
        self.tracks.add(track)

    def _is_kept(self, track, seconds):
        place = track.state_vector[[0, 2], 0].astype(float) - self.search.corner
        patience = self.tuning.patience if track.hits > 2 else min(self.tuning.patience, 0.5)
        is_inside = ((place > -0.3) & (place < np.add(self.search.size, 0.3))).all()
        return is_inside and seconds - track.seen <= patience
