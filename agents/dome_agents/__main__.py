"""``python -m dome_agents``: one robot, with nothing of DOME above this package."""

import argparse
import sys

from dome_agents.agent import Agent
from dome_agents.plugins import load_plugin
from dome_bus.errors import DomeError
from dome_bus.process import log_to_stderr, run_loop
from dome_bus.transport import transport_at


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m dome_agents", description="Run one robot.")
    parser.add_argument("broker", help="the broker's address, such as tcp://127.0.0.1:5600")
    parser.add_argument("--robot", type=int, help="which robot to be; left out, any free one")
    parser.add_argument(
        "--plugin",
        action="append",
        default=[],
        metavar="MODULE:CLASS",
        help="a class that the scenario may ask this robot to use",
    )
    options = parser.parse_args(arguments)
    log_to_stderr("robot" if options.robot is None else f"robot-{options.robot}")
    try:
        plugins = {name: load_plugin(name) for name in options.plugin}
        run_loop(Agent(transport_at(options.broker), options.robot, plugins).run())
    except DomeError as error:
        print(f"error: {error}", file=sys.stderr)
        return error.exit_status
    except KeyboardInterrupt:
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
