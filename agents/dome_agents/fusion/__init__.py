"""Fusion rules, by the names that scenarios use."""

RULES = {
    "dome": "dome_agents.fusion.dome:Dome",
    "dome-plus": "dome_agents.fusion.plus:DomePlus",
    "acf": "dome_agents.fusion.averaging:Acf",
    "kcf": "dome_agents.fusion.consensus:Kcf",
    "cicf": "dome_agents.fusion.consensus:Cicf",
    "cicucf": "dome_agents.fusion.consensus:Cicucf",
    "sbkcf": "dome_agents.fusion.consensus:Sbkcf",
    "gl": "dome_agents.fusion.greedy:Greedy",
    "dmd": "dome_agents.fusion.averaging:Dmd",
    "onboard": "dome_agents.fusion.onboard:OnboardOnly",
    "dead-reckoning": "dome_agents.fusion.dead_reckoning:DeadReckoning",
}
