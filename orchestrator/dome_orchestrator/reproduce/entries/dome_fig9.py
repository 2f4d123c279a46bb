from dome_orchestrator.reproduce.entry import Finding, Setup
from dome_orchestrator.reproduce.tracking import robustness

TITLE = "DOME as the truth gets noisy"


def reproduce(setup: Setup) -> Finding:
    sizes = (0.0, 0.1, 0.5, 1.0, 2.0, 5.0, 10.0)
    label = "Size of the broadcast's error (m)"
    return robustness(setup, "dome-fig9", "truth.noise", label, sizes, {1.0: 1.0583, 10.0: 1.8245})
