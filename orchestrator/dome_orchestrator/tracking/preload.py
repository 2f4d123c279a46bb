"""Warms the rule up once, in the process that a run's robots are forked from."""

from dome_agents.fusion import warm_up
from dome_broker.plan import Plan


def preload(plan: Plan) -> None:
    warm_up(plan.briefing(0))
