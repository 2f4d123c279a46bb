"""Figs. 3 and 7 of the second paper."""

from dome_orchestrator.report.page import Picture
from dome_orchestrator.reproduce.entry import Check, Finding, Setup

TITLE = "The curves' parameters against the number of targets, and against the group"
ALSO = ("collective-fig7",)


def reproduce(setup: Setup) -> Finding:
    from dome_orchestrator.reproduce import collective_figures as draw
    from dome_orchestrator.reproduce.collective import OWN_DATA, PAPER_CURVES, paper_fit, trials

    fits = [paper_fit(setup, "aco", "ospa", curve) for curve in PAPER_CURVES]
    pictures = [
        Picture(
            f"collective-fig{number}{letter}",
            draw.parameter_panels(fit, against_group=number == 7),
            f"Fig. {number}{letter}: ACO, OSPA, {fit.curve}.{more}",
        )
        for number, more in (
            (3, ""),
            (7, " Π is over its geometric mean; the line is the quartic."),
        )
        for letter, fit in zip("ab", fits, strict=True)
    ]
    ends = fits[0].singles[1]
    by_targets = draw.unexplained(ends, fits[0].data.inputs[draw.TARGETS])
    by_group = draw.unexplained(ends, draw.targets_per_robot(fits[0]))
    checks = [
        Check("Share of the spread of c that the number of targets leaves", "large", by_targets),
        Check("Share that the group leaves", "small", by_group),
    ]
    verdict = (
        f"The group leaves {by_group:.0%} of the steady value's spread, and the number of targets "
        f"alone leaves {by_targets:.0%}. {OWN_DATA}"
    )
    return Finding(verdict, trials(setup), checks, pictures)
