"""Figs. 6 and 9 of the second paper."""

from dome_orchestrator.report.page import Picture
from dome_orchestrator.reproduce.entry import Check, Finding, Setup

TITLE = "OSPA and EI over time and the number of targets, for one team"
ALSO = ("collective-fig9",)


def reproduce(setup: Setup) -> Finding:
    from dome_orchestrator.reproduce.collective import OWN_DATA, paper_fit, trials
    from dome_orchestrator.reproduce.collective_figures import surface

    pictures, checks = [], []
    for number, fit in (
        (6, paper_fit(setup, "sa", "ospa", "exponential")),
        (9, paper_fit(setup, "pso", "ei", "sigmoid")),
    ):
        figure, robots, error = surface(fit)
        caption = f"Fig. {number}: {robots:g} robots with a radius of 5 m, {fit.curve}."
        pictures.append(Picture(f"collective-fig{number}", figure, caption))
        checks.append(Check(f"Fig. {number}: RMS error of {fit.data.response.label}", None, error))
    verdict = (
        f"The surfaces lie {checks[0].ours:.2g} m from the measured OSPA of SA, and "
        f"{checks[1].ours:.2g} from the EI of PSO. The paper names no strategy here. {OWN_DATA}"
    )
    return Finding(verdict, trials(setup), checks, pictures)
