"""How fast and how accurate the dimensionless analysis is.

python benchmarks/analysis.py                  times, on data that it makes up
python benchmarks/analysis.py --splits SWEEP   errors over five splits, for each law
python benchmarks/analysis.py --plans MODEL    plans for the search study against simulation
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import dome
from dome import console
from dome_orchestrator.analysis import pipeline, selection, summary
from dome_orchestrator.analysis.data import Response, Variable, gather
from dome_orchestrator.analysis.forecast import forecast
from dome_orchestrator.analysis.runs import read_runs

WELD = {"power": "W", "v": "m/s", "r": "m", "alpha": "m^2/s", "rho": "kg/m^3", "cp": "J/(kg*K)"}
WELD["rise"] = "K"
EXPONENTS = [1, -0.5, -1.5, -0.5, -1, -1, -1]


def timed(label, work, repeats=3):
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - started)
    print(f"{label:58}{statistics.median(seconds):9.4f} s", flush=True)


def search_curves():
    """The paper's grid of 500 configurations, each a curve of 600 points."""
    sizes = np.arange(10.0, 101, 10)
    robots, targets, radius = (x.ravel() for x in np.meshgrid(sizes, sizes, np.arange(3.0, 8)))
    times = np.arange(600) / 2
    end = (0.5 + 9 / (1 + (2.5 * robots / targets) ** 2))[:, None]
    age = 0.03 * (robots * radius**2 / 1e3)[:, None] ** 0.5 * times
    values = (
        end + (10 - end) * np.exp(-(age**1.4)) + np.random.default_rng(0).normal(0, 0.2, age.shape)
    )
    inputs = {
        "n_r": robots,
        "n_t": targets,
        "r": radius,
        "rho_r": robots / 1e4,
        "rho_t": targets / 1e4,
    }
    units = zip(inputs, ("item", "item", "m", "item/m^2", "item/m^2"), strict=True)
    variables = [Variable(name=name, unit=unit, powers={name: 1}) for name, unit in units]
    response = Response(name="ospa", low=0, high=10, time_unit="s")
    rows = np.repeat(np.arange(500), 600)
    return gather(
        variables, response, inputs, rows, np.tile(times, 500), response.clip(values.ravel())
    )


def speed(folder):
    def command(*arguments):
        line = [sys.executable, "-m", "dome", *arguments]
        return lambda: subprocess.run(line, cwd=folder, check=True, capture_output=True)

    (folder / "units.toml").write_text("".join(f'{k} = "{unit}"\n' for k, unit in WELD.items()))
    random = np.random.default_rng(0)
    for rows in (90, 900, 90_000):
        logs = random.normal(0, 0.3, (rows, len(WELD)))
        depth = 4 * np.exp(logs @ EXPONENTS) + random.normal(0, 0.2, rows)
        table, header = np.column_stack([np.exp(logs), depth]), ",".join([*WELD, "depth"])
        np.savetxt(folder / f"{rows}.csv", table, "%.6g", ",", header=header, comments="")
        analyze = command("analyze", f"{rows}.csv", "--units", "units.toml", "--response", "depth")
        timed(f"dome analyze, {rows:,} rows of 7 variables", analyze)
    question = {name: 1 for name in WELD if name != "power"}
    settings = [f"--set={name}=1" for name in question]
    timed("dome predict", command("predict", "models/90", "--set=power=1", *settings))
    timed("dome plan", command("plan", "models/90", "depth>6", "--team=power", *settings))
    model = folder / "models" / "90"
    timed("dome.predict()", lambda: dome.predict(model, question | {"power": 1}), 21)
    data = search_curves()
    timed("the paper's joint fit of 500 curves", lambda: selection.fit_paper(data, "sigmoid"))
    timed("the whole analysis of 500 curves", lambda: pipeline.analyze(data, pipeline.Options()))


def coverage_beyond(data, options):
    """The share of the large teams' points inside the intervals of a model of the small ones."""
    small, large = pipeline.split_by_size(data, options.extrapolate)
    found = forecast(pipeline.analyze(small, options), large.inputs, np.unique(large.times))
    return np.mean((found.low.ravel() <= large.values) & (large.values <= found.high.ravel()))


def splits(sweep):
    source, rows = read_runs([sweep], None, {}), []
    for case, data in source.datasets:
        options = [
            pipeline.Options(n, extrapolate=source.team, shared_seeds=True) for n in range(5)
        ]
        found = [pipeline.analyze(data, one, case).findings for one in options]
        inside = [one["interpolation"] for one in found]
        beyond = found[0]["extrapolation"]
        columns = [
            [one["mse"] for one in inside],
            [(one["uncorrected"] or one)["mse"] for one in inside],
            [one["paper"]["test_mse"] if one["paper"] else np.nan for one in found],
            [one["log_regression"]["mse"] for one in inside],
            [one["noise_floor"] for one in found],
            [one["interval"]["coverage"] for one in found],
            [beyond["mse"]],
            [beyond["log_regression"]["mse"]],
            [coverage_beyond(data, options[0])],
        ]
        groups = "".join(str(len(one["groups"])) for one in found)
        rows.append([summary.title(found[0]), groups, *(float(np.mean(c)) for c in columns)])
    header = ["model", "uncorrected", "paper", "logs", "noise", "coverage"]
    header += ["beyond: model", "logs", "coverage"]
    console.print_table(["MSE", "groups", *header], rows)


def plans(model, questions=50, trials=100):
    random, errors = np.random.default_rng(2), []
    for _ in range(questions):
        settings = {
            "method": str(random.choice(["lloyd", "sa", "pso", "aco", "ais"])),
            "targets": int(random.integers(10, 101)),
            "radius": round(random.uniform(3, 7), 1),
        }
        goals = f"ospa<{random.uniform(1, 6):.1f}", f"ei<{random.uniform(0.05, 0.5):.2f}"
        goal, within = goals[random.random() < 1 / 3], int(random.integers(60, 290))
        answer = dome.plan(model, goal, settings, within=within, verify=True, trials=trials)
        planned, simulated = answer["robots"], answer["verified"]["fewest"]
        both = planned and simulated
        errors.append(
            abs(planned - simulated) / simulated if both else 1.0 * (planned != simulated)
        )
        print(
            goal, "within", within, settings, "planned", planned, "simulated", simulated, flush=True
        )
    right = sum(error <= 0.1 for error in errors)
    print(f"{right} of {questions} within 10%; median error {statistics.median(errors):.1%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--splits", type=Path, metavar="SWEEP")
    parser.add_argument("--plans", type=Path, metavar="MODEL")
    given = parser.parse_args()
    if given.splits:
        splits(given.splits)
    elif given.plans:
        plans(given.plans)
    else:
        with tempfile.TemporaryDirectory() as scratch:
            speed(Path(scratch))
