"""The tracking mission, as the orchestrator sees it. What is slow to load waits for its use."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from dome_agents.fusion import RULES
from dome_agents.fusion.base import SightingRule
from dome_agents.motion.bodies import BODIES
from dome_agents.predictors import PREDICTORS
from dome_agents.sensing.geometry import FIXES
from dome_agents.tracking.tracker import Tracker, tracker_columns
from dome_broker.faults.base import check_robots
from dome_broker.plan import Plan
from dome_bus.errors import BadInput
from dome_bus.settings.scenario import Scenario
from dome_bus.settings.target import Target
from dome_bus.settings.tracking import CENTRAL
from dome_orchestrator.engines.quick import QuickMission, QuickPaths
from dome_orchestrator.scenario.mission import FindPlugin, Laws, Measured, Measures
from dome_orchestrator.scenario.parts import check_part
from dome_orchestrator.scenario.results import Outcome, Recorded
from dome_orchestrator.scenario.sensors import check_overrides
from dome_orchestrator.scenario.world_data import WorldData
from dome_orchestrator.tracking import rounding
from dome_orchestrator.tracking.preload import preload
from dome_orchestrator.tracking.recorded_keys import check_recorded
from dome_orchestrator.tracking.recovery import slowest_recovery
from dome_orchestrator.tracking.sensor_checks import check_sensors, why_not
from dome_orchestrator.tracking.view import TrackingView


def _check_height(plan: Plan) -> None:
    scenario, control = plan.scenario, plan.scenario.control
    if control.height is None:
        return
    if plan.dimensions == 2:
        raise BadInput("control.height is for a run in 3-D, and this target has no height")
    if control.body == "unicycle":
        raise BadInput("control.height is for drones; a unicycle keeps the height that it has")
    distance = math.hypot(control.height, control.stand_off)
    sensors = scenario.sensors.in_use(scenario.swarm.robots)
    if scenario.truth.source == "none" and all(distance > (s.range or math.inf) for s in sensors):
        raise BadInput(
            f"control.height and control.stand_off put robots {distance:.3g} m from the target, "
            "which is beyond sensors.range"
        )


class Tracking(QuickMission):
    name = "track"
    own_keys = (
        "horizon",
        "target",
        "recording",
        "swarm.spacing",
        "fusion",
        "predictors",
        "swarm.start",
        "sensors",
        "obstacles",
        "truth",
        "control",
        "expect.max_mean_error",
        "expect.max_robot_error",
        "expect.max_loss",
        "expect.max_recovery_time",
        "expect.recovered_error",
    )
    method_table, methods_are = "fusion", "rules"
    least_and_most = "alone", CENTRAL
    choices = {"fusion": ("method", RULES), "predictors": ("model", PREDICTORS)}
    measures = Measures(
        {
            "loss": "Loss",
            "mean_error": "Mean error (m)",
            "one_step_loss": "One-step loss",
            "one_step_error": "One-step error (m)",
            "availability": "Availability",
            "radius_coverage": "Radius coverage",
            "scored_steps": "Scored steps",
            "seen": "Share of steps with a sighting",
            "contact_error": "Error in contact (m)",
        },
        {"error": "Error (m)", "loss": "Loss in a step", "availability": "Availability"},
    )
    summary_figures = "loss", "mean_error", "onboard_error", "radius_coverage", "unscored_steps"
    laws = Laws(
        figures=("loss_rate",),
        depend_on_length=("loss", "one_step_loss", "onboard_loss"),
        upper_bounds={"loss_rate": 1.0, "availability": 1.0, "radius_coverage": 1.0},
        unit_keys={"s": "dt", "m": "fusion.loss_scale"},
        smallest_team=rounding.smallest_team,
        team_notes=rounding.rounded_down,
    )
    view = TrackingView()
    preload = staticmethod(preload)

    def built_in_methods(self) -> Sequence[str]:
        return list(RULES)

    def check(self, plan: Plan, find_plugin: FindPlugin) -> None:
        scenario = plan.scenario
        predictors, fusion, control = scenario.predictors, scenario.fusion, scenario.control
        if not predictors.model:
            raise BadInput("predictors.model names no predictor")
        named = [robot for choice in predictors.overrides for robot in choice.robots]
        check_robots(named, scenario.swarm.robots, "predictors.overrides")
        check_overrides(scenario)
        briefing = plan.briefing(0)

        check = partial(check_part, briefing=briefing, find_plugin=find_plugin)
        choices = (predictors.of_robot(robot) for robot in range(scenario.swarm.robots))
        for choice in {repr(choice): choice for choice in choices}.values():
            check("predictors.model", *choice, PREDICTORS, "predict")
        rule = "fusion.method", fusion.method, fusion.options, RULES, "Share"
        check(*rule)
        if not issubclass(RULES.get(fusion.method) or find_plugin(fusion.method), SightingRule):
            check(*rule, "fuse_locally", "fuse_socially")
        check_recorded(plan)
        _check_height(plan)
        if not plan.playback:
            check("control.body", control.body, control.options, BODIES, "move")
        check_sensors(plan, find_plugin)

    def track_world(self, target: Target, dt: float) -> WorldData:
        from dome_orchestrator.tracks import read_track

        track = read_track(target)
        return WorldData(track.resample(dt), track.usual_speed or 1.0, tuple(track.notes))

    def recorded_world(self, scenario: Scenario) -> WorldData:
        from dome_orchestrator.tracking.recorded_world import world_of

        return world_of(scenario, self)

    def columns(self, plan: Plan) -> tuple[Sequence[str], Sequence[str]]:
        return tracker_columns(plan.dimensions), Tracker.list_columns

    def quick_paths(self) -> QuickPaths:
        from dome_orchestrator.tracking.quick import Stacking

        return Stacking()

    def score(self, run: Recorded) -> Outcome:
        from dome_orchestrator.tracking.scores import score_run

        return score_run(run)

    def yardsticks(self, run: Recorded, are_wanted: bool) -> dict[str, Any]:
        from dome_orchestrator.tracking.yardsticks import FIGURES, yardsticks

        return yardsticks(run) if are_wanted else dict.fromkeys(FIGURES)

    def why_not(self, scenario: Scenario, method: str) -> str | None:
        return why_not(scenario, method, RULES[method])

    def why_unscored(self, plan: Plan, figures: dict[str, Any]) -> str | None:
        scenario = plan.scenario
        if scenario.field and not scenario.field.truth:
            return None
        if plan.playback and plan.track is not None and np.isnan(plan.track).all():
            return None
        if scenario.steps <= scenario.horizon:
            return f"its {scenario.steps} steps end before horizon = {scenario.horizon} is reached"
        if figures["loss"] is None:
            steps = scenario.horizon + 1
            remedy = "the truth's feed" if scenario.field else "the track's gaps with `dome track`"
            return f"the truth was never known for {steps} steps in a row; check {remedy}"
        if figures["mean_error"] is None and figures.get("seen") == 0:
            remedy = "try swarm.start = 'behind'"
            if scenario.swarm.start == "behind":
                remedy = "that control.stand_off and min_separation let robots start in its range"
            return f"no robot ever saw the target; check [sensors], and {remedy}"
        sensors = scenario.sensors.in_use(scenario.swarm.robots)
        if figures["mean_error"] is None and any(s.outliers or s.false_sightings for s in sensors):
            return (
                "the target was seen, but never in enough scans in a row to be told from clutter; "
                "raise sensors.rate or sensors.range"
            )
        if figures["mean_error"] is None:
            return "no robot had a prediction in a step that could be scored"
        kinds = {sensor.kind for sensor in sensors}
        # No predictor is fed by a range or a bearing alone, nor by a sensor that never sees.
        needs_none = not kinds & set(FIXES) or figures.get("seen") == 0
        if figures.get("onboard_error", 0.0) is None and not needs_none:
            return "no robot's own predictor gave a prediction; check the sensors and the predictor"
        return None

    def measure(self, plan: Plan, outcome: Outcome) -> Measured:
        figures = outcome.figures
        errors = {r: e for r, e in enumerate(figures.get("robot_errors", ())) if e is not None}
        peak = outcome.when_worst("error", np.nanargmax, plan.scenario.dt)
        if errors:
            peak += f" and on robot {max(errors, key=errors.__getitem__)}"
        measured: Measured = {
            "max_mean_error": (figures.get("mean_error"), peak),
            "max_robot_error": (max(errors.values(), default=None), peak),
            "max_loss": (figures.get("loss"), peak),
        }
        if plan.scenario.expect.max_recovery_time is not None:
            measured["max_recovery_time"] = slowest_recovery(plan, outcome)
        return measured

    def scale_of(self, figure: str, scenario: Scenario) -> dict[str, Any]:
        if figure != "loss":
            return {}
        # It is a sum over the steps that are scored, and a track's gaps are not.
        return {
            "steps": scenario.steps,
            "dt": scenario.dt,
            "fusion.loss_scale": scenario.fusion.loss_scale,
            "horizon": scenario.horizon,
            "target.track": scenario.target.track,
            "recording.path": scenario.recording.path,
            "recording.target": scenario.recording.target,
        }

    def task_of(self, scenario: Scenario) -> object:
        recorded = scenario.recording.path, scenario.recording.target
        return scenario.target, recorded, round(scenario.horizon * scenario.dt, 9)
