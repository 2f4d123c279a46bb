"""Onboard predictors, by the names that scenarios use."""

PREDICTORS = {
    "constant-velocity": "dome_agents.predictors.polynomial:ConstantVelocity",
    "constant-acceleration": "dome_agents.predictors.polynomial:ConstantAcceleration",
    "constant-turn": "dome_agents.predictors.turn:ConstantTurn",
    "drift": "dome_agents.predictors.drift:Drift",
}
