"""A sensor's systematic error is learned from landmarks or the truth, and a sound one is let be."""

import numpy as np
import pytest

from dome_agents.filtering.arrays import Lanes
from dome_agents.fuser import Fuser
from dome_agents.sensing.calibration import Calibration
from dome_bus.vectors import Pose, Vec
from dome_bus.wire.sighting import Landmark, sighting_from
from dome_bus.wire.tick import Tick, Truth
from support import briefing, write_helix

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


@pytest.mark.parametrize(
    ("late", "truth_noise", "learns"), [(0, 0, True), (7, 0, True), (0, 3, False)]
)
def test_the_truth_calibrates_unless_it_is_too_poor(late, truth_noise, learns):
    told, dice = briefing("default"), np.random.default_rng(1)
    calibration, pose = Calibration(told, Lanes(0)), Pose.of([0.0, 0.0, 0.0])
    for step in range(late, 400):
        place = Vec(
            (np.array([5 + 0.01 * (step - late), 0]) + dice.normal(0, truth_noise, 2)).tolist()
        )
        truth, real = Truth(step - late, place), 5 + 0.01 * (step - 0.4)
        sighting = sighting_from(
            {"range": real * 1.05, "noise": 0.02}, step - 0.4, pose, told.sensor, 2
        )
        [out] = calibration.corrected(Tick(step, truth, [sighting]), truth).sightings
    assert out.values[0] == pytest.approx(real * (1.0 if learns else 1.05), abs=0.01)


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
