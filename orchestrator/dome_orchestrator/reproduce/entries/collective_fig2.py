"""Figs. 2, 4, 5 and 8 of the second paper."""

from dome_orchestrator.report.page import Picture
from dome_orchestrator.reproduce.entry import Check, Finding, Setup

TITLE = "OSPA and EI over time, with fitted and predicted curves"
ALSO = ("collective-fig4", "collective-fig5", "collective-fig8")


def reproduce(setup: Setup) -> Finding:
    from dome_orchestrator.reproduce.collective import OWN_DATA, paper_fit, trials
    from dome_orchestrator.reproduce.collective_figures import curve_panels

    first = curve_panels(paper_fit(setup, "lloyd", "ospa", "sigmoid"), predicted=False)
    pictures = [Picture("collective-fig2", first, "Fig. 2: Lloyd's, with a radius of 5 m.")]
    checks, ratios = [], []
    for number, strategy, published, fit in (
        (4, "pso", 0.3360 / 0.073, paper_fit(setup, "pso", "ospa", "sigmoid")),
        (5, "sa", 0.2126 / 0.058, paper_fit(setup, "sa", "ospa", "exponential")),
        (8, "pso", 0.00295 / 0.00028, paper_fit(setup, "pso", "ei", "sigmoid")),
    ):
        single, _, test = fit.errors
        ratios.append(test / single)
        checks.append(Check(f"Fig. {number}: predicted over fitted MSE", published, ratios[-1]))
        caption = f"Fig. {number}: {strategy.upper()}, with a radius of 5 m."
        pictures.append(Picture(f"collective-fig{number}", curve_panels(fit, True), caption))
    verdict = (
        f"Curves predicted from the group have {min(ratios):.1f} to {max(ratios):.1f} times the "
        f"error of curves fitted one by one. {OWN_DATA}"
    )
    return Finding(verdict, trials(setup), checks, pictures)
