"""The interacting-multiple-model filter of ``filtering``, as a robot's own predictor."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from dome_agents.filtering.arrays import Lanes
from dome_agents.filtering.imm import MODES, Belief, Imm, imm_for, outlook
from dome_agents.lanes import NEVER, maximum
from dome_agents.predictors.base import Prediction
from dome_agents.predictors.kalman import FORGET_AFTER, KalmanFilter
from dome_bus.vectors import Number


class ImmPredictor(KalmanFilter[Belief]):
    """All lanes move on together, whether or not they see, so it keeps its own order of steps."""

    stackable = True
    _moved_to = NEVER

    @cached_property
    def _imm(self) -> Imm:
        return imm_for(self.briefing.dimensions, self.dt, self.scale * self.agility, MODES)

    def weigh(
        self, step: int, reading: Sequence[Number], variance: Number, seen: Any
    ) -> Prediction:
        imm, lanes, width = self._imm, Lanes(reading[0]), len(reading)
        position, seen = lanes.stacked(reading), lanes.flat(seen)
        belief = fresh = imm.start(np.concatenate([position, position * 0.0]))
        is_kept = np.broadcast_to(
            (step - self._last_step - 1) * self.dt <= FORGET_AFTER, seen.shape
        )
        if self._state and is_kept.any():
            belief = self._state
            for _ in range(step - self._moved_to):
                belief = imm.predict(belief)
            belief = Belief(*map(np.where, [is_kept] * 3, belief, fresh))

        variance = variance if self._noise is None else self._noise * self._noise
        precision = 1.0 / lanes.flat(maximum(variance, 1e-10 * self.scale**2))
        evidence = np.concatenate(
            [np.eye(width)[:, :, None] + 0.0 * precision, position[:, None]], 1
        )
        updated = imm.update(Belief(*map(np.copy, belief)), evidence * precision)
        self._state = belief = Belief(*map(np.where, [seen] * 3, updated, belief))
        self._moved_to, self._last_step = step, np.where(seen, step, self._last_step)

        near, far = (outlook((imm, steps), belief) for steps in (1, self.horizon))
        variances = (lanes.number(one.ahead_variance / width) for one in (near, far))
        return Prediction(lanes.vector(near.ahead), lanes.vector(far.ahead), *variances)
