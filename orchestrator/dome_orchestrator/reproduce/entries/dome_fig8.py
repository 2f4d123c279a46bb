from dome_orchestrator.reproduce.entry import Finding, Setup
from dome_orchestrator.reproduce.tracking import robustness

TITLE = "DOME as the bias grows"


def reproduce(setup: Setup) -> Finding:
    rates = (0.01, 0.1, 1.0, 2.0, 4.0, 7.0, 10.0)
    label = "Bias rate of an inaccurate predictor (m a step)"
    return robustness(setup, "dome-fig8", "predictors.bias_rate", label, rates, {10.0: 8.0522})
