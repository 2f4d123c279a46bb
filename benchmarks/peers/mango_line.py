"""mango-agents doing DOME's work, a container to a process, on loopback. It cannot use uvloop.

A coordinator sends each robot its tick and collects its telemetry. Robots send their shares
straight to their neighbours. The world, the rule and the control law are DOME's own code.
"""

import asyncio
import multiprocessing
import socket
import time
from contextlib import ExitStack
from typing import Any

import mango

from dome_agents.mission import Neighbour
from dome_agents.tracking.tracker import build_tracker
from dome_broker.broker import Broker
from dome_broker.plan import Plan
from dome_bus.vectors import Vec
from dome_bus.wire.shares import ShareLayout
from dome_bus.wire.sighting import PREDICTION, Sighting
from dome_bus.wire.tick import Tick, Truth
from dome_orchestrator.missions import load_job


def _address(port: int) -> Any:
    return mango.AgentAddress(("127.0.0.1", port), "agent")


class _Robot(mango.Agent):
    def __init__(self, plan: Plan, index: int, pose: list[float], ports: list[int]) -> None:
        super().__init__()
        self.index, self.coordinator = index, _address(ports[-1])
        near = [n for n in (index - 1, index + 1) if 0 <= n < len(ports) - 1]
        self.peers = [_address(ports[n]) for n in near]
        self.tracker = build_tracker(plan.briefing(index, pose), {})
        self.layout = ShareLayout(self.tracker.Share, 2)
        self.ticked, self.shares = False, {}
        self.done = asyncio.Event()

    def handle_message(self, content: Any, meta: Any) -> None:
        kind, *fields = content
        if kind == "stop":
            self.done.set()
        elif kind == "tick":
            step, truth, reading, nearest = fields
            sighting = Sighting(PREDICTION, step, reading[:-2], reading[-2:])
            tick = Tick(step, Truth(truth[0], Vec(truth[1:])), [sighting], Vec(nearest))
            share = ["share", self.index, self.layout.flatten(self.tracker.sense(tick))]
            for peer in self.peers:
                self.schedule_instant_message(share, peer)
            self.ticked = True
        else:
            self.shares[fields[0]] = self.layout.build(fields[1])
        if self.ticked and len(self.shares) == len(self.peers):
            row = self.tracker.act([Neighbour(n, s, 0) for n, s in sorted(self.shares.items())])
            self.ticked, self.shares = False, {}
            report = [
                self.index,
                list(self.tracker.pose.numbers),
                list(row.values),
                list(row.lists[0]),
            ]
            self.schedule_instant_message(report, self.coordinator)


class _Coordinator(mango.Agent):
    def __init__(self, broker: Broker) -> None:
        super().__init__()
        self.broker, self.telemetry = broker, []
        self.all_reported = asyncio.Event()

    def handle_message(self, content: Any, meta: Any) -> None:
        self.broker.poses[content[0]] = content[1]
        self.telemetry.append(content)
        if len(self.telemetry) % len(self.broker.poses) == 0:
            self.all_reported.set()


async def _live(plan: Plan, index: int, pose: list[float], ports: list[int], up: Any) -> None:
    container = mango.create_tcp_container(("127.0.0.1", ports[index]))
    robot = container.register(_Robot(plan, index, pose, ports), "agent")
    async with mango.activate(container):
        up.release()
        await robot.done.wait()


async def _coordinate(broker: Broker, ports: list[int], steps: int) -> float:
    container = mango.create_tcp_container(("127.0.0.1", ports[-1]))
    coordinator = container.register(_Coordinator(broker), "agent")
    robots = [_address(port) for port in ports[:-1]]
    async with mango.activate(container):
        for step in range(steps + 1):
            if step == 1:  # The first step opens the connections.
                started = time.perf_counter()
            coordinator.all_reported.clear()
            ticks = [tick.to_wire() for tick in broker.open_step()]
            for robot, tick in zip(robots, ticks, strict=True):
                await coordinator.send_message(["tick", step, *tick[:3]], robot)
            await coordinator.all_reported.wait()
        seconds = time.perf_counter() - started
        for robot in robots:
            await coordinator.send_message(["stop"], robot)
    return steps / seconds


def steps_per_second(robots: int, steps: int) -> float:
    plan = load_job("paper", None, {"swarm.robots": robots, "steps": steps + 1}).plan
    broker = Broker(plan)
    with ExitStack() as held:
        probes = [
            held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(robots + 1)
        ]
        ports = [probe.getsockname()[1] for probe in probes]
    fork = multiprocessing.get_context("fork")
    up = fork.Semaphore(0)
    processes = [
        fork.Process(
            target=lambda *a: asyncio.run(_live(*a)), args=(plan, i, pose, ports, up), daemon=True
        )
        for i, pose in enumerate(broker.poses)
    ]
    for process in processes:
        process.start()
    for _ in processes:
        up.acquire(timeout=60)
    try:
        return asyncio.run(_coordinate(broker, ports, steps))
    finally:
        for process in processes:
            process.kill()
            process.join()
