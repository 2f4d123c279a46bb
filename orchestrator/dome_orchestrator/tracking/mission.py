"""The tracking mission, as the orchestrator sees it."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from dome_agents.fusion import RULES
from dome_agents.motion.bodies import BODIES
from dome_agents.predictors import PREDICTORS
from dome_agents.tracking.tracker import Tracker, tracker_columns
from dome_broker.faults.base import check_robots
from dome_broker.plan import Plan
from dome_bus.errors import BadInput
from dome_bus.settings.scenario import Scenario
from dome_orchestrator.metrics.errors import score_run
from dome_orchestrator.scenario.mission import Outcome
from dome_orchestrator.scenario.parts import check_part

if TYPE_CHECKING:
    from dome_orchestrator.runs.folder import Run
    from dome_orchestrator.runs.writer import RunWriter
    from dome_orchestrator.scenario.job import Job

_STACK_FROM = 16
"""Robots. For fewer, plain floats beat NumPy's cost for each call."""


class Tracking:
    def check(self, plan: Plan, find_plugin: Callable[[str], type[Any]]) -> None:
        scenario = plan.scenario
        predictors, fusion, control = scenario.predictors, scenario.fusion, scenario.control
        if not predictors.model:
            raise BadInput("predictors.model names no predictor")
        named = [robot for choice in predictors.overrides for robot in choice.robots]
        check_robots(named, scenario.swarm.robots, "predictors.overrides")
        briefing = plan.briefing(0, [0.0] * (plan.dimensions + 1))

        check = partial(check_part, briefing=briefing, find_plugin=find_plugin)
        choices = (predictors.of_robot(robot) for robot in range(scenario.swarm.robots))
        for choice in {repr(choice): choice for choice in choices}.values():
            check("predictors.model", *choice, PREDICTORS, "predict")
        verbs = "Share", "fuse_locally", "fuse_socially"
        check("fusion.method", fusion.method, fusion.options, RULES, *verbs)
        check("control.body", control.body, control.options, BODIES, "move")

    def warm_up(self, plan: Plan) -> Sequence[str]:
        rule = RULES.get(plan.scenario.fusion.method, "dome_agents.tracking.tracker")
        names = [
            rule,
            *PREDICTORS.values(),
            "dome_agents.tracking.tracker",
            "dome_broker.worlds.tracking.world",
        ]
        return [name.partition(":")[0] for name in names]

    def method(self, scenario: Scenario) -> str:
        return scenario.fusion.method

    def columns(self, plan: Plan) -> tuple[Sequence[str], Sequence[str]]:
        return tracker_columns(plan.dimensions), Tracker.list_columns

    def score(self, run: "Run") -> Outcome:
        return score_run(run)

    def why_unscored(self, plan: Plan, figures: dict[str, Any]) -> str | None:
        scenario = plan.scenario
        if scenario.field and not scenario.field.truth:
            return None
        if scenario.steps <= scenario.horizon:
            return f"its {scenario.steps} steps end before horizon = {scenario.horizon} is reached"
        if figures["loss"] is None:
            steps = scenario.horizon + 1
            remedy = "the truth's feed" if scenario.field else "the track's gaps with `dome track`"
            return f"the truth was never known for {steps} steps in a row; check {remedy}"
        if figures["mean_error"] is None:
            return "no robot had a prediction in a step that could be scored"
        if figures.get("onboard_error", 0.0) is None:
            return "no robot's own predictor gave a prediction; check the sensors and the predictor"
        return None

    def record_fast(self, job: "Job", writer: "RunWriter", on_step: Callable[[int], None]) -> bool:
        from dome_orchestrator.engines.stacked.stack import can_stack, sees_alike
        from dome_orchestrator.engines.stacked.telemetry import record_stacked

        if job.scenario.swarm.robots < _STACK_FROM or job.plugins:
            return False
        if not (can_stack(job) and sees_alike(job)):
            return False
        record_stacked(job, writer, on_step)
        return True

    def run_fast(self, jobs: Sequence["Job"], seeds: Sequence[int]) -> list[list[Outcome]] | None:
        from dome_orchestrator.engines.stacked.stack import can_stack, score_stacked

        if all(can_stack(job) and job.scenario.expect.min_distance is None for job in jobs):
            return score_stacked(jobs, seeds)
        return None
