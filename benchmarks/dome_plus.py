"""``dome-plus`` with a truth, against its targets; and what each of its constants does.

    python benchmarks/dome_plus.py [TRACK ...] [--runs N] [--only PART ...]

Without recorded tracks it makes up three. The seeds start at 5,000; tuning used none of those.
"""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import dome
from dome_agents.fusion import RULES
from dome_agents.fusion.plus import DomePlus
from dome_orchestrator.engines.batch import run_seeds
from dome_orchestrator.missions import load_job

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from faults.test_recovery import RECOVERY, errors, random_case
from plus.harness import TRACKS, write_track

FIRST_SEED = 5000
RIVALS = [method for method in RULES if method not in ("dome-plus", "central")]
LEADING_RIVALS = ["dome", "dead-reckoning", "sbkcf"]
SPARSE, LATE = {"truth.every": 10}, {"truth.delay": 5}
CASES = {
    "the paper's scenario": ({}, 1 / 10),
    "truth noise 1 m": ({"truth.noise": 1}, 1 / 3),
    "truth noise 3 m": ({"truth.noise": 3}, 1 / 3),
    "truth noise 10 m": ({"truth.noise": 10}, 1 / 3),
    "link drop 0.5": ({"network.drop": 0.5}, 1 / 3),
    "bias rate 10": ({"predictors.bias_rate": 10}, 1 / 3),
    "50 robots": ({"swarm.robots": 50}, 1 / 3),
    "2 robots, noise 1 m": ({"swarm.robots": 2, "truth.noise": 1}, 1 / 8),
    "truth once a second": (SPARSE, 1 / 2),
    "truth 0.5 s late": (LATE, 1 / 2),
    "both, noise 1 m": (SPARSE | LATE | {"truth.noise": 1}, 1 / 2),
}
LIES = {
    "always": {},
    "suddenly": {"at": 60.0},
    "slow drift": {"style": "drift"},
    "far only": {"style": "far"},
    "far, sudden": {"style": "far", "at": 60.0},
    "0.5 m": {"size": 0.5},
}
LIARS = [1, 4]
OTHER_VALUES = {
    "own_vote": [1.0, 2.5],
    "defector_vote": [0.3, 1.0],
    "quick_rate": [0.05, 0.5],
    "ridge": [0.001, 1e9],
    "squarings": [0, 6],
}
FACTORS = 0.25, 4
"""Each other constant is tried at these times its value."""


def figures(scenario, keys, methods, seeds, track=None):
    """By method, each figure's values over the seeds."""
    jobs = [load_job(scenario, track, keys | {"fusion.method": method}) for method in methods]
    return {
        method: {name: np.array([one.figures[name] for one in runs]) for name in runs[0].figures}
        for method, runs in zip(methods, run_seeds(jobs, seeds), strict=True)
    }


def compared(scenario, keys, options, measure, track=None):
    """Our figure, DOME's, the best other method with its figure, and our radius's coverage."""
    found = figures(scenario, keys, ["dome-plus", *options.rivals], options.seeds, track)
    values = {method: measure(one) for method, one in found.items()}
    best = min(options.rivals, key=values.get)
    return values, best, found["dome-plus"]["radius_coverage"].mean()


def row(name, values, best, coverage, target=None):
    ours, dome = values["dome-plus"], values["dome"]
    aim = f"{target:8.3f}" if target else " " * 8
    print(
        f"{name:24}{ours:10.3f}{dome:10.3f}{ours / dome:8.3f}{aim}"
        f"{best:>16}{values[best]:10.3f}{ours / values[best]:7.2f}{coverage:9.1%}",
        flush=True,
    )


def heading(title):
    print(f"\n{title}\n{'':24}{'dome-plus':>10}{'dome':>10}{'ratio':>8}{'target':>8}", end="")
    print(f"{'best other':>26}{'ratio':>7}{'covered':>9}")


def median_loss(found):
    return np.median(found["loss"])


def mean_error(found):
    return found["mean_error"].mean()


def cases(options):
    heading("Median loss")
    for name, (keys, target) in CASES.items():
        row(name, *compared("paper", keys, options, median_loss), target)
    row("real predictors", *compared(None, {}, options, median_loss))


def poor_truth(track):
    return SPARSE | {"truth.noise": 0.1 * load_job(None, track).plan.scale}


def tracks(options):
    for title, target in (("clean truth", 1 / 2), ("noisy truth once a second", 3 / 4)):
        heading(f"Mean error (m) with {title}")
        rows = []
        for track in options.tracks:
            keys = {} if title == "clean truth" else poor_truth(track)
            rows.append(compared(None, keys, options, mean_error, track))
            row(track.stem, *rows[-1])
        means = {m: np.exp(np.mean([np.log(one[0][m]) for one in rows])) for m in rows[0][0]}
        coverage = np.mean([one[2] for one in rows])
        row("geometric mean", means, min(options.rivals, key=means.get), coverage, target)


def honest_error(found):
    return np.delete(found["robot_errors"], LIARS, axis=1).mean()


def liars(options):
    print("\nHonest robots' error, over that with the liars silent (target: 1.5)")
    print(f"{'':32}{'silent, m':>12}" + "".join(f"{name:>12}" for name in LIES))
    for name, scenario, keys in (
        ("paper", "paper", {}),
        ("paper, complete, noise 1 m", "paper", {"swarm.topology": "complete", "truth.noise": 1}),
        ("real predictors", None, {}),
    ):
        faults = [{"kind": "one-way"}, *[{"kind": "liar", **lie} for lie in LIES.values()]]
        silent, *lying = (
            honest_error(figures(scenario, keyed, ["dome-plus"], options.seeds)["dome-plus"])
            for keyed in [keys | {"faults": [fault | {"robots": LIARS}]} for fault in faults]
        )
        print(f"{name:32}{silent:12.3f}" + "".join(f"{one / silent:12.2f}" for one in lying))


def cooperation(options):
    print("\nMean error (m): what the neighbours add, and what the truth broadcast does")
    print(f"{'':24}{'dome-plus':>12}{'links down':>12}{'truth alone':>12}")
    never = {"faults": [{"kind": "truth-outage"}]}
    worlds = [("default scenario", {}, None), ("the same, no truth", never, None)]
    for name, keys, track in [*worlds, *((track.stem, {}, track) for track in options.tracks)]:
        columns = [("dome-plus", keys), ("dome-plus", keys | {"network.drop": 1.0})]
        columns += [] if keys else [("dead-reckoning", keys)]
        found = (figures(None, k, [method], options.seeds, track)[method] for method, k in columns)
        print(f"{name:24}" + "".join(f"{mean_error(one):12.3f}" for one in found))


def recovery(options):
    """On other cases than the tests', and run by run."""
    ratios, after = [], slice(150 + RECOVERY, 350)
    with TemporaryDirectory() as folder:
        for number in range(FIRST_SEED, FIRST_SEED + 100):
            keys, faults = random_case(number, Path(folder), end=15.0, steps=360)
            struck, calm = (errors(keys | {"faults": f}, options.seeds)[0] for f in (faults, []))
            ratios.append([one[:, after].mean(axis=1) for one in (struck, calm)])
    struck, calm = np.swapaxes(ratios, 0, 1)
    print("\nError 10 to 20 s after random faults end, over that without them (target: 2)")
    for name, found in (("runs", struck / calm), ("cases", struck.mean(1) / calm.mean(1))):
        print(
            f"{found.size:6} {name:6}: median {np.median(found):.2f}, worst {found.max():.2f}, "
            f"within the target {(found <= 2).mean():.1%}"
        )


def changed_tunings():
    """By name: the tuning without each mode, and with each constant changed."""
    usual = DomePlus.tuning
    yield "nothing", usual
    for index, name in enumerate(("steady", "changing", "agile")):
        yield (
            f"no {name} mode",
            usual._replace(modes=usual.modes[:index] + usual.modes[index + 1 :]),
        )
    for name, value in list(usual._asdict().items())[2:]:
        for other in OTHER_VALUES.get(name) or [value * factor for factor in FACTORS]:
            yield f"{name} = {other:g}", usual._replace(**{name: other})


def constants(options):
    tunings = dict(changed_tunings())
    rules = {
        name: type(f"Changed{n}", (DomePlus,), {"stackable": True, "tuning": tuning})
        for n, (name, tuning) in enumerate(tunings.items())
    }
    no_truth, short = {"truth.source": "none"}, {"steps": 500}
    worlds = {
        "no truth": (None, no_truth, None),
        "2 robots": (None, no_truth | {"swarm.robots": 2}, None),
        "coarse": (None, no_truth | {"swarm.robots": 2, "sensors.noise": "1 S"}, None),
        "clean truth": (None, {}, None),
        "pursuit": ("pursuit", {}, None),
        "track": (None, {"swarm.robots": 1}, options.tracks[0]),
        "poor truth": ("paper", CASES["2 robots, noise 1 m"][0], None),
    }
    columns = []
    for scenario, keys, track in worlds.values():
        keys = keys | short | {"seed": FIRST_SEED}
        found = dome.compare(scenario, set=keys, track=track, methods=rules, runs=options.runs)
        errors = np.array([one["mean_error"] for one in found["methods"].values()])
        columns.append(errors / errors[0])
    print(f"\nMean error, over that of the rule as it is\n{'':26}", end="")
    print("".join(f"{name:>12}" for name in worlds))
    for name, ratios in zip(tunings, np.transpose(columns), strict=True):
        print(f"{name:26}" + "".join(f"{ratio:12.2f}" for ratio in ratios))


PARTS = {part.__name__: part for part in (cases, tracks, cooperation, liars, recovery, constants)}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tracks", nargs="*", type=Path, help="recorded tracks")
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=["cases", "tracks"])
    parser.add_argument("--all-methods", action="store_true", help="not only the three leading")
    options = parser.parse_args()
    options.seeds = list(range(FIRST_SEED, FIRST_SEED + options.runs))
    options.rivals = RIVALS if options.all_methods else LEADING_RIVALS
    with TemporaryDirectory() as folder:
        made_up = (write_track(Path(folder) / f"{n}.csv", make(900)) for n, make in TRACKS.items())
        options.tracks = options.tracks or list(made_up)
        for part in options.only:
            PARTS[part](options)


if __name__ == "__main__":
    main()
