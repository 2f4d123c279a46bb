"""The broker's process: wait for everyone, step by one of the two clocks, and see everyone off."""

import asyncio
import logging
import time
from typing import NoReturn

from dome_broker.lockstep import Exchange, Signal, lockstep
from dome_broker.plan import Plan
from dome_broker.runtime.server import Server
from dome_bus.errors import RunFailed
from dome_bus.runtime.client import BEAT
from dome_bus.transport import Transport
from dome_bus.wire.delivery import WINDOW

log = logging.getLogger("dome.broker")


async def serve(plan: Plan, transport: Transport, server: Server | None = None) -> None:
    server, timeouts = server or Server(plan), plan.scenario.timeouts
    async with transport.serve(server.receive) as hub:
        server.attach(hub)
        housekeeping = asyncio.create_task(server.keep_house(), name="housekeeping")
        try:
            log.info("listening at %s", transport.address)
            if not await server.until(lambda: server.roster.orchestrator, timeouts.join):
                raise RunFailed(f"no orchestrator joined in {timeouts.join:g} s (timeouts.join)")
            realtime = plan.scenario.clock == "realtime"
            if not (realtime and server.clock_reading):
                await _await_robots(server)
            seconds = await (_run_in_real_time(server) if realtime else _run_in_lockstep(server))
            await _see_off(server)
            await _report_and_wait(server, finished=True, seconds=seconds)
            log.info("finished after step %d", server.broker.step - 1)
        finally:
            housekeeping.cancel()


async def _await_robots(server: Server) -> None:
    broker, patience = server.broker, server.plan.scenario.timeouts.join

    def missing() -> list[int]:
        return [robot for robot in broker.present if not server.roster.is_ready(robot)]

    server.seat_waiting_robots()
    await server.until(lambda: broker.step >= broker.last_step or not missing(), patience)
    # In the field, one flat battery does not call the run off: that robot may join later.
    if broker.step < broker.last_step and missing() and not server.plan.scenario.field:
        for robot in missing():
            server.drop(
                robot, f"it did not join in {patience:g} s; start it, or raise timeouts.join"
            )
        broker.last_step = broker.step


async def _report_and_wait(server: Server, **more: object) -> None:
    server.report(**more)
    await _await_orchestrator(server, unanswered=0)


async def _await_orchestrator(server: Server, unanswered: int) -> None:
    patience = server.plan.scenario.timeouts.join
    if not await server.until(lambda: len(server.outbox) <= unanswered, patience):
        raise RunFailed(f"the orchestrator took no report for {patience:g} s (timeouts.join)")


def _vacate_killed(server: Server, signals: list[tuple[str, int]]) -> None:
    for signal, robot in signals:
        log.info("step %d: %s robot %d", server.broker.step, signal, robot)
        if signal == "kill":
            server.roster.vacate(robot)


async def _await_death(server: Server, until: float | None, seconds: float = 0.0) -> NoReturn:
    log.info("step %d: asking to be killed", server.broker.step)
    server.report(crash=[until], seconds=seconds)
    await server.until(lambda: False, server.plan.scenario.timeouts.join)
    raise RunFailed("the orchestrator did not carry out the broker's crash")


async def _run_in_lockstep(server: Server) -> float:
    """Returns the seconds that this broker spent stepping."""
    broker, roster, patience = server.broker, server.roster, server.plan.scenario.timeouts.step
    started = time.perf_counter()
    for request in lockstep(broker):
        if isinstance(request, Exchange):
            server.frames = {
                robot: ("step", request.step, inbox, tick and broker.to_wire(tick))
                for robot, (inbox, tick) in request.frames.items()
            }
            server.awaited = set(request.frames)
            for robot, frame in server.frames.items():
                roster.send(roster.robots.get(robot), *frame)
            if not await server.until(server.all_answered, patience):
                for robot in sorted(server.awaited):
                    server.drop(robot, _silence(server, robot))
            if broker.step % 256 == 0:
                # Running far ahead of the orchestrator would overflow the robots' buffers.
                server.report()
                await _await_orchestrator(server, unanswered=WINDOW // 2)
        elif isinstance(request, Signal):
            _vacate_killed(server, request.signals)
            await _report_and_wait(server, signals=request.signals)
            await _await_robots(server)
        else:
            await _await_death(server, 0.0, time.perf_counter() - started)
    return time.perf_counter() - started


def _silence(server: Server, robot: int) -> str:
    scenario = server.plan.scenario
    step, why = server.refused_replies.get(robot, (None, ""))
    if step == server.broker.step - 1:
        return f"its reply was rejected as {why}"
    predictor, _ = scenario.predictors.of_robot(robot)
    names = [predictor, scenario.fusion.method, scenario.control.body, scenario.search.method]
    plugins = " or ".join(name for name in names if ":" in name)
    return (
        f"no answer for {scenario.timeouts.step:g} s"
        + (f", so {plugins} may hang" if plugins else "")
        + "; raise timeouts.step if it needs longer"
    )


async def _run_in_real_time(server: Server) -> float:
    """Returns the seconds since step 0, those of earlier brokers and their outages included."""
    broker, roster, scenario = server.broker, server.roster, server.plan.scenario
    dt = scenario.dt
    steps_gone, read_at = server.clock_reading or (0.0, time.monotonic())
    origin = read_at - steps_gone * dt

    # Each moment is reckoned from the origin, so lateness never adds up.
    while True:
        broker.skip_to(int((time.monotonic() - origin) / dt + 1 - scenario.timeouts.share))
        await server.until_moment(
            lambda: broker.step >= broker.last_step, origin + broker.step * dt
        )
        if broker.step >= broker.last_step:
            return time.monotonic() - origin
        if crash := broker.must_crash():
            await _await_death(server, crash.until)
        step, start = broker.step, origin + broker.step * dt
        if signals := broker.changes():
            _vacate_killed(server, signals)
            server.report(signals=signals)
        ticks = broker.open_step(lateness=time.monotonic() - start)
        present = [robot for robot in broker.present if roster.is_ready(robot)]
        # Nobody waits for a robot that missed the last deadline.
        last_deadline = start - (1 - scenario.timeouts.share) * dt
        server.awaited = {r for r in present if _was_punctual(server, r, step, last_deadline)}
        for robot in present:
            roster.send(roster.robots[robot], "step", step, None, broker.to_wire(ticks[robot]))
        await server.until_moment(server.all_answered, start + scenario.timeouts.share * dt)
        inboxes = broker.close_step()
        for robot in present:
            roster.send(roster.robots.get(robot), "step", step + 1, inboxes[robot], None)
        server.report(now=(time.monotonic() - origin) / dt)


def _was_punctual(server: Server, robot: int, step: int, deadline: float) -> bool:
    answered, when = server.answered_at.get(robot, (step - 1, deadline))
    return answered == step - 1 and when <= deadline


async def _see_off(server: Server) -> None:
    """Robots leave once the orchestrator has all their telemetry."""
    broker, roster, patience = server.broker, server.roster, server.plan.scenario.timeouts.step
    server.ending = True
    stopped = [robot for robot, (state, _) in broker.away.items() if state == "stopped"]
    server.report(signals=[("continue", robot) for robot in stopped])
    for member in roster.robots.values():
        roster.send(member, "bye")
    resumed = server.clock_reading is not None

    def staying() -> list[int]:
        """Those that may yet hand something in. After a restart, that includes the unmet."""
        met = [r for r, member in roster.robots.items() if member.silent_beats * BEAT <= patience]
        unmet = [r for r in (*broker.present, *stopped) if resumed and r not in roster.robots]
        return [robot for robot in (*met, *unmet) if robot not in server.left]

    await server.until(lambda: not staying(), patience)
    for robot in broker.present:
        if robot not in server.left and (robot in roster.robots or resumed):
            server.drop(robot, _silence(server, robot))
