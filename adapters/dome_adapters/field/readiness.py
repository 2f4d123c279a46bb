"""Whether a swarm is fit to arm: what ``dome check`` shows, and ``dome arm`` insists on."""

import math
import statistics
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from dome_adapters.field.truth import LiveTruth
from dome_broker.plan import Plan
from dome_bus.errors import BadMessage

_STATE_HOLDS = 1.5
_MOST_TURN = math.radians(20)
_FIGURES = ("rate", "delay", "dropped", "error", "turn")


class State(NamedTuple):
    """What a robot last said of itself."""

    at: float
    armed: bool
    motion: str | None
    hindrance: str | None
    inputs: dict[str, dict[str, Any]]
    unreached: list[int]
    faults: object
    radius: float | None


def checked_state(plain: dict[str, Any], at: float) -> State:
    try:
        inputs = {
            name: {figure: _number(health.get(figure)) for figure in _FIGURES}
            | {"problem": _text(health["problem"])}
            for name in ("pose", "sensor", "prediction")
            if (health := plain["inputs"].get(name))
        }
        motion, hindrance = _text(plain["motion"]), _text(plain["hindrance"])
        unreached = [int(robot) for robot in plain["unreached"][:100]]
        more = plain["faults"], _number(plain.get("radius"))
        return State(at, bool(plain["armed"]), motion, hindrance, inputs, unreached, *more)
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError):
        raise BadMessage("malformed") from None


def _text(value: Any) -> str | None:
    return None if value is None else "".join(filter(str.isprintable, value[:200]))


def _number(value: Any) -> float | None:
    return None if value is None or not math.isfinite(value) else float(value)


def readiness(
    plan: Plan,
    truth: LiveTruth,
    states: Mapping[int, State],
    round_trips: Mapping[int, Sequence[float]],
    has_begun: bool,
) -> dict[str, Any]:
    now = time.monotonic()
    rows: list[dict[str, Any]] = []
    health = truth.feed.health(now) if truth.feed else None
    problems = list(_of_the_truth(plan, truth, health, now))
    if not has_begun:
        problems.append("the run begins once all robots have joined, or after timeouts.join")
    for robot in range(plan.scenario.swarm.robots):
        state = states.get(robot)
        if state is None or now - state.at > _STATE_HOLDS + plan.scenario.dt:
            rows.append({"robot": robot, "in_touch": False})
            problems.append(f"robot {robot}: {'it is silent' if state else 'it has not joined'}")
            continue
        round_trip = statistics.median(round_trips[robot]) if robot in round_trips else None
        rows.append(
            {
                "robot": robot,
                "in_touch": True,
                "armed": state.armed,
                "motion": state.motion,
                "round_trip": round_trip,
                "inputs": state.inputs,
                "in_truth": truth.newest_pose(robot, now) is not None,
            }
        )
        found = list(_of_a_robot(plan, state, round_trip, has_begun))
        sights = [each for name, each in state.inputs.items() if name != "pose" and each["rate"]]
        has_target = health and health["rate"] and plan.scenario.mission == "track"
        if has_target and has_begun and any(sight["error"] is None for sight in sights):
            found.append("what it sees has not been compared with the truth yet")
        if state.hindrance == "stale pose" and "pose" not in state.inputs and has_begun:
            found.append(
                "give it [inputs.pose], or a body with a heading in the truth under its name in "
                f"field.bodies; {_strangers(truth)}"
            )
        problems += [f"robot {robot}: {problem}" for problem in found]
    problems += _of_their_sizes(plan, states)
    return {"ready": not problems, "problems": problems, "truth": health, "robots": rows}


def _of_their_sizes(plan: Plan, states: Mapping[int, State]) -> Iterator[str]:
    """Each robot takes the others to be of its own size."""
    radii = {robot: state.radius for robot, state in states.items() if state.radius is not None}
    largest = max(radii.values(), default=0.0)
    for robot, radius in sorted(radii.items()):
        if max(radius, plan.scenario.control.min_separation / 2) < largest:
            yield (
                f"robot {robot}: its safety.radius is {radius:g} m, so it would come too close to "
                f"one of {largest:g} m; give all robots the largest"
            )


def _of_the_truth(
    plan: Plan, truth: LiveTruth, health: dict[str, Any] | None, now: float
) -> Iterator[str]:
    if health and not health["rate"]:
        yield f"truth: {health['problem'] or 'nothing arrives'}"
    elif plan.scenario.mission == "search":
        return  # Its truth has only the robots.
    elif health and plan.scenario.field and now - truth.target.newest > truth.expiry:
        yield f"truth: it has no body named {plan.scenario.field.target}; {_strangers(truth)}"


def _strangers(truth: LiveTruth) -> str:
    return f"unknown names in the truth: {', '.join(sorted(truth.strangers)) or 'none'}"


def _of_a_robot(
    plan: Plan, state: State, round_trip: float | None, has_begun: bool
) -> Iterator[str]:
    scenario = plan.scenario
    assert scenario.field
    for name, health in state.inputs.items():
        if not health["rate"]:
            yield f"{name}: {health['problem'] or 'nothing arrives'}"
        elif (health["error"] or 0) > scenario.field.agreement:
            yield (
                f"its {name} is {health['error']:.3g} m from the truth, and field.agreement is "
                f"{scenario.field.agreement:g} m; check its unit, frame, axes and latency"
            )
        if (health["turn"] or 0) > _MOST_TURN:
            yield f"its heading is {math.degrees(health['turn']):.0f} degrees from the truth's"
    if state.hindrance and has_begun:
        yield f"it would not move: {state.hindrance}"
    if state.unreached:
        yield f"it cannot reach robots {state.unreached}; check its [[peers]] and their listen"
    if round_trip and round_trip > scenario.timeouts.share * scenario.dt:
        yield f"its round trip of {1000 * round_trip:.0f} ms misses the deadline; raise dt"
