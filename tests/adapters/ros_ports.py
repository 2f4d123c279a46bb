"""DOME's ports as a program: ros_ports.py SOURCE OPTIONS SINK OPTIONS.

It prints what the source reads, and gives the sink each line of its input.
"""

import asyncio
import json
import logging
import sys

from dome_adapters.feeds import sink_at, source_at
from dome_bus.settings.field import Port


async def main(source, source_options, sink, sink_options):
    logging.basicConfig(stream=sys.stdout, format='["log", "%(message)s"]')
    source = source_at(Port(address=source, options=json.loads(source_options)))
    sink = sink_at(Port(address=sink, options=json.loads(sink_options)))

    def receive(sample):
        print(json.dumps([sample.get("name"), sample]), flush=True)

    async with source.open(receive), sink.open() as send:
        while line := await asyncio.to_thread(sys.stdin.readline):
            send(json.loads(line))


asyncio.run(main(*sys.argv[1:]))
