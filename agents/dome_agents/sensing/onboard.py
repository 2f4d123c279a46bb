"""A robot's own prediction at every step, with or without a fresh sighting."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from dome_agents.lanes import NEVER, LanesDiffer, any_lane, minimum, where
from dome_agents.predictors.base import Prediction, Predictor, WeighingPredictor
from dome_agents.predictors.kalman import FORGET_AFTER
from dome_agents.sensing.clutter import Clutter, scans_of
from dome_agents.sensing.geometry import FIXES, as_position
from dome_bus.settings.briefing import Briefing
from dome_bus.vectors import Number, Vec
from dome_bus.wire.sighting import PREDICTION, Sighting

_USABLE = (*FIXES, PREDICTION)


def recent_steps(dt: float) -> int:
    """A fifth of the ``lifetime``: about a second."""
    return lifetime(dt) // 5


def lifetime(dt: float) -> int:
    """The steps for which a prediction outlives its sighting."""
    return max(round(FORGET_AFTER / dt), 5)


def coasted(prediction: Prediction, steps: Number, horizon: int) -> Prediction:
    """Moved on at its own velocity. With a horizon of 1 it shows none."""
    if type(steps) is int and not steps:
        return prediction
    next_, ahead, *covariances = prediction
    shift = (ahead - next_) * (steps / max(horizon - 1, 1))
    return Prediction(next_ + shift, ahead + shift, *covariances)


class Answer(NamedTuple):
    """A new prediction, the step that it was made for, and the lanes that have it."""

    step: int
    prediction: Prediction
    lanes: Any = True


class Onboard:
    """Without a fresh prediction it coasts on the last one, until that expires."""

    timed_answer: Answer | None = None
    """This step's, from a predictor that runs off the loop."""

    def __init__(self, briefing: Briefing, predictor: Predictor | WeighingPredictor) -> None:
        self._predictor = predictor
        # A predictor has no gate, so one wild sighting would throw it.
        self._is_sure = not (briefing.sensor.outliers or briefing.sensor.false_sightings)
        self._clutter = Clutter(briefing, doubts_all=not self._is_sure)
        self._horizon, self._width = briefing.horizon, briefing.dimensions
        self._lifetime = lifetime(briefing.dt)
        self._newest: Prediction | None = None
        self._made_at: Any = NEVER
        self._before: Any = NEVER
        self._earlier: Any = NEVER
        """The steps of the two predictions before the newest."""
        self._step, self._sighted_at = -1, NEVER
        self.age: Any = -NEVER
        """Steps since the sighting behind the current prediction."""
        self.is_valid: Any = False
        """False in the lanes whose prediction has expired, or that never had one."""

    @property
    def period(self) -> Any:
        """The steps between sightings, going by the last three."""
        gaps = self._made_at - self._before, self._before - self._earlier
        return minimum(*gaps) * (self._earlier != NEVER)

    def at(self, step: int, sightings: Sequence[Sighting] | None) -> Prediction | None:
        """Asking twice for one step is free, so methods under comparison share a predictor."""
        if step != self._step:
            self._step = step
            self._take(step, sightings or ())
            self.age = step - self._made_at
            self.is_valid = self.age <= self._lifetime
        if self._newest is None or not any_lane(self.age):
            return self._newest
        if not any_lane(self.is_valid):
            return None
        return coasted(self._newest, minimum(self.age, self._lifetime), self._horizon)

    def _take(self, step: int, sightings: Sequence[Sighting]) -> None:
        for sighting in self._picked(sightings):
            self._keep(self._answer(sighting))

    def _picked(self, sightings: Sequence[Sighting]) -> list[Sighting]:
        """Of each scan, the sighting that is the target, if a predictor can take it."""
        usable = [one for one in sightings if one.robot is None and one.kind in _USABLE]
        if self._is_sure and len(usable) < 2:
            return usable
        picks = (
            scan[-1] if scan[-1].kind == PREDICTION else self._pick(scan)
            for scan in scans_of(usable)
        )
        return [sighting for sighting in picks if sighting]

    def _pick(self, scan: Sequence[Sighting]) -> Sighting | None:
        """A sharp sensor's false sighting must not be taken at the sensor's word."""
        picked = self._clutter.pick(scan)
        fix = picked and as_position(picked)
        return fix and fix._replace(noise=fix.noise + self._clutter.doubt)

    def _answer(self, sighting: Sighting) -> Answer | None:
        kind, made_at, values, noise, _, seen, _ = sighting
        step = round(made_at)
        if step <= self._sighted_at or not any_lane(seen):
            return None  # It was overtaken on its way, and a predictor cannot go back in time.
        self._sighted_at = step
        if kind == PREDICTION:
            width = self._width
            return Answer(step, Prediction(Vec(values[:width]), Vec(values[width:]), *noise), seen)
        fix = as_position(sighting)
        if step != made_at and self._newest and step - self._made_at <= self._lifetime:
            # It was made between two steps, and a predictor knows only whole ones.
            moved = coasted(self._newest, step - made_at, self._horizon).next - self._newest.next
            fix = fix._replace(values=moved + fix.values)
        return self._predict(step, fix)

    def _predict(self, step: int, sighting: Sighting) -> Answer | None:
        predictor, (_, _, values, noise, _, seen, _) = self._predictor, sighting
        if isinstance(predictor, WeighingPredictor):
            return Answer(step, predictor.weigh(step, values, noise, seen), seen)
        if seen is not True:
            raise LanesDiffer  # One predictor for all lanes cannot leave some of them out.
        prediction = predictor.predict(step, values)
        return prediction and Answer(step, prediction)

    def _keep(self, answer: Answer | None) -> None:
        if answer is None:
            return
        step, prediction, lanes = answer
        kept = prediction, step, self._made_at, self._before
        if lanes is not True:
            before = self._newest or prediction, self._made_at, self._before, self._earlier
            kept = where(lanes, kept, before)
        self._newest, self._made_at, self._before, self._earlier = kept


class RecordedOnboard(Onboard):
    """For a replay: it is told what a predictor that ran off the loop answered in each step."""

    def _take(self, step: int, sightings: Sequence[Sighting]) -> None:
        super()._take(step, [one for one in sightings if one.kind == PREDICTION])
        self._keep(self.timed_answer)
