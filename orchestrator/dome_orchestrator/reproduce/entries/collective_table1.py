"""Table I of the second paper."""

from dome_orchestrator.reproduce.entry import Finding, Setup

TITLE = "The error of curves fitted to OSPA, one by one and through one dimensionless group"
PUBLISHED = {
    "exponential": {
        "lloyd": (0.050, 0.3631, 0.3770),
        "pso": (0.079, 0.2442, 0.2586),
        "aco": (0.134, 0.2914, 0.2932),
        "ais": (0.095, 0.2854, 0.3108),
        "sa": (0.058, 0.1893, 0.2126),
    },
    "sigmoid": {
        "lloyd": (0.035, 0.4691, 0.4761),
        "pso": (0.073, 0.2982, 0.3360),
        "aco": (0.110, 0.3589, 0.3663),
        "ais": (0.079, 0.3458, 0.4227),
        "sa": (0.072, 0.2563, 0.3296),
    },
}


def reproduce(setup: Setup) -> Finding:
    from dome_orchestrator.reproduce.collective import error_table

    return error_table(setup, "ospa", PUBLISHED)
