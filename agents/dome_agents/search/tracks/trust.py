"""Whom to believe: DOME's exponential weights, with teammates' sightings in place of the truth.

When a robot passes a track that another made, it finds the target there or it does not. Either
way both are scored, each by how far the other is trusted. A quarrel of two cannot be settled, so a
robot loses its say only once it is at odds with two others.
"""

import math

import numpy as np

from dome_agents.search.tracks.table import FAINTEST, NOBODY, REFUTED, Record, Records
from dome_bus.draws.compiled import clamped, inlined, kernel

AT_FIRST = 3.0
"""The log of the odds that a robot is sound."""
_FIRMEST = 4.0
"""Either way, so that old merit does not shield a new liar, and a mended robot can come back."""
_RESTORED = 2.0
_AGREEMENT = 0.5
"""What one is worth. It is little, as a robot that invents targets also sees the real ones."""
_QUARRELS = 0.03, 0.8
"""The chance of one between sound robots, and otherwise."""
_DISPROVED = 5.0
"""Misses disprove a track once their chance is below e to the minus this."""
_BITS = 24
"""As many as a share's number holds. Robots that share a bit do not judge each other."""

TEAMMATE = np.dtype(
    [
        ("log_odds", float),
        ("opponent", np.int64),  # In its last quarrel.
        ("is_outvoted", np.int64),
        ("has_say", np.int64),
        ("heard", np.int64),  # The step of its newest scan.
        ("x", float),
        ("y", float),
    ]
)


def new_team(robots: int) -> Records:
    team = np.zeros(robots, TEAMMATE)
    team["log_odds"], team["opponent"], team["has_say"] = AT_FIRST, NOBODY, True
    team["x"] = team["y"] = np.nan
    team["heard"] = -1
    return team


@inlined
def bit_of(robot: int) -> int:
    return 1 << robot % _BITS


@inlined
def has_one_witness(track: Record) -> bool:
    return bool(track.witnesses == bit_of(track.witness))


@inlined
def _trust(mate: Record) -> float:
    return 1.0 / (1.0 + math.exp(-mate.log_odds))


@inlined
def _credit(mate: Record, others_trust: float) -> None:
    mate.log_odds = min(mate.log_odds + _AGREEMENT * others_trust, _FIRMEST)
    if mate.log_odds >= AT_FIRST:
        mate.opponent, mate.is_outvoted = NOBODY, False


@inlined
def _blame(mate: Record, opponent: int, opponents_trust: float) -> None:
    """By Bayes' rule. A quarrel with a known liar costs nothing."""
    rare, usual = _QUARRELS
    if_sound = opponents_trust * rare + (1.0 - opponents_trust) * usual
    mate.log_odds = clamped(mate.log_odds - math.log(usual / if_sound), -_FIRMEST, _FIRMEST)
    if opponents_trust > 0.1:
        mate.is_outvoted |= mate.opponent != NOBODY and mate.opponent != opponent
        mate.opponent = opponent


@inlined
def convict(mate: Record) -> None:
    """It was caught changing a scan that it passed on."""
    mate.log_odds, mate.is_outvoted = -_FIRMEST, True


@inlined
def judge(team: Records, track: Record, robot: int, found: float, detection: float) -> None:
    """Score a robot's look at a track, given the chances that it ``found`` it and should have."""
    is_stranger = not track.witnesses & bit_of(robot) and track.judge != robot
    if not (is_stranger and track.is_confirmed and track.existence > REFUTED):
        return
    own, witness = team[robot], team[track.witness]
    own_trust, witness_trust = _trust(own), _trust(witness)
    if found > 0.8:
        _credit(own, witness_trust)
        _credit(witness, own_trust)
        track.judge, track.doubt = robot, 0.0
    elif found < 0.2 and detection > 0.2:
        track.doubt -= math.log(1.0 - detection)
        if track.doubt > _DISPROVED:
            _blame(own, track.witness, witness_trust)
            if has_one_witness(track):
                _blame(witness, robot, own_trust)
            track.judge, track.doubt = robot, 0.0


@inlined
def _undo(state: Record, tracks: Records, robot: int) -> None:
    """Drop what rests on this robot's word alone, and bring back what it alone has refuted."""
    for track in tracks[: state.count]:
        if track.via == robot or (track.witness == robot and has_one_witness(track)):
            track.existence, track.checked = FAINTEST, state.step
        elif track.judge == robot and track.existence < 0.5:
            track.existence, track.checked = 0.9, state.step


@kernel
def settle(state: Record, tracks: Records, team: Records) -> None:
    """Decide who has a say."""
    for robot in range(len(team)):
        mate = team[robot]
        if mate.has_say and mate.is_outvoted and mate.log_odds < 0.0:
            mate.has_say = False
            _undo(state, tracks, robot)
        elif mate.log_odds > _RESTORED:
            mate.has_say = True
