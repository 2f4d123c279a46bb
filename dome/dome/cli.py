"""The ``dome`` command. However a subcommand ends, the user gets a message and an exit status."""

import sys
from contextlib import suppress
from typing import NoReturn

from dome.ctrl_c import CtrlC
from dome_bus.errors import DomeError

_TYPER_INTERRUPTED = 130


def main() -> None:
    ctrl_c = CtrlC()
    try:
        try:
            from dome.app import make_app  # Only now, as Ctrl-C may come while it loads.

            make_app()(prog_name="dome")
        finally:
            ctrl_c.ignore()
            print(end="", flush=True)  # Standard output may be on a full disk too.
    except SystemExit as ending:
        if ending.code == _TYPER_INTERRUPTED:
            _exit("Interrupted.", 1)
        raise
    except DomeError as error:
        _exit(f"error: {error}", error.exit_status)
    except OSError as error:
        with suppress(OSError):
            sys.stdout.close()  # Or Python would try to flush it again.
        place = f"{error.filename}: " if error.filename else ""
        _exit(f"error: {place}{error.strerror or error}", 1)
    except BaseException:
        # A library may have wrapped the interrupt in an error of its own.
        if ctrl_c.was_pressed:
            _exit("Interrupted.", 1)
        raise


def _exit(message: str, status: int) -> NoReturn:
    print(message, file=sys.stderr)
    sys.exit(status)
