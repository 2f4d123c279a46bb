"""Fusion rules, by the names that scenarios use."""

RULES = {
    "dome": "dome_agents.fusion.dome:Dome",
    "dome-plus": "dome_agents.fusion.plus:DomePlus",
    "onboard": "dome_agents.fusion.onboard:OnboardOnly",
    "dead-reckoning": "dome_agents.fusion.dead_reckoning:DeadReckoning",
}
