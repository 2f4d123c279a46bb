"""The tracking mission, as the orchestrator sees it."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from dome_agents.bodies import BODIES
from dome_agents.fusion import RULES
from dome_agents.plugins import load_plugin
from dome_agents.predictors import PREDICTORS
from dome_agents.tracker import Tracker, tracker_columns
from dome_broker.faults.base import check_robots
from dome_broker.plan import Plan
from dome_broker.validation import suggestion
from dome_bus.errors import BadInput
from dome_bus.settings.scenario import Scenario
from dome_orchestrator.metrics.tracking import score_run
from dome_orchestrator.missions import Outcome

if TYPE_CHECKING:
    from dome_orchestrator.runs.folder import Run
    from dome_orchestrator.scenario.job import Job


class Tracking:
    def check(self, plan: Plan, find_plugin: Callable[[str], type[Any]]) -> None:
        scenario = plan.scenario
        predictors, fusion, control = scenario.predictors, scenario.fusion, scenario.control
        if not predictors.model:
            raise BadInput("predictors.model names no predictor")
        named = [robot for choice in predictors.overrides for robot in choice.robots]
        check_robots(named, scenario.swarm.robots, "predictors.overrides")
        briefing = plan.briefing(0, [0.0] * (plan.dimensions + 1))

        def check_part(
            key: str, name: str, options: dict[str, Any], built_in: Mapping[str, str], *verbs: str
        ) -> None:
            if name not in built_in and ":" not in name:
                hint = suggestion(name, built_in)
                raise BadInput(f"{key} = {name[:80]!r} is not built in, nor module:Class; {hint}")
            try:
                found = load_plugin(built_in[name]) if name in built_in else find_plugin(name)
                if missing := [verb for verb in verbs if not hasattr(found, verb)]:
                    raise BadInput(f"{name} has no {' and no '.join(missing)}")
                inspect.signature(found).bind(briefing, **options)
                if name in built_in:
                    found(briefing, **options)
            except TypeError as error:
                raise BadInput(
                    f"{key}: cannot make {name}(briefing, **options) with {options}: {error}"
                ) from None
            except BadInput as error:
                raise BadInput(f"{key}: {error}") from None

        choices = (predictors.of_robot(robot) for robot in range(scenario.swarm.robots))
        for choice in {repr(choice): choice for choice in choices}.values():
            check_part("predictors.model", *choice, PREDICTORS, "predict")
        verbs = "Share", "fuse_locally", "fuse_socially"
        check_part("fusion.method", fusion.method, fusion.options, RULES, *verbs)
        check_part("control.body", control.body, control.options, BODIES, "move")

    def warm_up(self, plan: Plan) -> Sequence[str]:
        rule = RULES.get(plan.scenario.fusion.method, "dome_agents.tracker")
        names = [rule, *PREDICTORS.values(), "dome_agents.tracker", "dome_broker.tracking.world"]
        return [name.partition(":")[0] for name in names]

    def method(self, scenario: Scenario) -> str:
        return scenario.fusion.method

    def columns(self, plan: Plan) -> tuple[Sequence[str], Sequence[str]]:
        return tracker_columns(plan.dimensions), Tracker.list_columns

    def score(self, run: "Run") -> Outcome:
        return score_run(run)

    def run_fast(self, jobs: Sequence["Job"], seeds: Sequence[int]) -> list[list[Outcome]] | None:
        from dome_orchestrator.engines.stacked import can_stack, score_stacked

        if all(can_stack(job) and job.scenario.expect.min_distance is None for job in jobs):
            return score_stacked(jobs, seeds)
        return None
