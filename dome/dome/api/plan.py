from os import PathLike
from pathlib import Path
from typing import Any

from dome_orchestrator.analysis import planning
from dome_orchestrator.analysis.model import load_model
from dome_orchestrator.scenario.files import Settings, parse_settings


def plan(
    model: str | PathLike[str],
    goal: str,
    set: Settings = None,
    *,
    within: float | None = None,
    most: int | None = None,
    team: str | None = None,
    verify: bool = False,
    trials: int = 40,
) -> dict[str, Any]:
    """The fewest robots whose median run meets a goal such as ``"ospa<2"``.

    ``robots`` is None if no team up to ``most`` will do. ``verify`` simulates ``trials`` runs of
    the answer and of the teams around it, and adds ``verified``.
    """
    loaded, wanted = load_model(Path(model)), planning.Goal.parse(goal)
    answer = planning.plan(loaded, wanted, parse_settings(set), within, most, team)
    if verify:
        from dome_orchestrator.analysis import verification
        from dome_orchestrator.studies.workers import Workers

        with Workers() as workers:
            simulate = verification.simulator(loaded, answer, trials, workers)
            answer["verified"] = verification.verify(answer, wanted, simulate)
    return answer
