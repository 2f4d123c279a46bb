"""Lockstep steps a second over MQTT, beside a bare aiomqtt exchange of the same shape.

The bare exchange has a process for each robot and one round trip a step, through a Mosquitto with
Nagle's delay off, on uvloop. It does no fusion and sends no telemetry; DOME's run does both.
"""

import multiprocessing
import socket
import statistics
import tempfile
import time
from pathlib import Path

import aiomqtt

import dome
from dome_bus.runtime.process import run_loop
from dome_orchestrator.engines.processes import mosquitto

STEPS = {6: 700, 50: 100}
REPEATS = 3
FRAME, REPLY = bytes(250), bytes(100)
NO_DELAY = [(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)]


async def bare_robot(port, robot, steps):
    async with aiomqtt.Client("127.0.0.1", port, socket_options=NO_DELAY) as client:
        await client.subscribe(f"down/{robot}")
        await client.publish(f"up/{robot}", REPLY)
        for _ in range(steps):
            await anext(client.messages)
            await client.publish(f"up/{robot}", REPLY)


def run_bare_robot(*arguments):
    run_loop(bare_robot(*arguments))


async def bare_broker(port, robots, steps):
    async with aiomqtt.Client("127.0.0.1", port, socket_options=NO_DELAY) as client:
        await client.subscribe("up/+")
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(["__main__", "aiomqtt", "uvloop"])
        children = [
            context.Process(target=run_bare_robot, args=(port, robot, steps))
            for robot in range(robots)
        ]
        for child in children:
            child.start()
        for _ in children:
            await anext(client.messages)
        started = time.perf_counter()
        for _ in range(steps):
            for robot in range(robots):
                await client.publish(f"down/{robot}", FRAME)
            for _ in children:
                await anext(client.messages)
        seconds = time.perf_counter() - started
    for child in children:
        child.join()
    return steps / seconds


def dome_rate(transport, robots, steps, folder):
    keys = {"swarm.robots": robots, "steps": steps}
    run = dome.run("paper", set=keys, transport=transport, out=folder, report=False)
    return run["steps_per_second"]


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder, port = Path(scratch), mosquitto.free_port()
        settings = folder / "mosquitto.conf"
        settings.write_text(
            f"allow_anonymous true\nset_tcp_nodelay true\nlistener {port} 127.0.0.1\n"
        )
        print("robots  bare aiomqtt  DOME on MQTT  of bare  DOME on ZeroMQ")
        with mosquitto.running(settings, port, folder / "log"):
            for robots, steps in STEPS.items():
                rates = [
                    (
                        run_loop(bare_broker(port, robots, steps)),
                        dome_rate("mqtt", robots, steps, folder),
                        dome_rate("zmq", robots, steps, folder),
                    )
                    for _ in range(REPEATS)
                ]
                bare, ours, zeromq = map(statistics.median, zip(*rates, strict=True))
                print(f"{robots:6}  {bare:12.0f}  {ours:12.0f}  {ours / bare:7.0%}  {zeromq:14.0f}")


if __name__ == "__main__":
    main()
