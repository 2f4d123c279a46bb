"""Finds classes by name, and holds users' classes to their side of the contract.

A name from a message is only ever looked up: among the built-ins, or among the plug-ins that this
machine's own command line or scenario loaded.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from pkgutil import resolve_name
from typing import Any, TypeAlias

import numpy as np

from dome_agents.fusion.base import Fused, Observation, Rule
from dome_agents.lanes import any_lane
from dome_agents.mission import Neighbour
from dome_agents.motion.bodies import Body, Status
from dome_agents.motion.command import Command
from dome_agents.predictors.base import Prediction
from dome_bus.errors import BadInput, RunFailed
from dome_bus.settings.briefing import Briefing
from dome_bus.vectors import Matrix, Number, Pose, Vec
from dome_bus.wire.messages import MAX_MAGNITUDE
from dome_bus.wire.reports import Reports
from dome_bus.wire.shares import ShareLayout
from dome_bus.wire.tick import Lie, Truth

Plugins: TypeAlias = Mapping[str, type[Any]]


def load_plugin(name: str) -> type[Any]:
    """Import ``module:Class``. Only for names that come from this machine."""
    try:
        found = resolve_name(name)
    except Exception as error:
        raise BadInput(f"cannot load {name}: {type(error).__name__}: {error}") from error
    if not isinstance(found, type):
        raise BadInput(f"{name} is not a class")
    return found


def find_class(name: str, built_in: Plugins, plugins: Plugins) -> type[Any]:
    if name in built_in:
        return built_in[name]
    if name not in plugins:
        raise RunFailed(
            f"the scenario asks for {name[:100]!r}, which is not built in; if you trust that code, "
            "start this agent with --plugin and that name"
        )
    return plugins[name]


def is_stackable(found: type[Any]) -> bool:
    """The promise is not inherited: a subclass may well branch on a value."""
    return bool(vars(found).get("stackable") or vars(found).get("_promised_by"))


def keep_promise(found: type[Any]) -> None:
    """Call it before pickling by value: cloudpickle leaves out a flag that a base class has too."""
    if is_stackable(found):
        found._promised_by = [found.__qualname__]


class Guard:
    """Builds and calls a user's class. Whatever goes wrong, the error names it.

    When ``stacked``, its numbers are arrays, and the engine checks them once, at the end.
    """

    role = "plug-in"

    def __init__(
        self,
        name: str,
        found: type[Any],
        briefing: Briefing,
        options: dict[str, Any],
        stacked: bool = False,
    ) -> None:
        self._name, self._stacked = name, stacked
        self._dimensions = briefing.dimensions
        self.number: Callable[[Any], Number] = _lanes_or_float if stacked else float
        self.inner = self.attempt(lambda: found(briefing, **options))
        self.inspect()

    def inspect(self) -> None:
        """Take note of what the class offers."""

    def attempt(self, call: Callable[[], Any]) -> Any:
        try:
            return call()
        except (Exception, SystemExit) as error:
            raise RunFailed(
                f"the {self.role} {self._name} failed: {type(error).__name__}: {error}"
            ) from error

    def vector(self, given: Any) -> Vec:
        vector = Vec(map(self.number, given))
        if len(vector) != self._dimensions:
            raise ValueError(f"it gave {len(vector)} coordinates, not {self._dimensions}")
        self.require_finite(*vector)
        return vector

    def require_finite(self, *numbers: Number) -> None:
        if not self._stacked and not math.hypot(*numbers) < MAX_MAGNITUDE:
            raise ValueError("it gave NaN, infinity or a number beyond 1e30")


def _lanes_or_float(given: Any) -> Number:
    return np.asarray(given, float) if np.ndim(given) else float(given)


class GuardedPredictor(Guard):
    role = "predictor"

    def predict(self, step: int, reading: Sequence[float]) -> Prediction | None:
        self._lanes = getattr(reading[0], "shape", ())
        given: Prediction | None = self.attempt(
            lambda: self._prediction(self.inner.predict(step, Vec(reading)))
        )
        return given

    def _prediction(self, given: Any) -> Prediction | None:
        if given is None:
            return None
        next_, ahead, *covariances = given
        return Prediction(self.vector(next_), self.vector(ahead), *map(self._spread, covariances))

    def _spread(self, given: Any) -> Matrix | Number | None:
        if given is None:
            return None
        # On a stack, one variance has the axes (robot, run).
        is_lanes = self._stacked and isinstance(given, np.ndarray) and given.shape == self._lanes
        if hasattr(given, "__len__") and not is_lanes:
            matrix = Matrix(map(self.vector, given))
            is_square = len(matrix) == self._dimensions
            if is_square and not any(any_lane(row[i] <= 0) for i, row in enumerate(matrix)):
                return matrix
        elif np.all((given > 0) & (given < MAX_MAGNITUDE)):
            return self.number(given)
        raise ValueError("a covariance must be a positive variance, or a square matrix of them")


class GuardedRule(Guard):
    role = "fusion rule"

    def inspect(self) -> None:
        self.Share = self.attempt(lambda: self.inner.Share)
        for name in ("max_age", "survives_gaps", "follows_truth", "cooperates", "dates_sightings"):
            setattr(self, name, getattr(self.inner, name, getattr(Rule, name)))
        self._layout = self.attempt(lambda: ShareLayout(self.Share, self._dimensions))

    def boast(self, share: Any) -> Any:
        if hasattr(self.inner, "boast"):
            return self.attempt(lambda: self._share(self.inner.boast(share)))
        return share

    def learn(self, truth: Truth) -> None:
        if hasattr(self.inner, "learn"):
            self.attempt(lambda: self.inner.learn(truth))

    def note_sighting(self, step: Any) -> None:
        self.attempt(lambda: self.inner.note_sighting(step))

    def fuse_locally(self, step: int, onboard: Prediction) -> Any:
        return self.attempt(lambda: self._share(self.inner.fuse_locally(step, onboard)))

    def fuse_socially(self, neighbours: Sequence[Neighbour[Any]]) -> Fused:
        fused: Fused = self.attempt(
            lambda: self._fused(Fused(*self.inner.fuse_socially(neighbours)), len(neighbours))
        )
        return fused

    def _share(self, given: Any) -> Any:
        numbers = list(map(self.number, self._layout.flatten(given)))
        self.require_finite(*numbers)
        self._check_fields(given)
        self._layout.check_count(len(numbers))
        return self._layout.build(numbers)

    def _check_fields(self, given: Any) -> None:
        self.vector(given.next), self.vector(given.ahead)

    def _fused(self, given: Fused, neighbours: int) -> Fused:
        weights = None if given.weights is None else list(map(self.number, given.weights))
        if weights is not None and len(weights) != neighbours + 1:
            raise ValueError("weights must hold the robot's own, then one for each neighbour")
        next_, ahead = self.vector(given.next), self.vector(given.ahead)
        return Fused(next_, ahead, weights, *map(self.number, given[3:]))


class GuardedSightingRule(GuardedRule):
    def inspect(self) -> None:
        self.Share, self.max_age = self.attempt(lambda: (self.inner.Share, self.inner.max_age))
        if self.Share is not Reports:
            self._layout = self.attempt(lambda: ShareLayout(self.Share, self._dimensions))

    @property
    def news_age(self) -> Any:
        return self.inner.news_age

    @property
    def is_sharing(self) -> Any:
        return self.inner.is_sharing

    @property
    def is_predicting(self) -> Any:
        return self.inner.is_predicting

    def observe(self, observation: Observation) -> Any:
        return self.attempt(lambda: self._share(self.inner.observe(observation)))

    def falsify(self, share: Any, lie: Lie) -> Any:
        return self.attempt(lambda: self._share(self.inner.falsify(share, lie)))

    def fuse(self, neighbours: Sequence[Neighbour[Any]]) -> Fused | None:
        def checked(given: Any) -> Fused | None:
            return None if given is None else self._fused(Fused(*given), len(neighbours))

        fused: Fused | None = self.attempt(lambda: checked(self.inner.fuse(neighbours)))
        return fused

    def _share(self, given: Any) -> Any:
        return given if given is None or self.Share is Reports else super()._share(given)

    def _check_fields(self, given: Any) -> None:
        """Its share need not hold a prediction."""


class GuardedBody(Guard, Body):
    role = "body"

    def inspect(self) -> None:
        self.attempt(self._read_attributes)

    def _read_attributes(self) -> None:
        wheels, seconds = (getattr(self.inner, n, None) for n in ("has_wheels", "braking_time"))
        if seconds is not None and not (isinstance(seconds, Real) and 0 <= float(seconds) < 1e6):
            raise ValueError("its braking_time must be a number of seconds, 0 or more")
        self.has_wheels = None if wheels is None else bool(wheels)
        self.braking_time = None if seconds is None else float(seconds)
        if isinstance(self.inner, Body):
            self.limits = self.inner.limits

    def move(self, pose: Pose, command: Command) -> Pose:
        moved: Pose = self.attempt(lambda: self._pose(*self.inner.move(pose, command)))
        return moved

    def status(self, pose: Pose) -> Status:
        status: Status = self.attempt(lambda: self.inner.status(pose))
        return status

    def obey(self, pose: Pose, command: Command, state: str) -> Pose:
        moved: Pose = self.attempt(lambda: self._pose(*self.inner.obey(pose, command, state)))
        return moved

    def _pose(self, position: Any, heading: Any) -> Pose:
        self.require_finite(heading)
        return Pose(self.vector(position), self.number(heading))


def build(
    name: str,
    options: dict[str, Any],
    built_in: Plugins,
    guard: type[Guard],
    briefing: Briefing,
    plugins: Plugins,
    stacked: bool = False,
) -> Any:
    """One robot's predictor, rule or body. Users' own come wrapped in their guard."""
    found = find_class(name, built_in, plugins)
    if name in built_in:
        return found(briefing, **options)
    return guard(name, found, briefing, options, stacked)
