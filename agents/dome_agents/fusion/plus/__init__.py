"""``dome-plus``. Start at ``rule``; docs/dome-plus.md has the equations that docstrings cite."""

from dome_agents.fusion.plus.rule import DomePlus

__all__ = ["DomePlus"]
