"""What the trail alone says about the horizon."""

from dome_agents.fusion.plus.regression import Sample
from dome_agents.fusion.plus.trail import LAGS, Trail
from dome_agents.fusion.plus.weighing import TINY
from dome_agents.lanes import add_scaled, atan2, cos_sin, rotate
from dome_agents.predictors.turn import along_arc
from dome_bus.vectors import Vec

MOTION_FEATURES = len(LAGS) + 2


def motion_sample(trail: Trail, next_: Vec, horizon: int) -> Sample:
    """Straight flight, with the velocity and its changes over ever older spans as features."""
    velocities, newer, newer_lag = [], next_, 0
    for strides in LAGS:
        lag = strides * trail.stride
        older = trail.back(lag - 1)
        velocities.append((newer - older) / (lag - newer_lag))
        newer, newer_lag = older, lag
    velocity, now = velocities[0], trail.back(0)
    features = [velocity, next_ - now - velocity, now - trail.back(1) - velocity]
    features += map(Vec.__sub__, velocities, velocities[1:])
    return Sample(add_scaled(next_, velocity, horizon - 1), features)


def arc(trail: Trail, horizon: int) -> Vec:
    """A level turn through the last three positions. On a steady turn it is exact."""
    now, before = trail.back(0), trail.back(1)
    new, old = now - before, before - trail.back(2)
    across, along = old[0] * new[1] - old[1] * new[0], old[0] * new[0] + old[1] * new[1]
    # The addition takes a step that follows a standstill as straight, whatever the rounding.
    turn = atan2(across, along + new.dot(new) * 1e-3 + TINY)
    return now + along_arc(rotate(new, *cos_sin(turn / 2)), turn, horizon)[0]
