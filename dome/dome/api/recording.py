from os import PathLike, fspath
from typing import Any

from dome_bus.settings.recording import RecordingSettings
from dome_bus.settings.validation import validate
from dome_orchestrator.missions import MISSIONS
from dome_orchestrator.recordings import read_recording
from dome_orchestrator.recordings.chase import Chase
from dome_orchestrator.recordings.overview import overview
from dome_orchestrator.recordings.target import likely_targets


def recording(path: str | PathLike[str], **options: Any) -> dict[str, Any]:
    """Say what is read from a recording. ``options`` are the keys of a scenario's ``[recording]``.

    ``result["robots"]`` has each robot's rates and errors, and ``result["subjects"]`` who sees whom
    and when. ``result["target"]`` has what a run would assume, if the target is known.
    """
    given = {name: value for name, value in options.items() if value is not None}
    settings = validate(RecordingSettings, given | {"path": fspath(path)}, "recording")
    found = read_recording(settings, MISSIONS)
    has_target = settings.target is not None or len(likely_targets(found)) == 1
    return overview(found, Chase(found, settings) if has_target else None)
