"""Turns Ctrl-C and SIGTERM into a ``KeyboardInterrupt`` that reaches the command."""

import math
import os
import signal
import sys
import threading
import time
from types import FrameType

_RETRY_AFTER = 0.02
_LONGEST_IMPORT = 5.0
"""Seconds. A plug-in that hangs as it is imported must still be interrupted."""


class CtrlC:
    def __init__(self) -> None:
        self._first_at = math.inf
        # Even where a shell told a background job to ignore Ctrl-C.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._on_signal)
        sys.unraisablehook = self._on_unraisable

    @property
    def was_pressed(self) -> bool:
        return self._first_at < math.inf

    def ignore(self) -> None:
        """For when only Python's own tidying up is left."""
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)

    def _on_signal(self, number: int, frame: FrameType | None) -> None:
        self._first_at = min(self._first_at, time.monotonic())
        # An extension module that is interrupted as it loads may crash, or hide the interrupt.
        if _is_importing(frame) and time.monotonic() - self._first_at < _LONGEST_IMPORT:
            _press_again_soon()
        else:
            raise KeyboardInterrupt

    def _on_unraisable(self, unraisable: sys.UnraisableHookArgs) -> None:
        """An interrupt in a finaliser, or in a callback from C, would be printed and forgotten."""
        if isinstance(unraisable.exc_value, KeyboardInterrupt):
            _press_again_soon()
        elif not self.was_pressed:  # After it, half-made objects fail in their finalisers.
            sys.__unraisablehook__(unraisable)


def _is_importing(frame: FrameType | None) -> bool:
    while frame and frame.f_code.co_filename != "<frozen importlib._bootstrap>":
        frame = frame.f_back
    return frame is not None


def _press_again_soon() -> None:
    threading.Timer(_RETRY_AFTER, os.kill, (os.getpid(), signal.SIGINT)).start()
