"""One robot, started by itself: in a container, on a board, or from a shell."""

import logging
from collections.abc import Callable, Iterable
from functools import partial
from os import PathLike

from dome_agents.plugins import Plugins, load_plugin
from dome_agents.runtime.agent import Agent
from dome_bus.errors import BadInput
from dome_bus.runtime.process import log_to_stderr, run_loop
from dome_bus.runtime.service import as_service
from dome_bus.transport import Transport, transport_at


def runner_for(settings: str | PathLike[str] | None) -> Callable[..., None]:
    """``run_agent``, or with a settings file its like for a real robot."""
    if settings is None:
        return run_agent
    # The one import that points up: boards start every robot as `python -m dome_agents`.
    from dome_adapters.field.agent import run_field_agent

    return partial(run_field_agent, settings)


def run_agent(
    broker: str,
    robot: int | None,
    keys: str | PathLike[str] | None,
    plugins: Iterable[str],
    wait: float,
    log: bool = False,
    make: Callable[[Transport, int | None, Plugins], Agent] = Agent,
) -> None:
    """Returns when the run is over. With ``log``, it tells standard error how it is doing."""
    if not wait > 0:
        raise BadInput("--wait must be a positive number of seconds, or inf")
    if robot is not None and not 0 <= robot < 1_000_000:
        raise BadInput(f"--robot {robot}: robots count from 0 to the swarm's size less one")
    name = "robot" if robot is None else f"robot-{robot}"
    transport = transport_at(broker, name, keys)
    if log:
        log_to_stderr(transport.key.name if transport.key else name)
    agent = make(transport, robot, {each: load_plugin(each) for each in plugins})
    agent.patience = wait
    logging.getLogger("dome.agent").info("looking for the broker at %s", transport.where)
    run_loop(_serve(agent))


async def _serve(agent: Agent) -> None:
    async with as_service(agent.stop, lambda: agent.is_in_touch):
        await agent.run()
