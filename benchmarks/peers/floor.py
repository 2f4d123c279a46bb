"""The floor: blocking ROUTER and DEALER sockets over ipc, 100 bytes each way, and no work."""

import multiprocessing
import tempfile
import time

import zmq

PAYLOAD = bytes(100)


def _robot(address: str) -> None:
    with zmq.Context() as context, context.socket(zmq.DEALER) as socket:
        socket.connect(address)
        socket.send(PAYLOAD)
        while socket.recv():
            socket.send(PAYLOAD)


def steps_per_second(robots: int, steps: int) -> float:
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        address = f"ipc://{folder}/hub"
        fork = multiprocessing.get_context("fork")
        processes = [fork.Process(target=_robot, args=[address]) for _ in range(robots)]
        for process in processes:
            process.start()
        with zmq.Context() as context, context.socket(zmq.ROUTER) as hub:
            hub.bind(address)
            peers = [hub.recv_multipart()[0] for _ in range(robots)]
            more = int(zmq.SNDMORE)
            started = time.perf_counter()
            for _ in range(steps):
                for peer in peers:
                    hub.send(peer, more)
                    hub.send(PAYLOAD)
                for _ in peers:
                    hub.recv()
                    hub.recv()
            seconds = time.perf_counter() - started
            for peer in peers:
                hub.send_multipart([peer, b""])
        for process in processes:
            process.join()
    return steps / seconds
