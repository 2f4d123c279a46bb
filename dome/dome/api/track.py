from os import PathLike, fspath
from typing import Any

from dome_bus.settings.target import Target
from dome_bus.settings.validation import validate
from dome_orchestrator.tracks import Track, read_track


def track(file: str | PathLike[str], **options: Any) -> Track:
    """Read a recorded track. ``options`` are the keys of a scenario's ``[target]``.

    The track has ``times``, ``positions``, ``points``, ``duration``, ``rate``, ``median_speed``
    and ``summary()``.
    """
    given = {name: value for name, value in options.items() if value is not None}
    return read_track(validate(Target, given | {"track": fspath(file)}))
