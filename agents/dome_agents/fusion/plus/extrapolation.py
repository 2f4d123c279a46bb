"""What the trail alone says about the horizon."""

from dome_agents.fusion.plus.regression import Sample
from dome_agents.fusion.plus.trail import LAGS, Trail
from dome_agents.fusion.plus.weighing import TINY, excess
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
    """A level turn through three positions. On a steady turn it is exact."""
    (oldest_age, oldest), (older_age, older), (age, newest) = trail.surest()
    new, old = (newest - older) / (older_age - age), (older - oldest) / (oldest_age - older_age)
    across, along = old[0] * new[1] - old[1] * new[0], old[0] * new[0] + old[1] * new[1]
    # A step that follows a standstill counts as straight, whatever the rounding says.
    standstill = excess(new.dot(new) * 1e-3, old.dot(old)) + TINY
    turn = atan2(across, along + standstill) * (2 / (oldest_age - age))
    velocity = rotate(new, *cos_sin(turn * ((older_age - age) / 2)))
    return newest + along_arc(velocity, turn, age + horizon)[0]
