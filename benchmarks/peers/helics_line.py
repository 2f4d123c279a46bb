"""HELICS on loopback: each federate sends 100 bytes to its neighbours and passes the time barrier.

It does no fusion and sends no telemetry, which favours it.
"""

import multiprocessing
import socket
import time
from typing import Any


def _federate(index: int, robots: int, steps: int, port: int, seconds: Any) -> None:
    import helics as h

    info = h.helicsCreateFederateInfo()
    h.helicsFederateInfoSetCoreTypeFromString(info, "zmq")
    h.helicsFederateInfoSetCoreInitString(
        info, f"--federates=1 --broker_address=tcp://127.0.0.1 --brokerport={port} --local"
    )
    federate = h.helicsCreateValueFederate(f"robot{index}", info)
    share = h.helicsFederateRegisterGlobalPublication(
        federate, f"share{index}", h.HELICS_DATA_TYPE_RAW
    )
    neighbours = [n for n in (index - 1, index + 1) if 0 <= n < robots]
    inputs = [h.helicsFederateRegisterSubscription(federate, f"share{n}") for n in neighbours]
    h.helicsFederateEnterExecutingMode(federate)
    started = time.perf_counter()
    for step in range(1, steps + 1):
        h.helicsPublicationPublishBytes(share, step.to_bytes(100))
        while h.helicsFederateRequestTime(federate, step) < step:
            pass
        for neighbour in inputs:
            h.helicsInputGetBytes(neighbour)
    seconds.put(time.perf_counter() - started)
    h.helicsFederateDisconnect(federate)


def _broker(robots: int, port: int) -> None:
    import helics as h

    broker = h.helicsCreateBroker("zmq", "", f"--federates={robots} --port={port} --local")
    h.helicsBrokerWaitForDisconnect(broker, 300_000)


def steps_per_second(robots: int, steps: int) -> float:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        # Below the ephemeral range, as HELICS counts upwards for each federate's own ports.
        port = 20000 + probe.getsockname()[1] % 10000
    fork = multiprocessing.get_context("fork")
    seconds = fork.Queue()
    processes = [fork.Process(target=_broker, args=(robots, port), daemon=True)] + [
        fork.Process(target=_federate, args=(index, robots, steps, port, seconds), daemon=True)
        for index in range(robots)
    ]
    for process in processes:
        process.start()
    slowest = max(seconds.get(timeout=300) for _ in range(robots))
    for process in processes:
        process.join()
    return steps / slowest
