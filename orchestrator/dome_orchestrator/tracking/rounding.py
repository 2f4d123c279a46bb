"""A tracking scenario gives faults to a share of the robots, which a team can only round.

Each function takes the scenario's values by dotted key.
"""

import math
from collections.abc import Mapping
from typing import Any

from dome_bus.settings.sensors import SensorSettings
from dome_bus.settings.tracking import DRIFT

_SLACK = 1e-9
"""As in the broker, so that 0.1 of 30 robots is 3 whatever its last bit."""


def smallest_team(scenario: Mapping[str, Any]) -> tuple[int, str]:
    """The fewest robots of which the share is a whole robot, and that share in words."""
    if _drifts(scenario):
        return 2, "the half with an inaccurate predictor"
    share = _biased_share(scenario)
    return math.ceil((1 - _SLACK) / share) if share else 1, f"sensors.biased = {share:g}"


def rounded_down(scenario: Mapping[str, Any], robots: int) -> list[str]:
    """A note if this team has less than its share of biased sensors."""
    share = _biased_share(scenario)
    biased = int(share * robots + _SLACK)
    if biased >= share * robots - _SLACK:
        return []
    return [
        f"sensors.biased = {share:g} rounds down to {biased} of these {robots} robots, which "
        "favours this team. A larger one may miss the goal."
    ]


def _drifts(scenario: Mapping[str, Any]) -> bool:
    return scenario.get("predictors.model") in (DRIFT, [DRIFT])


def _biased_share(scenario: Mapping[str, Any]) -> float:
    """0 where the share changes nothing: a drift predictor reads no sensor."""
    if _drifts(scenario) or scenario.get("sensors.bias") == 0:
        return 0.0
    share = scenario.get("sensors.biased")
    return float(SensorSettings().biased if share is None else share)
