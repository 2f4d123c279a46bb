"""What the second paper's entries share: its data set, and its claims about team size."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from dome_bus.draws import Floats
from dome_bus.errors import RunFailed
from dome_orchestrator.reproduce.entry import Check, Setup
from dome_orchestrator.scenario.files import CONFIGS, read_toml

if TYPE_CHECKING:
    from dome_orchestrator.studies.folder import Sweep

STRATEGIES = ("lloyd", "sa", "pso", "aco", "ais")
LEVEL = 0.1
"""The error has levelled off if its further fall is under this share of its fall until then."""
_QUICK_GRID = {
    "swarm.robots": [10, 30, 60, 100],
    "search.targets": [10, 30, 60, 100],
    "search.radius": [3.0, 5.0, 7.0],
}


def data_set(setup: Setup) -> Sweep:
    """The shipped study ``search``, run once for all entries. A first look has a coarser grid."""
    from dome_orchestrator.studies.axes import dotted
    from dome_orchestrator.studies.study import read_study
    from dome_orchestrator.studies.sweep import run_sweep

    if "search-data" not in setup.kept:
        study = read_toml(CONFIGS / "studies" / "search.toml")
        grid = dotted(study["grid"], ranges=True) | (_QUICK_GRID if setup.quick else {})
        study |= {
            "scenario": str(CONFIGS / "search-paper.toml"),
            "seeds": setup.seeds(paper=study["seeds"], quick=1),
            "grid": grid,
            "set": {key: value for key, value in setup.settings.items() if key not in grid},
        }
        progress = setup.progress or (lambda done, total: None)
        sweep = run_sweep(read_study(study), setup.folder / "search-data", setup.workers, progress)
        if sweep["failed"]:
            first = sweep.results["failure"].drop_null()[0]
            raise RunFailed(f"{sweep['failed']} of the search trials failed; the first: {first}")
        setup.kept["search-data"] = sweep
    kept: Sweep = setup.kept["search-data"]
    return kept


def trend_checks(
    steady: Mapping[str, Floats], teams: Sequence[int], targets: int
) -> tuple[str, list[Check]]:
    """A verdict on each strategy's steady OSPA by team size. The paper gives no numbers."""
    match = min(int(np.searchsorted(teams, targets)), len(teams) - 1)
    checks, agreeing = [], []
    for name, errors in steady.items():
        fall, further = errors[0] - errors[match], errors[match] - errors[-1]
        checks += [
            Check(f"{name}: fall from {teams[0]} to {teams[match]} robots (m)", "clear", fall),
            Check(f"{name}: further fall to {teams[-1]} robots (m)", "little or none", further),
        ]
        if abs(further) < LEVEL * fall:
            agreeing.append(name)
    return (
        "The error falls with team size, and levels off once robots outnumber targets, for "
        f"{len(agreeing)} of the {len(steady)} strategies. In the paper it does for all."
    ), checks
