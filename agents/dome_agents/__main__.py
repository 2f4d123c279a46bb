"""``python -m dome_agents``: one robot, with nothing of DOME above this package."""

import argparse
import os
import sys

from dome_bus import VERSION
from dome_bus.errors import DomeError
from dome_bus.transport import DEFAULT_ADDRESS


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="dome-agent", description="Run one robot.")
    parser.add_argument(
        "broker",
        nargs="?",
        default=os.environ.get("DOME_BROKER") or DEFAULT_ADDRESS,
        help=f"tcp://HOST:PORT or mqtts://HOST; left out, DOME_BROKER or {DEFAULT_ADDRESS}",
    )
    parser.add_argument("--robot", type=int, help="which robot to be; left out, any free one")
    parser.add_argument(
        "--keys",
        metavar="PATH",
        default=os.environ.get("DOME_KEYS") or None,
        help="this robot's key, or a folder that holds it; left out, DOME_KEYS",
    )
    parser.add_argument("--settings", metavar="FILE", help="a real robot's feeds and limits")
    parser.add_argument(
        "--plugin",
        action="append",
        default=[],
        metavar="MODULE:CLASS",
        help="a class that the scenario may ask this robot to use",
    )
    parser.add_argument(
        "--path",
        action="append",
        default=[],
        metavar="DIR",
        help="where to look for plug-ins, after the current folder",
    )
    parser.add_argument(
        "--wait",
        type=float,
        default=60.0,
        metavar="SECONDS",
        help="how long to look for the broker: 60 unless given, or inf",
    )
    parser.add_argument("--version", action="version", version=f"dome {VERSION}")
    return parser


def _import_without_openssl() -> None:
    """OpenSSL is a tenth of the agent's memory. asyncio and NumPy 1 load it, and can do without.

    MQTT does not use asyncio's TLS, and imports ``ssl`` for itself.
    """
    hidden = {"ssl", "_hashlib"} - sys.modules.keys()
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        import asyncio  # noqa: F401

        import numpy  # noqa: F401
    finally:
        for name in hidden:
            del sys.modules[name]


def main(arguments: list[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    # A robot's matrices are tiny, and a pool of threads for them would only cost time and memory.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        if options.plugin or options.settings:
            sys.path += ["", *options.path]
        if not options.plugin:
            _import_without_openssl()
        from dome_agents.runtime.standalone import runner_for

        run = runner_for(options.settings)
        run(options.broker, options.robot, options.keys, options.plugin, options.wait, log=True)
    except DomeError as error:
        print(f"error: {error}", file=sys.stderr)
        return error.exit_status
    except ModuleNotFoundError as error:
        print(
            f"error: this robot needs {error.name}; on Debian, apt install python3-{error.name}",
            file=sys.stderr,
        )
        return 2
    except KeyboardInterrupt:
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
