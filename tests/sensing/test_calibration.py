"""A sensor's systematic error is learned from landmarks or the truth, and a sound one is let be."""

import numpy as np
import pytest

from dome_agents.filtering.arrays import Lanes
from dome_agents.fuser import Fuser
from dome_agents.sensing.calibration import Calibration
from dome_bus.vectors import Pose, Vec
from dome_bus.wire.sighting import Landmark, sighting_from
from dome_bus.wire.tick import Tick, Truth
from dome_orchestrator.engines.batch import run_seeds
from dome_orchestrator.missions import load_job
from support import briefing, run, write_helix

NOISES = {"range": 0.02, "bearing": 0.003, "elevation": 0.003}
ERRORS = {
    "scale": lambda r, b, e: (r * 1.07, b, e),
    "offset": lambda r, b, e: (r + 0.3, b, e),
    "mounting": lambda r, b, e: (r, b - 0.06, e + 0.04 * np.cos(b)),
    "depth": lambda r, b, e: (r * np.cos(b) * np.cos(e), b, e),
    "barrel": lambda r, b, e: (r, b * 0.95 + 0.1 * b**3, e),
}


def seen(error, dice, step, told, keys=("range", "bearing")):
    """A sighting of a random place in the view, that place, and its right values."""
    pose = Pose.of([*dice.uniform(-5, 5, told.dimensions).tolist(), dice.uniform(-9, 9)])
    r, b, e = dice.uniform(2, 8), dice.uniform(-0.6, 0.6), dice.uniform(-0.3, 0.3)
    e *= told.dimensions == 3
    way = np.cos(e) * np.cos(b + pose.heading), np.cos(e) * np.sin(b + pose.heading), np.sin(e)
    place = pose.position + Vec(np.multiply(way, r).tolist()[: told.dimensions])
    read = {n: v + dice.normal(0, NOISES[n]) for n, v in zip(NOISES, error(r, b, e), strict=True)}
    given = {name: read[name] for name in keys} | {"noise": 0.02, "angle_noise": 0.003}
    right = [dict(zip(NOISES, (r, b, e), strict=True))[name] for name in keys]
    return sighting_from(given, step, pose, told.sensor, told.dimensions), place, right


def misses(error, told, seed=0, keys=("range", "bearing"), wrong=0.0, steps=range(0, 1500, 10)):
    """In standard deviations, of a target's sightings as landmarks come; and which were changed."""
    calibration, dice, found, changed = (
        Calibration(told, Lanes(0)),
        np.random.default_rng(seed),
        [],
        [],
    )
    for step in steps:
        now = error(step) if error.__code__.co_argcount == 1 else error
        (mark, place, _), (target, elsewhere, right) = (
            seen(now, dice, step, told, keys) for _ in "ab"
        )
        landmark = Landmark(mark, elsewhere if dice.random() < wrong else place)
        [out] = calibration.corrected(
            Tick(step, sightings=[target], landmarks=[landmark]), None
        ).sightings
        found.append(np.subtract(out.values, right) / [NOISES[name] for name in keys])
        changed.append(out != target)
    return np.array(found), np.array(changed)


def spread(values):
    return np.sqrt(np.square(values).mean(axis=0)).max()


@pytest.mark.parametrize("wrong", [0.0, 0.1])
@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("error", ERRORS)
def test_an_error_goes_down_to_the_noise_even_if_some_landmarks_are_mistaken(
    error, dimensions, wrong, tmp_path
):
    told = briefing("default", write_helix(tmp_path / "t.csv", dimensions=dimensions))
    found, _ = misses(ERRORS[error], told, keys=list(NOISES)[:dimensions], wrong=wrong)
    assert spread(found[:3]) > 2
    # The terms follow a depth only to its first order.
    assert spread(found[100 if wrong else 40 :]) < (2.0 if error == "depth" else 1.5)


@pytest.mark.parametrize(("key", "error"), [("range", "scale"), ("bearing", "mounting")])
def test_a_range_or_a_bearing_alone(key, error):
    assert spread(misses(ERRORS[error], briefing("default"), keys=[key])[0][60:]) < 1.3


@pytest.mark.parametrize("wrong", [0.0, 0.2])
def test_a_sound_sensor_is_left_untouched(wrong):
    told = briefing("default")
    for seed in range(20):
        assert not misses(lambda r, b, e: (r, b, e), told, seed, wrong=wrong)[1].any()


def test_a_mount_that_is_knocked_is_learned_anew():
    def error(step):
        return lambda r, b, e: (r, b + (0.05 if step < 2000 else -0.05), e)

    found, _ = misses(error, briefing("default"), steps=range(0, 6000, 10))
    assert spread(found[230:300]) < 1.1 * 0.05 / NOISES["bearing"]
    assert spread(found[-100:]) < 3


def test_it_can_be_turned_off():
    assert not misses(ERRORS["scale"], briefing("default", sensors__calibrate=False))[1].any()


def ranges_by_the_truth(scale, late=0, truth_error=lambda step: 0.0, until=600):
    """Each over the true one. The target circles the robot, coming near and going off again."""
    told, pose, dice = briefing("default"), Pose.of([0.0, 0.0, 0.0]), np.random.default_rng(1)
    calibration, ratios = Calibration(told, Lanes(0)), []

    def target(step):
        return (6 + 2 * np.sin(step / 17)) * np.array([np.cos(step / 30), np.sin(step / 30)])

    for step in range(late, 1500):
        truth = Truth(step - late, Vec((target(step - late) + truth_error(step)).tolist()))
        truth, real = truth if step < until else None, np.hypot(*target(step - 0.4))
        given = {"range": real * scale + dice.normal(0, 0.02), "noise": 0.02}
        sighting = sighting_from(given, step - 0.4, pose, told.sensor, 2)
        [out] = calibration.corrected(Tick(step, truth, [sighting]), truth).sightings
        ratios.append(out.values[0] / real)
    return np.array(ratios)


@pytest.mark.parametrize("late", [0, 7])
def test_the_truth_calibrates_for_as_long_again_as_it_has_held(late):
    ratios = ranges_by_the_truth(1.05, late)
    assert ratios[400:900].mean() == pytest.approx(1.0, abs=0.003)
    assert ratios[1200:].mean() == pytest.approx(1.05, abs=0.003)


@pytest.mark.parametrize(
    "truth_error",
    [
        lambda step: np.random.default_rng(step).normal(0, 1, 2),
        lambda step: np.array([0.8, -0.3]),
        lambda step: np.array([0.002, 0.001]) * step,
    ],
    ids=["noise", "bias", "drift"],
)
def test_a_faulty_truth_is_not_taken_for_the_sensors_error(truth_error):
    assert (ranges_by_the_truth(1.0, truth_error=truth_error) == ranges_by_the_truth(1.0)).all()


@pytest.mark.parametrize("kind", ["polar", "split", "position"])
def test_a_fuser_learns_from_landmarks(kind):
    def sightings(x, y, **more):
        r, b = np.hypot(x, y) * 1.1, np.arctan2(y, x) + 0.05
        if kind == "position":
            return [{"position": (r * np.cos(b), r * np.sin(b)), **more}]
        is_split = kind == "split" and not more
        return [{"range": r}, {"bearing": b}] if is_split else [{"range": r, "bearing": b, **more}]

    fuser = Fuser(0, 1, speed=0.5)
    for step in range(300):
        place = [(3.0, 1.0), (6.0, -2.0), (4.0, 0.0)][step // 10 % 3]
        given = [*sightings(5.0, 0.5), *sightings(*place, landmark=place)]
        fuser.share(step, sightings=given, pose=(0, 0, 0))
        fused = fuser.fuse([])
    assert fused.ahead == pytest.approx((5.0, 0.5), abs=0.03)


@pytest.mark.parametrize("method", ["dome", "central"])
def test_a_stack_calibrates_as_its_robots_do(method, tmp_path):
    sensors = {"kind": "range-bearing", "biased": 1, "bias": 0, "compass_bias": 0.2, "bias_on": 1e6}
    keys = {
        "steps": 450,
        "fusion": {"method": method},
        "truth": {"every": 5},
        "swarm": {"robots": 3},
    }
    keys["sensors"] = sensors | {"detection": 0.8, "bias_off": 0.01}
    [stacked] = run_seeds([load_job(keys)], [1, 2])
    alone, raw = run(tmp_path, keys, seed=2), run(tmp_path, keys, seed=2, sensors__calibrate=False)
    assert stacked[1].figures["mean_error"] == pytest.approx(alone["mean_error"], rel=1e-12)
    assert alone["onboard_error"] < 0.95 * raw["onboard_error"]
