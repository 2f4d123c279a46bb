"""Fusion rules, by the names that scenarios use."""

from typing import Any

from dome_agents.fusion.averaging import Acf, Dmd
from dome_agents.fusion.consensus import Cicf, Cicucf, Kcf, Sbkcf
from dome_agents.fusion.dead_reckoning import DeadReckoning
from dome_agents.fusion.dome import Dome
from dome_agents.fusion.freshest import Freshest
from dome_agents.fusion.greedy import Greedy
from dome_agents.fusion.icf import Icf
from dome_agents.fusion.onboard import OnboardOnly
from dome_agents.fusion.plus import Alone, Central, DomePlus
from dome_bus.settings.briefing import Briefing
from dome_bus.settings.tracking import CENTRAL

RULES: dict[str, type[Any]] = {
    "dome": Dome,
    "dome-plus": DomePlus,
    "acf": Acf,
    "kcf": Kcf,
    "cicf": Cicf,
    "cicucf": Cicucf,
    "sbkcf": Sbkcf,
    "gl": Greedy,
    "dmd": Dmd,
    "icf": Icf,
    "freshest": Freshest,
    "alone": Alone,
    CENTRAL: Central,
    "onboard": OnboardOnly,
    "dead-reckoning": DeadReckoning,
}


def warm_up(briefing: Briefing) -> None:
    """Do now what would otherwise hold up the first steps of this robot's rule."""
    rule = RULES.get(briefing.fusion.method, object)
    if briefing.mission == "track" and issubclass(rule, DomePlus):
        rule.warm_up(briefing)
