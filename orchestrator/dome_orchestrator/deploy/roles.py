"""The broker and the orchestrator, each started by itself."""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from dome_broker.runtime.clocks import serve
from dome_broker.runtime.fingerprint import refuse_process_fault
from dome_bus.errors import BadInput, DomeError
from dome_bus.runtime.client import BEAT
from dome_bus.runtime.process import run_loop
from dome_bus.runtime.service import as_service
from dome_bus.transport import Transport
from dome_orchestrator.engines.processes.buses import examine
from dome_orchestrator.scenario.files import errors_from
from dome_orchestrator.scenario.job import Job, look_for_plugins_in

if TYPE_CHECKING:
    from dome_orchestrator.engines.processes.orchestrator import Orchestrator
    from dome_orchestrator.runs.folder import Run

Tell = Callable[[str], None]

_RANGES_SHOWN = 12


def check_job(job: Job, transport: Transport) -> None:
    for index, fault in enumerate(job.plan.faults):
        with errors_from(f"faults[{index}]"):
            refuse_process_fault(fault.kind)
    key, robots = transport.key, job.scenario.swarm.robots
    if key and key.allowed and f"robot-{robots - 1}" not in key.allowed.values():
        raise BadInput(
            f"swarm.robots is {robots}, and the keys are for fewer; "
            f"make new ones with `dome keys --robots {robots}`"
        )


def run_broker(job: Job, transport: Transport) -> None:
    check_job(job, transport)
    run_loop(_serve(job, transport))


async def _serve(job: Job, transport: Transport) -> None:
    if job.scenario.field:
        from dome_adapters.field.server import serve_field

        look_for_plugins_in(job.folder)  # For the truth's feed, which only the broker loads.
        serving = asyncio.create_task(serve_field(job.plan, transport, job.folder), name="broker")
    else:
        serving = asyncio.create_task(serve(job.plan, transport), name="broker")
    async with as_service(serving.cancel):
        with suppress(asyncio.CancelledError):
            await serving


def run_orchestrator(
    job: Job,
    transport: Transport,
    out: str | PathLike[str] | None,
    tell: Tell,
    on_folder: Callable[[Path], None],
) -> Run:
    """The run, however it ended. ``tell`` gets a line whenever a robot comes or goes."""
    from dome_orchestrator.deploy.field.recording import FieldOrchestrator, FieldWriter
    from dome_orchestrator.engines.processes.orchestrator import Orchestrator, log
    from dome_orchestrator.runs.logs import log_to_file
    from dome_orchestrator.runs.writer import RunWriter, claim_folder

    check_job(job, transport)
    folder = claim_folder(out, job.name)
    is_mqtt = transport.where.scheme.startswith("mqtt")
    new_writer = FieldWriter if job.scenario.field else RunWriter
    new_orchestrator = FieldOrchestrator if job.scenario.field else Orchestrator
    writer = new_writer(job, folder, "processes", "mqtt" if is_mqtt else "zmq")
    writer.record["address"] = _for_operators(transport)
    orchestrator = new_orchestrator(transport, writer, None)

    def stop() -> None:
        orchestrator.stop_wanted = True

    def announce(text: str) -> None:
        log.info("%s", text)
        tell(text)

    async def note_the_bus() -> None:
        # Only now, as the server may start after this process does.
        with suppress(DomeError):
            for note in await asyncio.to_thread(examine, transport):
                writer.record["notes"].append(note)
                announce(f"note: {note}")

    async def orchestrate() -> None:
        roll = _call_the_roll(orchestrator, job.scenario.swarm.robots, announce, note_the_bus)
        calling = asyncio.create_task(roll, name="roll call")
        try:
            async with as_service(stop):
                await orchestrator.run()
        finally:
            calling.cancel()

    try:
        writer.flush()
        tell(f"Recording to {folder}")
        with log_to_file(log, folder / "logs" / "orchestrator.log", "orchestrator"):
            on_folder(folder)
            run_loop(orchestrate())
    except (DomeError, OSError) as error:
        writer.fail(str(error))
    except KeyboardInterrupt:  # Before the event loop took the signals over.
        return writer.close(interrupted=True)
    return writer.close()


def _for_operators(transport: Transport) -> str:
    """The address for `dome fault`, which finds the operator's key beside the orchestrator's."""
    where = transport.where
    if "keys" in where.options and not Path(where.options["keys"]).is_dir():
        where = where.with_option("keys", Path(where.options["keys"]).parent)
    return where.url


async def _call_the_roll(
    orchestrator: Orchestrator, robots: int, tell: Tell, on_contact: Callable[[], Awaitable[None]]
) -> None:
    told, contact = "", None
    while True:
        await asyncio.sleep(BEAT / 4)
        if orchestrator.is_in_touch:
            contact = contact or asyncio.ensure_future(on_contact())
            text = roll_call(orchestrator.joined, robots)
        else:
            where = orchestrator.transport.where
            text = f"Waiting for the broker at {where}: {orchestrator.why_silent}"
        if text != told:
            tell(told := text)


def roll_call(joined: Collection[int], robots: int) -> str:
    missing = set(range(robots)).difference(joined)
    text = f"Joined {len(joined)} of {robots}: {_ranges(joined)}."
    return f"{text} Missing: {_ranges(missing)}." if missing else text


def _ranges(numbers: Collection[int]) -> str:
    spans: list[list[int]] = []
    for number in sorted(numbers):
        if spans and spans[-1][1] == number - 1:
            spans[-1][1] = number
        else:
            spans.append([number, number])
    words = [str(a) if a == b else f"{a}-{b}" for a, b in spans[:_RANGES_SHOWN]]
    return ", ".join(words + ["..."] * (len(spans) > _RANGES_SHOWN)) or "none"
