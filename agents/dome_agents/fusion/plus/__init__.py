"""``dome-plus``, the default fusion rule. docs/dome-plus.md has its equations and its results."""

from dome_agents.fusion.plus.rule import DomePlus
from dome_agents.fusion.plus.yardsticks import Alone, Central

__all__ = ["Alone", "Central", "DomePlus"]
