"""Lets the lanes of a stack gain and lose their predictions at different times.

A rule is called only while its robot has a prediction, and it cannot branch by lane. So lanes
with different histories need instances of their own. Most stacks, and every robot, need only one.
"""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from dome_agents.fusion.base import Fused, Rule
from dome_agents.lanes import LanesDiffer, any_lane, negated, where
from dome_agents.mission import Neighbour
from dome_agents.predictors.base import Prediction
from dome_bus.wire.tick import Truth

MOST_GROUPS = 16
"""Each costs as much as the whole stack, so with more, robots are quicker one by one."""


@dataclass
class _Group:
    lanes: Any
    rule: Rule[Any]


class RuleGroups:
    def __init__(self, make_rule: Callable[[], Rule[Any]]) -> None:
        self._make_rule = make_rule
        self.first = make_rule()
        """For what all instances have in common."""
        self._groups = self._working = [_Group(True, self.first)]

    def start_afresh(self, lanes: Any) -> None:
        rest = (_Group(group.lanes & negated(lanes), group.rule) for group in self._groups)
        self._groups = [group for group in rest if any_lane(group.lanes)]
        self._groups.append(_Group(lanes, self._make_rule()))
        self.first = self._groups[0].rule

    def learn(self, truth: Truth) -> None:
        for group in self._groups:
            group.rule.learn(truth)

    def note_sighting(self, step: Any) -> None:
        for group in self._groups:
            group.rule.note_sighting(step)

    def fuse_locally(self, step: int, basis: Prediction, lanes: Any) -> Any:
        """In these lanes. What it gives for the others has no meaning."""
        self._working = self._groups if lanes is True else self._set_apart(lanes)
        share = self._working[0].rule.fuse_locally(step, basis)
        for group in self._working[1:]:
            share = where(group.lanes, group.rule.fuse_locally(step, basis), share)
        return share

    def fuse_socially(self, neighbours: Sequence[Neighbour[Any]]) -> Fused:
        fused = self._working[0].rule.fuse_socially(neighbours)
        for group in self._working[1:]:
            fused = where(group.lanes, group.rule.fuse_socially(neighbours), fused)
        return fused

    def _set_apart(self, lanes: Any) -> list[_Group]:
        """Splits the groups that lie partly in these lanes, and returns those that lie in them."""
        inside = [group for group in self._groups if any_lane(group.lanes & lanes)]
        for group in inside:
            if any_lane(outside := group.lanes & negated(lanes)):
                self._groups.append(_Group(outside, deepcopy(group.rule)))
                group.lanes = group.lanes & lanes
        if len(self._groups) > MOST_GROUPS:
            raise LanesDiffer
        return inside
