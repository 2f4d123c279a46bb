"""Keys for the tracking mission."""

from dataclasses import dataclass
from typing import Any, Final, Literal

from dome_bus.settings.keys import LARGEST, Section, key, probability, required, scaled

DRIFT = "drift"
"""The paper's abstract predictor (eq. 3). It needs the future, so the broker computes it."""

CENTRAL = "central"
"""The method to which the broker gives every robot's sightings."""

SURROUND: Final = "surround"

LONGEST_BRAKING = 3.0
"""Seconds. The most that is learned of a user's body, and for which obstacles are sensed."""

MAX_TRUTH_DELAY = 1000
"""Steps. Rules remember their predictions for this long, to score them against late truth."""


@dataclass(frozen=True, kw_only=True)
class Fusion(Section):
    method: str = key("dome-plus", "A built-in fusion rule, or your own as module:Class.")
    options: dict[str, Any] = key({}, "Keyword arguments for the rule's class.")
    loss_scale: float = scaled(5, "The error at which the loss reaches 1.", gt=0)
    local_rate: float = key(4.0, "DOME's learning rate eta_alpha.", ge=0, le=1e6)
    social_rate: float = key(10.0, "DOME's learning rate eta_w.", ge=0, le=1e6)
    reset_every: int = key(
        25, "Steps between DOME's resets, T_o; 0 for never.", "count", ge=0, lt=2**63
    )
    onboard_weight: float | None = key(
        None, "Fixes DOME's alpha; unset, it is learned.", ge=0, le=1
    )
    social: Literal["learned", "equal", "none"] = key("learned", "How DOME weighs neighbours.")
    hold: bool = key(False, "Once the target is lost, go on giving where it last was.")


@dataclass(frozen=True, kw_only=True)
class PredictorChoice(Section):
    robots: tuple[int, ...] = required("The robots that get this predictor.")
    model: str | None = key(None, "The predictor; unset, the one that each was dealt.")
    options: dict[str, Any] = key({}, "Keyword arguments for its class.")


@dataclass(frozen=True, kw_only=True)
class Predictors(Section):
    model: str | tuple[str, ...] = key(
        ("constant-velocity", "constant-acceleration", "constant-turn"),
        "A built-in predictor, `drift`, or module:Class. A list is dealt to the robots in turn.",
    )
    options: dict[str, Any] = key({}, "Keyword arguments for every predictor.")
    overrides: tuple[PredictorChoice, ...] = key(
        (), "Tables with `robots`, `model` and `options`, for single robots."
    )
    bias_rate: float = scaled(0.4, "Drift: c, the bias a step, of an inaccurate predictor.", ge=0)
    accurate_bias_rate: float = scaled(0.001, "Drift: c of an accurate predictor.", ge=0)
    noise: float = scaled(0.2, "Drift: the noise of half the inaccurate predictors.", ge=0)
    accurate_noise: float = scaled(0.01, "Drift: the noise of the others.", ge=0)
    bias_steps: int = key(
        10, "Drift: s_max, where the bias stops growing.", "count", ge=0, le=10**6
    )
    recede: float = probability(0.2, "Drift: the chance that a growing bias starts to recede.")
    regrow: float = probability(0.5, "Drift: the chance that a receding bias starts to grow.")
    projection_rate: float = key(0.05, "Drift: growth with each step of look-ahead.", ge=0, le=1e3)
    reassign_at: tuple[float, ...] = key(
        (23.33, 46.67, 70.0, 116.67), "Drift: when the inaccurate robots are drawn anew.", "s"
    )

    def of_robot(self, robot: int) -> tuple[str, dict[str, Any]]:
        """One robot's predictor and its options."""
        dealt = self.model if isinstance(self.model, str) else self.model[robot % len(self.model)]
        for choice in reversed(self.overrides):
            if robot in choice.robots:
                inherited = {} if choice.model else self.options
                return choice.model or dealt, inherited | choice.options
        return dealt, self.options


@dataclass(frozen=True, kw_only=True)
class TruthBroadcast(Section):
    noise: float = key(0.0, "The size of the broadcast's error.", "m", ge=0, le=LARGEST)
    every: int = key(1, "Steps between broadcasts.", "count", ge=1, le=10**9)
    delay: int = key(0, "Steps that a broadcast is late.", "count", ge=0, le=MAX_TRUTH_DELAY)
    source: Literal["broadcast", "own", "none"] = key(
        "broadcast", "One broadcast; each robot's own observation with its own error; or no truth."
    )


@dataclass(frozen=True, kw_only=True)
class Control(Section):
    body: str = key("holonomic", "`holonomic`, `unicycle`, or your own as module:Class.")
    options: dict[str, Any] = key({}, "Keyword arguments for the body's class.")
    law: Literal["chase", "surround"] = key(
        "chase", "The paper's; or spread round the target, and search when it is lost."
    )
    stand_off: float = scaled(1, "The distance to keep from the target, d_S.", ge=0)
    min_separation: float = scaled(
        0.3, "The least between two robots' centres; 0 turns the collision filter off.", ge=0
    )
    height: float | None = key(
        None, "In 3-D: how far above the target to follow it.", "m", ge=-LARGEST, le=LARGEST
    )
    max_speed: float = scaled(2, "The bound on speed along each body axis.", "m/s", ge=0)
    max_yaw_rate: float = key(0.524, "The bound on the yaw rate.", "rad/s", ge=0, le=1e3)
    chase_gain: float = key(4.0, "k_1. At most 0.4 / dt is used.", "1/s", ge=0)
    avoid_gain: float = scaled(0.1, "k_2, the push away from the nearest robot.", "m^2/s", 2, ge=0)
    heading_gain: float = key(10.0, "k_3. At most 1 / dt is used.", "1/s", ge=0)

    @property
    def senses_others(self) -> bool:
        """Whether robots need more than the paper's way to the nearest one."""
        return self.min_separation > 0 or self.law == SURROUND
