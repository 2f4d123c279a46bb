"""Figs. 10 and 11 of the second paper, as far as its design determines them."""

from dome_orchestrator.report.page import Block, Picture, Table
from dome_orchestrator.reproduce.entry import Check, Finding, Setup
from dome_orchestrator.reproduce.search import STRATEGIES

TITLE = "The group's exponents, in the w form and the gamma form, for all twenty fits"
ALSO = ("collective-fig11",)
_SECOND = "gamma2 + gamma3"


def reproduce(setup: Setup) -> Finding:
    from dome_orchestrator.analysis.report import exponent_rose
    from dome_orchestrator.analysis.summary import exponent_text
    from dome_orchestrator.report.figures import polar
    from dome_orchestrator.reproduce.collective import OWN_DATA, PAPER_CURVES, paper_fit, trials

    forms = {
        metric: {
            f"{name}, {curve}": paper_fit(setup, name, metric, curve).forms
            for curve in PAPER_CURVES
            for name in STRATEGIES
        }
        for metric in ("ospa", "ei")
    }
    blocks: list[Block] = []
    for letter, (metric, fits) in zip("ab", forms.items(), strict=True):
        if rose := exponent_rose({label: found["w"] for label, found in fits.items()}):
            caption = f"Fig. 10{letter}: the sums of w that the {metric.upper()} data determine."
            blocks.append(Picture(f"collective-fig10{letter}", rose, caption))
    for letter, (metric, fits) in zip("ab", forms.items(), strict=True):
        sums = {
            label: [fits[f"{name}, sigmoid"]["gamma"]["sums"].get(label) for name in STRATEGIES]
            for label in ("gamma1 + gamma3", _SECOND)
        }
        caption = f"Fig. 11{letter}: the sums of gamma that {metric.upper()} determines (sigmoid)."
        blocks.append(Picture(f"collective-fig11{letter}", polar(STRATEGIES, sums), caption))
    rows = [
        [metric, label, exponent_text(found["w"], "radius"), exponent_text(found["gamma"], _SECOND)]
        for metric, fits in forms.items()
        for label, found in fits.items()
    ]
    caption = "Scaled so that gamma1 + gamma3 = 1, with 95% intervals"
    blocks.append(Table(["Metric", "Fit", "w of the radius", _SECOND], rows, caption))

    def span(variable: str, curve: str = "") -> str:
        values = [
            found["w"]["exponents"][variable]
            for fits in forms.values()
            for label, found in fits.items()
            if label.endswith(curve)
        ]
        return "undetermined" if None in values else f"{min(values):.2f} to {max(values):.2f}"

    checks = [
        Check("w of the targets", 0.45, span("targets")),
        Check("w of the robots", -0.35, span("robots")),
        Check("w of the radius, sigmoid", -0.2, span("radius", "sigmoid")),
        Check("w of the radius, exponential", -0.1, span("radius", "exponential")),
    ]
    verdict = (
        "Robots and targets share one area, so the data fix each count's exponent only in a sum "
        f"with its density's. The group is targets over robots, times the radius to the power "
        f"{span('radius')}. Its scale is arbitrary: ours gives the targets 1. {OWN_DATA}"
    )
    return Finding(verdict, trials(setup), checks, blocks, forms)
