"""Whom to believe: DOME's exponential weights, with teammates' sightings in place of the truth.

When a robot passes a track that another made, it finds the target there or it does not. Either
way both are scored, each by how far the other is trusted. A quarrel of two cannot be settled, so a
robot loses its say only once it is at odds with two others.
"""

import math

import numpy as np

from dome_agents.search.tracks.table import NOBODY, REFUTED
from dome_bus.draws.compiled import Record, Records, inlined, kernel

AT_FIRST = 3.0
"""The log of the odds that a robot is sound."""
_FIRMEST = 4.0
"""Either way, so that old merit does not shield a new liar, and a mended robot can come back."""
_RESTORED = 2.0
_AGREEMENT = 0.5
"""What one is worth. It is little, as a robot that invents targets also sees the real ones."""
_QUARREL_IF_FAULTY = 0.8
_QUARREL_IF_SOUND = 0.03, 0.15
"""The chances of one at a track. Among moving targets, sound robots quarrel more often."""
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
        ("lost", float),  # The log odds that those two have cost it.
        ("lost_earlier", float),
        ("has_say", np.int64),
        ("times_out", np.int64),  # Each makes it harder to come back.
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
    worth = _AGREEMENT / max(mate.times_out, 1)
    mate.log_odds = min(mate.log_odds + worth * others_trust, _FIRMEST)
    if mate.log_odds >= AT_FIRST:
        mate.opponent = mate.earlier_opponent = NOBODY


@inlined
def _blame(state: Record, mate: Record, opponent: int, opponents_trust: float) -> None:
    """By Bayes' rule. A quarrel with a known liar costs nothing."""
    rare = _QUARREL_IF_SOUND[1] if state.speed_variance > 0.0 else _QUARREL_IF_SOUND[0]
    if_sound = opponents_trust * rare + (1.0 - opponents_trust) * _QUARREL_IF_FAULTY
    loss = min(math.log(_QUARREL_IF_FAULTY / if_sound), mate.log_odds + _FIRMEST)
    mate.log_odds -= loss
    if opponent == mate.opponent:
        mate.lost += loss
    elif opponent == mate.earlier_opponent:
        mate.lost_earlier += loss
    elif opponents_trust > 0.1:
        mate.opponent, mate.earlier_opponent = opponent, mate.opponent
        mate.lost, mate.lost_earlier = loss, mate.lost


@inlined
def convict(team: Records, robot: int) -> None:
    """It was caught changing a scan that it passed on."""
    mate = team[robot]
    mate.log_odds, mate.opponent, mate.earlier_opponent = -_FIRMEST, robot, robot


@inlined
def _is_stranger(track: Record, robot: int) -> bool:
    """Whether the robot's verdict on a track would be news."""
    is_first = not track.witnesses & bit_of(robot) and track.judge != robot
    return bool(is_first and track.is_confirmed and track.existence > REFUTED)


@inlined
def note_find(team: Records, track: Record, robot: int) -> None:
    if _is_stranger(track, robot):
        own_trust, witness_trust = _trust(team[robot]), _trust(team[track.witness])
        _credit(team[robot], witness_trust)
        _credit(team[track.witness], own_trust)
        track.judge, track.doubt = robot, 0.0


@inlined
def note_miss(
    state: Record, team: Records, track: Record, robot: int, step: int, detection: float
) -> None:
    """The robot saw nothing near the track, and had this chance of seeing it."""
    # A target that may have turned or gone is no one's fault, unless it is still being seen.
    may_be_gone = state.death_rate > 0.0 and abs(step - track.seen) > 1
    if may_be_gone or not _is_stranger(track, robot):
        return
    track.doubt -= math.log(1.0 - detection)
    if track.doubt > _DISPROVED:
        own_trust, witness_trust = _trust(team[robot]), _trust(team[track.witness])
        _blame(state, team[robot], track.witness, witness_trust)
        if has_one_witness(track):
            _blame(state, team[track.witness], robot, own_trust)
        track.judge, track.doubt = robot, 0.0


@inlined
def note_insisting(team: Records, track: Record, robot: int) -> None:
    """A robot with no say saw something at a track. If that is its refuted claim, it stays out."""
    if track.existence < REFUTED and track.witness == robot and has_one_witness(track):
        team[robot].log_odds = max(team[robot].log_odds - _AGREEMENT, -_FIRMEST)


@inlined
def _undo(state: Record, tracks: Records, robot: int) -> None:
    """Put in doubt what rests on this robot's word alone, and what it alone may have refuted."""
    for track in tracks[: state.count]:
        if track.via == robot or (track.witness == robot and has_one_witness(track)):
            track.existence, track.checked = min(track.existence, _IN_DOUBT), state.step
        elif track.judge == robot and track.existence < _IN_DOUBT:
            track.existence, track.checked = _IN_DOUBT, state.step


@inlined
def _pardon(team: Records, culprit: int) -> None:
    """Give back what quarrels with it have cost the others."""
    for robot in range(len(team)):
        mate = team[robot]
        if robot == culprit or culprit not in (mate.opponent, mate.earlier_opponent):
            continue
        if mate.opponent == culprit:
            mate.log_odds += mate.lost
            mate.opponent, mate.lost = mate.earlier_opponent, mate.lost_earlier
        else:
            mate.log_odds += mate.lost_earlier
        mate.log_odds, mate.earlier_opponent = min(mate.log_odds, _FIRMEST), NOBODY
        mate.has_say |= mate.log_odds > 0.0


@kernel
def settle(states: Records, tracks: Records, team: Records) -> None:
    """Decide who has a say."""
    state = states[0]
    for robot in range(len(team)):
        mate = team[robot]
        if mate.has_say and mate.earlier_opponent != NOBODY and mate.log_odds < 0.0:
            mate.has_say, mate.times_out = False, mate.times_out + 1
            _undo(state, tracks, robot)
            _pardon(team, robot)
        elif mate.log_odds >= _RESTORED:
            mate.has_say = True
