import numpy as np

from dome_orchestrator.report.figures import box_plot
from dome_orchestrator.report.page import Picture
from dome_orchestrator.reproduce.entry import Check, Finding, Setup
from dome_orchestrator.reproduce.tracking import (
    BASELINES,
    LOSS,
    compared_methods,
    lead_over_sbkcf,
    losses,
    quartiles,
)

TITLE = "DOME and the seven baselines"

_PAPER_PLACES = {"dome": "1st", "sbkcf": "2nd", "gl": "3rd", "dmd": "4th"}
"""The text gives this order, and no medians."""


def reproduce(setup: Setup) -> Finding:
    methods = compared_methods(setup, "onboard", "dead-reckoning")
    seeds = setup.seeds(paper=500, quick=20)
    groups = dict(zip(methods, losses(setup, list(methods.values()), seeds), strict=True))
    medians = {name: float(np.median(values)) for name, values in groups.items()}
    published = ("dome", *BASELINES)
    order = sorted(published, key=medians.__getitem__)
    places = dict.fromkeys(published, "5th to 8th") | _PAPER_PLACES
    lead = lead_over_sbkcf(medians["dome"], medians["sbkcf"])
    checks = [
        Check("DOME's median loss below SBKCF's (%)", 74.0, lead),
        *(
            Check(f"Median loss, {name}", places.get(name), medians[name])
            for name in sorted(medians, key=medians.__getitem__)
        ),
    ]
    verdict = (
        f"DOME's lead over SBKCF is {lead:.0f}%, where the paper has 74%. The order is "
        f"{', '.join(order)}; the paper's begins {', '.join(_PAPER_PLACES)}."
    )
    if better := [n for n in medians if n not in published and medians[n] < medians["dome"]]:
        verdict += f" Not in the paper, and better than DOME: {', '.join(better)}."
    picture = Picture("dome-fig3a", box_plot(groups, LOSS, log=True), "All on the same seeds.")
    return Finding(
        verdict, len(seeds), checks, [picture, quartiles(groups, "Method")], {"losses": groups}
    )
