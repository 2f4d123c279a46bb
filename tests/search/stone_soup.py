"""Stone Soup's PHD update, OSPA and GOSPA, set up on plain arrays. The benchmark uses them too."""

from datetime import datetime

import numpy as np
from stonesoup.metricgenerator.ospametric import GOSPAMetric, OSPAMetric
from stonesoup.models.measurement.linear import LinearGaussian
from stonesoup.types.detection import Detection, MissedDetection
from stonesoup.types.hypothesis import SingleHypothesis
from stonesoup.types.multihypothesis import MultipleHypothesis
from stonesoup.types.prediction import TaggedWeightedGaussianStatePrediction
from stonesoup.types.state import State
from stonesoup.updater.kalman import KalmanUpdater
from stonesoup.updater.pointprocess import PHDUpdater

NOW = datetime(2000, 1, 1)


def stone_soup_ospa(first, second, cutoff):
    """A function that gives the distance at p = 1."""
    metric = OSPAMetric(c=cutoff, p=1)
    states = [[State(point, timestamp=NOW) for point in points] for points in (first, second)]
    return lambda: metric.compute_OSPA_distance(*states).value


def stone_soup_update(search, means, weights, detections, gate=np.inf):
    """A function that gives the updated components, each tagged with its prior's index plus one.

    A component has the spread of a cell. Pairs further apart than ``gate`` are left out.
    """
    model = LinearGaussian(2, (0, 1), search.noise**2 * np.eye(2))
    spread = search.cell_side**2 / 12 * np.eye(2)
    priors = [
        TaggedWeightedGaussianStatePrediction(mean, spread, weight=weight, tag=tag, timestamp=NOW)
        for tag, (mean, weight) in enumerate(zip(means, weights, strict=True), 1)
    ]
    updater = PHDUpdater(
        KalmanUpdater(model),
        clutter_spatial_density=search.clutter,
        prob_detection=1 - search.miss,
    )

    def update():
        hypotheses = []
        for point in detections:
            detection = Detection(point, timestamp=NOW, measurement_model=model)
            near = np.flatnonzero(np.linalg.norm(means - point, axis=1) < gate)
            hypotheses.append([SingleHypothesis(priors[index], detection) for index in near])
        hypotheses.append([SingleHypothesis(p, MissedDetection(timestamp=NOW)) for p in priors])
        return updater.update([MultipleHypothesis(each) for each in hypotheses]).components

    return update


def stone_soup_gospa(first, second, cutoff, order):
    states = [[State(point, timestamp=NOW) for point in points] for points in (first, second)]
    metric, _ = GOSPAMetric(c=cutoff, p=order).compute_gospa_metric(*states)
    return metric.value["distance"]
