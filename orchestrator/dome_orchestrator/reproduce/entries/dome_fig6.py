import numpy as np

from dome_orchestrator.reproduce.entry import Check, Finding, Setup
from dome_orchestrator.reproduce.tracking import Keys, against_paper, agreement, losses

TITLE = "DOME with one part taken out"

_ABLATIONS: dict[str, tuple[Keys, float]] = {
    "no reset": ({"fusion.reset_every": 0}, 11.256),
    "alpha = 1": ({"fusion.onboard_weight": 1.0}, 11.144),
    "alpha = 0.5": ({"fusion.onboard_weight": 0.5}, 5.4951),
    "no social layer": ({"fusion.social": "none"}, 14.9295),
    "equal social weights": ({"fusion.social": "equal"}, 2.8352),
    "ACF": ({"fusion.onboard_weight": 0.5, "fusion.social": "equal"}, 13.3275),
}
"""The settings, and the paper's median over that of the whole of DOME (A.3.5)."""


def reproduce(setup: Setup) -> Finding:
    seeds = setup.seeds(paper=500, quick=30)
    found = losses(setup, [{}, *(keys for keys, _ in _ABLATIONS.values())], seeds)
    groups = dict(zip(("DOME", *_ABLATIONS), found, strict=True))
    paper = {name: ratio for name, (_, ratio) in _ABLATIONS.items()}
    ratios = [
        Check(f"{name}, over DOME", ratio, float(np.median(groups[name]) / np.median(found[0])))
        for name, ratio in paper.items()
    ]
    blocks = against_paper("dome-fig6", groups, paper, "Variant")
    return Finding(agreement(ratios), len(seeds), ratios, blocks, {"losses": groups})
