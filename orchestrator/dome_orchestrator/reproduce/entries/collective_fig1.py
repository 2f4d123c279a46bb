"""Fig. 1 of the second paper."""

import numpy as np

from dome_orchestrator.report.page import Picture, Table
from dome_orchestrator.reproduce.entry import Finding, Setup
from dome_orchestrator.reproduce.search import STRATEGIES, trend_checks

TITLE = "Steady OSPA against team size, for five search strategies"
TARGETS = 50


def reproduce(setup: Setup) -> Finding:
    from dome_orchestrator.report.figures import Series, lines

    seeds = setup.seeds(paper=10, quick=2)
    teams = [10, 30, 50, 70, 100] if setup.quick else list(range(10, 101, 10))
    fixed = {"search.targets": TARGETS}
    jobs = [
        setup.job("search-paper", {"search.method": method, "swarm.robots": robots}, fixed)
        for method in STRATEGIES
        for robots in teams
    ]
    found = [[run.figures["steady_ospa"] for run in row] for row in setup.run(jobs, seeds)]
    steady = np.array(found, float).reshape(len(STRATEGIES), len(teams), len(seeds))
    low, medians, high = np.percentile(steady, [25, 50, 75], axis=2)

    targets = jobs[0].scenario.search.targets
    verdict, checks = trend_checks(dict(zip(STRATEGIES, medians, strict=True)), teams, targets)
    series = [Series(name, teams, medians[k], low[k], high[k]) for k, name in enumerate(STRATEGIES)]
    caption = f"Median steady OSPA (m) with {targets} targets"
    rows = [[name, *row] for name, row in zip(STRATEGIES, medians.tolist(), strict=True)]
    return Finding(
        verdict,
        len(seeds),
        checks,
        [
            Picture(
                "collective-fig1",
                lines(series, "Robots", "Steady OSPA (m)"),
                f"{caption}, with quartiles. The paper does not specify its last four strategies, "
                "so these are our own.",
            ),
            Table(["Strategy", *(f"{robots} robots" for robots in teams)], rows, caption),
        ],
        {"robots": teams, "steady_ospa": dict(zip(STRATEGIES, steady, strict=True))},
    )
