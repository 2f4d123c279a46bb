"""Fusion rules, by the names that scenarios use."""

RULES = {
    "dome": "dome_agents.fusion.dome:Dome",
    "dome-plus": "dome_agents.fusion.plus:DomePlus",
}
