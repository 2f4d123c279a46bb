from dome_orchestrator.reproduce.entry import Finding, Setup
from dome_orchestrator.reproduce.tracking import robustness

TITLE = "DOME as links drop"


def reproduce(setup: Setup) -> Finding:
    drops = (0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99)
    label = "Chance that a link is down"
    return robustness(setup, "dome-fig7", "network.drop", label, drops, {0.5: 1.8085})
