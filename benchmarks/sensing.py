"""``dome-plus`` with no truth: against ``central``, ``alone`` and the published rules.

    python benchmarks/sensing.py [TRACK ...] [--runs N] [--only PART ...]

The seeds start at 7,000; tuning used none of those.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import dome
from dome_orchestrator.missions import load_job

FIRST_SEED = 7000
NO_TRUTH = {"truth.source": "none"}
SOUND = {"sensors.biased": 0}
LIARS = [1, 4]
LYING = {"faults": [{"kind": "liar", "robots": LIARS}]}
VARIANTS = {
    "as shipped": {},
    "bearings only": {"sensors.kind": "bearing"},
    "ranges only": {"sensors.kind": "range"},
    "3 robots": {"swarm.robots": 3},
    "30 robots": {"swarm.robots": 30},
    "link drop 0.3": {"network.drop": 0.3},
    "a false sighting a scan": {"sensors.false_sightings": 1.0},
}
RIVALS = {
    **{name: name for name in ("dome", "acf", "kcf", "cicf", "cicucf", "freshest", "icf")},
    "icf, no gate": {"fusion.method": "icf", "fusion.options.gate": 1e9},
    **{
        f"{name} on imm": {"fusion.method": name, "predictors.model": "imm"}
        for name in ("kcf", "cicf", "freshest")
    },
}
"""`sbkcf`, `gl` and `dmd` learn only from a truth, so they are left out."""


def compare(scenario, keys, methods, runs, track=None):
    keys = keys | {"seed": FIRST_SEED}
    return dome.compare(scenario, set=keys, track=track, methods=methods, runs=runs)


def whole(track):
    return {"steps": min(load_job(None, track).scenario.steps, 1400)}


def yardsticks(options):
    print(f"{'':26}{'dome-plus':>10}{'central':>9}{'ratio':>7}{'alone':>8}{'ratio':>7}", end="")
    print(f"{'available':>11}{'alone':>7}{'seen':>7}{'covered':>9}")
    worlds = [("default, no truth", None, NO_TRUTH, None)]
    worlds += [(f"pursuit, {name}", "pursuit", keys, None) for name, keys in VARIANTS.items()]
    worlds += [(f"pursuit, {one.stem}", "pursuit", whole(one), one) for one in options.tracks]
    for name, scenario, keys, track in worlds:
        runs = options.runs // (5 if keys.get("swarm.robots") == 30 else 1)
        found = compare(scenario, keys, "dome-plus,central,alone", max(runs, 1), track)["methods"]
        (ours, central, alone), plus = (
            (one["mean_error"] for one in found.values()),
            found["dome-plus"],
        )
        print(
            f"{name[:26]:26}{ours:10.3f}{central:9.3f}{ours / central:7.2f}{alone:8.2f}"
            f"{ours / alone:7.2f}{plus['availability']:11.1%}{found['alone']['availability']:7.0%}"
            f"{plus['seen']:7.1%}{plus['radius_coverage']:9.1%}",
            flush=True,
        )


def rivals(options):
    """With liars, the errors are the honest robots'."""
    for name, scenario, keys in (
        ("line, sound", None, NO_TRUTH | SOUND),
        ("line, half biased", None, NO_TRUTH),
        ("line, sound, 2 liars", None, NO_TRUTH | SOUND | LYING),
        ("pursuit, sound", "pursuit", SOUND),
        ("pursuit, 2 biased", "pursuit", {}),
        ("pursuit, sound, 2 liars", "pursuit", SOUND | LYING),
    ):
        methods = {"dome-plus": "dome-plus"} | RIVALS
        found = compare(scenario, keys | {"steps": 600}, methods, options.runs // 4).outcomes
        honest = [n for n in range(6) if n not in LIARS or "faults" not in keys]
        errors = {
            method: np.nanmean(
                np.array([one.figures["robot_errors"] for one in runs], float)[:, honest]
            )
            for method, runs in found.items()
        }
        ours = errors.pop("dome-plus")
        best = sorted(errors, key=errors.get)[:3]
        listed = "; ".join(f"{method} {errors[method]:.2f}" for method in best)
        print(f"{name:26}{ours:6.2f}  ratio {ours / errors[best[0]]:.2f}  {listed}", flush=True)


def biased(robots):
    return {"sensors.biased": 0, "sensors.overrides": [{"robots": robots, "biased": 1}]}


def harm(options):
    """Each sound robot's error over its own under ``alone``, run by run, while it sees."""
    three_liars = {"faults": [{"kind": "liar", "robots": [1, 3, 5]}]}
    for name, keys, sound in (
        ("2 robots, 1 biased", {"swarm.robots": 2} | biased([1]), [0]),
        ("3 robots, 2 biased", {"swarm.robots": 3} | biased([0, 2]), [1]),
        ("6 robots, 5 biased", biased([1, 2, 3, 4, 5]), [0]),
        ("6 robots, 2 liars", SOUND | LYING, [0, 2, 3, 5]),
        ("6 robots, 3 liars", SOUND | three_liars, [0, 2, 4]),
        (
            "2 robots, 1 drifting",
            {"swarm.robots": 2, "faults": [{"kind": "sensor-drift", "robots": [1], "at": 5.0}]}
            | SOUND,
            [0],
        ),
        ("links 1 s late", SOUND | {"faults": [{"kind": "delay", "delay": 1.0}]}, [0, 2]),
    ):
        found = compare(None, NO_TRUTH | keys, "dome-plus,alone", options.runs // 2).outcomes
        ours, alone = (
            np.array([one.figures["robot_errors"] for one in runs])[:, sound]
            for runs in found.values()
        )
        print(f"{name:26}mean {ours.mean() / alone.mean():.2f}, worst {(ours / alone).max():.2f}")
    ours, alone = (fresh_errors(method, options.runs // 8) for method in ("dome-plus", "alone"))
    ours, alone = (one[np.isfinite(ours + alone)] for one in (ours, alone))
    print(f"{'pursuit':26}mean {ours.mean() / alone.mean():.2f}, worst {(ours / alone).max():.2f}")


def fresh_errors(method, runs):
    errors = []
    for seed in range(FIRST_SEED, FIRST_SEED + runs):
        with TemporaryDirectory() as out:
            keys = biased([1, 4]) | {"seed": seed, "fusion.method": method}
            run = dome.run("pursuit", set=keys, engine="batch", out=out, report=False)
            rows = run.telemetry_columns("social_ahead_x", "social_ahead_y", "onboard_age")
            later = np.minimum(rows["step"] + 10, run.steps - 1)
            miss = np.hypot(
                *(rows[f"social_ahead_{a}"] - run.world_columns()[a][later] for a in "xy")
            )
            counts = (rows["onboard_age"] == 0) & (rows["step"] + 10 < run.steps)
            of_robots = (miss[counts & (rows["robot"] == n)] for n in (0, 2, 3, 5))
            errors += [np.nanmean(one) if len(one) > 50 else np.nan for one in of_robots]
    return np.array(errors)


def radius(options):
    for name, keys in (
        ("no truth", NO_TRUTH),
        ("a truth every second", {"truth.every": 10}),
        ("a truth every 5 s", {"truth.every": 50}),
        ("every 5 s, noise 1 m", {"truth.every": 50, "truth.noise": 1.0}),
    ):
        found = compare(None, keys, "dome-plus", options.runs // 2)["methods"]["dome-plus"]
        print(f"{name:26}{found['mean_error']:6.2f} m, covered {found['radius_coverage']:.1%}")


PARTS = {part.__name__: part for part in (yardsticks, rivals, harm, radius)}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tracks", nargs="*", type=Path, help="recorded tracks")
    parser.add_argument("--runs", type=int, default=40)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    options = parser.parse_args()
    for part in options.only:
        print(f"\n{part.capitalize()}")
        PARTS[part](options)


if __name__ == "__main__":
    main()
