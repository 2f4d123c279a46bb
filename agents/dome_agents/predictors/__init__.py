"""Onboard predictors, by the names that scenarios use."""

from typing import Any

from dome_agents.predictors.base import NoPredictor
from dome_agents.predictors.imm import ImmPredictor
from dome_agents.predictors.polynomial import ConstantAcceleration, ConstantVelocity
from dome_agents.predictors.turn import ConstantTurn
from dome_bus.settings.briefing import Briefing
from dome_bus.settings.tracking import DRIFT

PREDICTORS: dict[str, type[Any]] = {
    "constant-velocity": ConstantVelocity,
    "constant-acceleration": ConstantAcceleration,
    "constant-turn": ConstantTurn,
    "imm": ImmPredictor,
    # The paper's abstract predictor needs the future, so the broker does its work.
    DRIFT: NoPredictor,
}


def has_black_box(briefing: Briefing) -> bool:
    """Whether its predictor may know what its sightings do not. The built-in filters cannot."""
    return briefing.predictor == DRIFT or briefing.predictor not in PREDICTORS
