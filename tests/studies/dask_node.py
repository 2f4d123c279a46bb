"""A Dask scheduler, or with its address a worker, that listens on loopback alone."""

import asyncio
import sys

from distributed import Scheduler, Worker


async def serve(*address):
    local = {"host": "127.0.0.1", "port": 0, "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    node = Worker(*address, nthreads=1, **local) if address else Scheduler(**local)
    async with node:
        print(node.address, flush=True)
        await node.finished()


if __name__ == "__main__":
    asyncio.run(serve(*sys.argv[1:]))
