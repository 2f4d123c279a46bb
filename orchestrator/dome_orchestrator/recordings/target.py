"""Which of the things in a recording is followed."""

import re

import numpy as np

from dome_bus.errors import BadInput
from dome_orchestrator.recordings.columns import plain_name
from dome_orchestrator.recordings.log import UNNAMED, listed
from dome_orchestrator.recordings.recording import Recording


def _candidates(recording: Recording) -> list[str]:
    """What could be the target. Sightings that name nothing may be of anything with a path."""
    log = recording.log
    names = set(np.unique(log.sightings.subject).tolist()) - log.landmarks.keys()
    if UNNAMED in names:
        names |= {*log.paths, *log.poses.keys() - set(np.unique(log.sightings.robot).tolist())}
    return list(names - {UNNAMED} or names)


def likely_targets(recording: Recording) -> list[str]:
    """What is no robot comes first."""
    names = _candidates(recording)
    return [name for name in names if name not in recording.log.poses] or names


def choose_target(recording: Recording, wanted: str | int | None) -> str:
    names, log = _candidates(recording), recording.log
    if wanted is None:
        if len(likely := likely_targets(recording)) == 1:
            return likely[0]
        raise BadInput(
            f"{recording.path}: say what is to be followed, with --set recording.target=NAME. "
            f"The robots see {listed(names)}."
        )
    name = plain_name(wanted)
    if name in names:
        return name
    # A number stands for the one name that ends in it, and the other way round.
    alike = [one for one in names if _number(one) == name or one == _number(name)]
    if len(alike) == 1:
        return alike[0]
    problem = "is a landmark" if name in log.landmarks else "is never seen"
    raise BadInput(
        f"{recording.path}: recording.target = {str(wanted)[:40]} {problem}. "
        f"The robots see {listed(filter(None, names)) if any(names) else 'one unnamed target'}."
    )


def _number(name: str) -> str | None:
    match = re.search(r"\d+$", name)
    return match and plain_name(match[0])
