"""The second paper's whole data set (section III-C)."""

import numpy as np

from dome_orchestrator.report.page import Block, Picture, Table
from dome_orchestrator.reproduce.entry import Check, Finding, Setup
from dome_orchestrator.reproduce.search import STRATEGIES, data_set

TITLE = "The search data set: 5 strategies by team size, target count and sensor radius"
_AXES = "search.method", "swarm.robots", "search.targets", "search.radius"
_BANDS = {"under ½": 0.0, "½ to 1": 0.5, "1 to 2": 1.0, "2 or more": 2.0}
"""Robots for each target: each band's name, and where it starts."""


def reproduce(setup: Setup) -> Finding:
    from dome_orchestrator.report.figures import heat_map

    sweep = data_set(setup)
    method, robots, targets, radius, ospa, ei = (
        np.array(sweep.results[name].to_pylist()) for name in (*_AXES, "steady_ospa", "final_ei")
    )
    ospa, band = ospa.astype(float), np.digitize(robots / targets, list(_BANDS.values())) - 1
    teams, counts, radii = (np.unique(axis).tolist() for axis in (robots, targets, radius))

    def medians(values: np.ndarray, groups: np.ndarray) -> list[list[float]]:
        return [
            [float(np.median(values[(method == name) & (groups == g)])) for g in np.unique(groups)]
            for name in STRATEGIES
        ]

    def table(rows: list[list[float]], columns: list[str], caption: str) -> Table:
        named = [[name, *row] for name, row in zip(STRATEGIES, rows, strict=True)]
        return Table(["Strategy", *columns], named, caption)

    by_band, by_radius = medians(ospa, band), medians(ospa, radius)
    ei_by_band = medians(ei, band)
    blocks: list[Block] = [
        f"Every trial and its curves are in the sweep folder {sweep.folder.name}.",
        table(by_band, list(_BANDS), "Median steady OSPA (m), by robots for each target"),
        table(ei_by_band, list(_BANDS), "Median final EI, by robots for each target"),
        table(by_radius, [f"{r:g} m" for r in radii], "Median steady OSPA (m), by sensor radius"),
    ]
    grid = [[np.median(ospa[(robots == r) & (targets == t)]) for r in teams] for t in counts]
    figure = heat_map(grid, teams, counts, "Robots", "Targets", "Steady OSPA (m)")
    blocks.append(Picture("collective-data", figure, "The median over strategies and radii."))

    few, _, enough, plenty = (float(np.median(ospa[band == k])) for k in range(len(_BANDS)))
    return Finding(
        f"The median steady OSPA is {few:.2f} m with under half a robot for each target, "
        f"{enough:.2f} m with one to two, and {plenty:.2f} m with more.",
        sweep["runs"] // sweep["points"],
        [
            Check("Configurations for each strategy", 500, sweep["points"] // len(STRATEGIES)),
            Check("Trials", 25_000, sweep["runs"]),
        ],
        blocks,
        {
            "sweep": str(sweep.folder),
            "strategies": STRATEGIES,
            "robots_for_each_target": list(_BANDS),
            "steady_ospa": by_band,
            "final_ei": ei_by_band,
        },
    )
