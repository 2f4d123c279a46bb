from os import PathLike

from dome_bus.transport import DEFAULT_ADDRESS, transport_at
from dome_orchestrator.deploy.field.job import load_role_job
from dome_orchestrator.deploy.roles import run_broker
from dome_orchestrator.scenario.files import Settings, Source, with_recording


def broker(
    scenario: Source = None,
    *,
    track: str | PathLike[str] | None = None,
    recording: str | PathLike[str] | None = None,
    set: Settings = None,
    address: str = DEFAULT_ADDRESS,
    keys: str | PathLike[str] | None = None,
) -> None:
    """Be the broker of one run, whose orchestrator and robots are started elsewhere."""
    transport = transport_at(address, "broker", keys)
    run_broker(load_role_job(scenario, track, with_recording(set, recording)), transport)
