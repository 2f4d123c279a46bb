"""The errors that users see. Each carries one complete message."""


class DomeError(Exception):
    """Something went wrong that the message fully explains."""

    exit_status = 1


class BadInput(DomeError, ValueError):
    """A file, key or option is wrong. The message names it and says what would be right."""

    exit_status = 2


class RunFailed(DomeError):
    """A run started and could not finish."""


class BadMessage(DomeError):
    """A peer sent something outside the protocol. The text never quotes the peer."""
