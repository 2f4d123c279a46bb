"""Whom to believe: DOME's exponential weights, with teammates' sightings in place of the truth.

When a robot passes a track that another made, it finds the target there or it does not. Either
way both are scored, each by how far the other is trusted. A quarrel of two cannot be settled, so a
robot loses its say only once it is at odds with two others.
"""

import math

import numpy as np

from dome_agents.search.tracks.table import NOBODY, REFUTED
from dome_bus.draws.compiled import Record, Records, clamped, inlined, kernel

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
_IN_DOUBT = 0.3
"""An existence that is too low to be reported, and draws a robot to go and look."""
_BITS = 24
"""As many as a share's number holds. Robots that share a bit do not judge each other."""

TEAMMATE = np.dtype(
    [
        ("log_odds", float),
        ("opponent", np.int64),  # In its last quarrel.
        ("earlier_opponent", np.int64),  # Another; or itself, if it was caught lying.
        ("has_say", np.int64),
        ("heard", np.int64),  # The step of its newest scan.
        ("x", float),
        ("y", float),
    ]
)


def new_team(robots: int) -> Records:
    team = np.zeros(robots, TEAMMATE)
    team["log_odds"], team["has_say"] = AT_FIRST, True
    team["opponent"] = team["earlier_opponent"] = NOBODY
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
        mate.opponent = mate.earlier_opponent = NOBODY


@inlined
def _blame(mate: Record, opponent: int, opponents_trust: float) -> None:
    """By Bayes' rule. A quarrel with a known liar costs nothing."""
    rare, usual = _QUARRELS
    if_sound = opponents_trust * rare + (1.0 - opponents_trust) * usual
    mate.log_odds = clamped(mate.log_odds - math.log(usual / if_sound), -_FIRMEST, _FIRMEST)
    if opponents_trust > 0.1 and opponent != mate.opponent:
        mate.opponent, mate.earlier_opponent = opponent, mate.opponent


@inlined
def convict(team: Records, robot: int) -> None:
    """It was caught changing a scan that it passed on."""
    mate = team[robot]
    mate.log_odds, mate.opponent, mate.earlier_opponent = -_FIRMEST, robot, robot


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
    """Doubt what rests on this robot's word alone, and bring back what it alone has refuted."""
    for track in tracks[: state.count]:
        if track.via == robot or (track.witness == robot and has_one_witness(track)):
            track.existence, track.checked = min(track.existence, _IN_DOUBT), state.step
        elif track.judge == robot and track.existence < 0.5:
            track.existence, track.checked = 0.9, state.step


@inlined
def _pardon(team: Records, culprit: int) -> None:
    """Those that quarrelled with it were right."""
    for robot in range(len(team)):
        mate = team[robot]
        if robot != culprit and culprit in (mate.opponent, mate.earlier_opponent):
            other = mate.earlier_opponent if mate.opponent == culprit else mate.opponent
            mate.opponent, mate.earlier_opponent = other, NOBODY
            mate.log_odds = max(mate.log_odds, _RESTORED)


@kernel
def settle(state: Record, tracks: Records, team: Records) -> None:
    """Decide who has a say."""
    for robot in range(len(team)):
        mate = team[robot]
        if mate.has_say and mate.earlier_opponent != NOBODY and mate.log_odds < 0.0:
            mate.has_say = False
            _undo(state, tracks, robot)
            _pardon(team, robot)
        elif mate.log_odds >= _RESTORED:
            mate.has_say = True
