import numpy as np
import pytest

import dome
from dome_broker.worlds.search.ground import shapes_of
from dome_bus.errors import BadInput
from dome_bus.shapes import Shape
from dome_orchestrator.engines.batch import run_seeds
from dome_orchestrator.missions import load_job
from support import run, telemetry

SMALL = {"search__robot_area": 2500, "search__targets": 15, "swarm__robots": 4, "steps": 300}


def steady(**settings):
    [outcomes] = run_seeds([load_job("search", settings=settings)], range(31, 36))
    return np.median([outcome.figures["steady_ospa"] for outcome in outcomes])


@pytest.mark.parametrize(
    ("settings", "most"),
    [({}, 0.2), ({"swarm.robots": 4}, 0.4), ({"swarm.robots": 20, "search.target_speed": 1}, 2.8)],
)
def test_the_default_search_finds_its_targets(settings, most):
    assert steady(**settings) < most


def test_the_last_robot_takes_over_all_the_ground(tmp_path):
    crash = {"kind": "crash", "robots": [0, 1, 2], "at": 5}
    finished = run(tmp_path, "search", **SMALL | {"steps": 600}, faults=[crash])
    assert finished["final_ei"] < 0.01
    assert finished["steady_ospa"] < 0.3


class Huddle:
    def __init__(self, briefing):
        pass

    def goal(self, view):
        return 25, 25


@pytest.mark.parametrize("keys", [{}, {"network__drop": 0.5}, {"control__body": "unicycle"}])
def test_robots_that_all_want_one_place_keep_apart(keys, tmp_path):
    keys = SMALL | {"swarm__robots": 14, "steps": 80, "search__method": Huddle} | keys
    assert 0.5 <= run(tmp_path, "search", **keys)["least_distance"] < 0.7


def test_obstacles_are_searched_round_and_never_entered(tmp_path):
    keys = {"obstacles__cover": 0.08, "obstacles__walls": [[10, 25, 40, 25]]}
    finished = run(tmp_path, "search", **SMALL, **keys)
    places = telemetry(finished)[["x", "y"]].to_numpy()
    shapes = list(map(Shape._make, shapes_of(finished.plan).tolist()))
    assert len(shapes) > 3
    assert min(shape.gap_from(place) for shape in shapes for place in places) > 0.2
    assert finished["steady_ospa"] < 0.3


@pytest.mark.parametrize(
    "keys",
    [
        {"sensors__kind": "range-bearing", "sensors__field_of_view": 1.57, "sensors__range": 9},
        {"sensors__kind": "bearing"},
        {"sensors__rate": 1.0},
        {"sensors__overrides": [{"robots": [0], "range": 8.0, "kind": "range-bearing"}]},
        {"search__region": [-4000, 7000, -3920, 7030]},
    ],
)
def test_trackings_sensors_and_any_rectangle_will_do(keys, tmp_path):
    finished = run(tmp_path, "search", **SMALL, **keys)
    assert finished["steady_ospa"] < 0.4
    assert finished["final_ei"] < 0.02


class Locator:
    def __init__(self, briefing):
        pass

    def sense(self, step, pose, target):
        return {"position": list(target)}


class Ranger(Locator):
    def sense(self, step, pose, target):
        return {"range": 1.0}


def test_a_users_sensor_will_do_unless_it_gives_ranges_alone(tmp_path):
    assert run(tmp_path / "a", "search", **SMALL, sensors__kind=Locator)["steady_ospa"] < 0.1
    failed = run(tmp_path / "b", "search", **SMALL, sensors__kind=Ranger)
    assert failed["status"] == "failed"
    assert "gave a range alone" in failed["failures"][0]


def test_chaos_judges_a_search_by_keys_that_it_has(tmp_path):
    keys = {"swarm.robots": 3, "search.robot_area": 400, "search.targets": 4, "steps": 80}
    keys["expect.max_steady_ospa"] = 6
    result = dome.chaos("search", set=keys, kinds=["sensor-outage"], tries=4, out=tmp_path)
    assert not result["faults"]


def test_a_users_strategy_sees_found_targets_in_the_worlds_frame():
    peaks = []

    class Watcher(Huddle):
        def goal(self, view):
            best = view.weights.argmax()
            peaks.append((view.weights.flat[best], view.x.flat[best], view.y.flat[best]))
            return -996, 504

    keys = {"search.region": [-1000, 500, -992, 508], "search.targets": 1, "swarm.robots": 1}
    job = load_job("search", settings=keys | {"search.method": Watcher, "steps": 40})
    run_seeds([job], [1])
    assert peaks[-1] == pytest.approx((1, -996, 504), abs=4)
    assert peaks[-1][0] > 0.99


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"search.filter": "phd", "obstacles.cover": 0.1}, r"obstacles\] needs search.filter"),
        ({"search.filter": "phd", "faults": [{"kind": "liar", "robots": [1]}]}, "needs search.fil"),
        ({"faults": [{"kind": "liar", "robots": [1], "style": "far"}]}, "no meaning in a search"),
        ({"sensors.kind": "range"}, "needs a bearing too"),
        ({"sensors.range": 8, "search.radius": 3}, "search.radius is for the paper's sensor"),
        ({"search.region": [0, 0, -5, 5]}, "left, bottom, right, top"),
        ({"search.target_wander": 0.3}, "needs targets that move"),
        ({"control.min_separation": 60}, "do not fit"),
    ],
)
def test_keys_that_cannot_work_are_named(settings, message):
    with pytest.raises(BadInput, match=message):
        dome.run("search", set=settings)
