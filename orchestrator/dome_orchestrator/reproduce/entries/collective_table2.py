"""Table II of the second paper, which gives EI as a fraction and the sigmoid alone."""

from dome_orchestrator.reproduce.entry import Finding, Setup

TITLE = "The error of curves fitted to EI, one by one and through one dimensionless group"
PUBLISHED = {
    "lloyd": (0.00032, 0.00478, 0.00507),
    "aco": (0.00062, 0.00244, 0.00282),
    "ais": (0.00043, 0.00202, 0.00220),
    "pso": (0.00028, 0.00175, 0.00295),
    "sa": (0.00034, 0.00185, 0.00289),
}


def reproduce(setup: Setup) -> Finding:
    from dome_orchestrator.reproduce.collective import error_table

    return error_table(setup, "ei", {"sigmoid": PUBLISHED})
