"""Weights that sum to 1, and the search for the best of them. Absent inputs always weigh 0."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from dome_agents.lanes import any_lane, maximum
from dome_bus.vectors import Number

TIE = 1e-9
"""Values this close, in proportion, differ only by rounding."""

Weights = Sequence[Number]
Term = TypeVar("Term")


def equal_weights(chosen: Sequence[Any]) -> list[Number]:
    """Shared among those that are true, of which there must be one."""
    count = 0.0
    for one in chosen:
        count = count + one
    each = 1.0 / count
    return [each * one for one in chosen]


def weighted_sum(terms: Sequence[Term], weights: Weights) -> Term:
    """Of numbers, vectors or matrices, in order."""
    factors: Sequence[Any] = terms
    total = factors[0] * weights[0]
    for index in range(1, len(factors)):
        total = total + factors[index] * weights[index]
    summed: Term = total
    return summed


def greatest(values: Sequence[Number], among: Sequence[Any]) -> Number:
    """Of values that are not negative."""
    best = values[0] * among[0]
    for index in range(1, len(values)):
        best = maximum(best, values[index] * among[index])
    return best


def ties_for_best(values: Sequence[Number], among: Sequence[Any]) -> list[Any]:
    bar = greatest(values, among) * (1.0 - TIE)
    return [(value >= bar) & one for value, one in zip(values, among, strict=True)]


def climb(
    weights: Weights,
    present: Sequence[Any],
    merits: Callable[[Weights], Sequence[Number]],
    best_fraction: Callable[[Weights, Weights, Sequence[Number]], Number],
    tolerance: float,
    most_moves: int,
) -> Weights:
    """The pairwise Frank-Wolfe method: weight moves from the least useful inputs to the most.

    ``merits`` is the gradient of a concave objective, and is positive. ``best_fraction`` says how
    far to go from some weights towards others, given their merits. Inputs that tie move together,
    so equal inputs keep equal weights in any order. A lane that has arrived moves by exactly 0.
    """
    for _ in range(most_moves):
        merit = merits(weights)
        short = greatest(merit, present) > weighted_sum(merit, weights) * (1.0 + tolerance)
        if not any_lane(short):
            break
        givers = ties_for_best([1.0 / one for one in merit], [weight > 0 for weight in weights])
        freed, takers = weighted_sum(weights, givers), equal_weights(ties_for_best(merit, present))
        goal = [
            weight - weight * gives + freed * takes
            for weight, gives, takes in zip(weights, givers, takers, strict=True)
        ]
        fraction = best_fraction(weights, goal, merit) * short
        if not any_lane(fraction > 0):
            break
        stay = 1.0 - fraction
        weights = [old * stay + new * fraction for old, new in zip(weights, goal, strict=True)]
    return weights
