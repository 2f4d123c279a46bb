"""Who is connected to the broker, and in which place."""

from dataclasses import dataclass
from typing import Any

from dome_broker.plan import Plan
from dome_broker.runtime.fingerprint import disagreement, refuse_process_fault
from dome_bus.errors import BadMessage
from dome_bus.runtime.client import BEAT
from dome_bus.transport import Hub, Peer
from dome_bus.transport.keys import robot_named
from dome_bus.wire.messages import PROTOCOL_VERSION, encode

CREDIT = 200
"""Messages that a peer may send in one beat, besides its answers to frames."""
MAX_STRANGERS = 1024
_VACANT_AFTER = 1.0 / BEAT
"""Beats of silence after which a new process may take a place."""
_REFUSE_AFTER = 3.0 / BEAT


@dataclass(eq=False)
class Member:
    peer: Peer
    role: str
    token: int
    robot: int | None
    """The place asked for, and once ``seated`` the place given."""
    seated: bool = False
    ready: bool = False
    credit: int = CREDIT
    silent_beats: int = 0
    beats: int = 0


class Roster:
    def __init__(self, hub: Hub, robots: int) -> None:
        self._hub, self._count = hub, robots
        self.members: dict[Peer, Member] = {}
        self.robots: dict[int, Member] = {}
        self.orchestrator: Member | None = None
        self._supervised = True

    def send(self, member: Member | None, *message: Any) -> None:
        if member:
            self._hub.send(member.peer, encode(message))

    def is_ready(self, robot: int) -> bool:
        return robot in self.robots and self.robots[robot].ready

    def joined(self) -> list[int]:
        """The robots that are ready, and in touch."""
        return [
            r for r, m in self.robots.items() if m.ready and not self._is_away(m, _REFUSE_AFTER)
        ]

    def check_fault(self, kind: object) -> None:
        """Refuse a fault that nobody in this run can carry out."""
        if not self._supervised:
            refuse_process_fault(kind)

    def meet(self, peer: Peer, version: int, role: str, token: int, robot: int | None) -> Member:
        """The member behind a hello, new or known."""
        if peer in self.members and self.members[peer].token == token:
            return self.members[peer]
        member = Member(peer, role, token, robot)
        if version != PROTOCOL_VERSION:
            self.refuse(
                member,
                f"it speaks protocol version {PROTOCOL_VERSION}, and this process {version}; "
                "run the same version of DOME on both",
            )
        if role not in ("robot", "orchestrator", "operator"):
            self.refuse(member, "the role must be robot, orchestrator or operator")
        if name := self._hub.name_of(peer):
            self._hold_to_key(member, name)
        if member.robot is not None and not 0 <= member.robot < self._count:
            self.refuse(member, f"this swarm's robots are 0 to {self._count - 1}")
        if len(self.members) >= self._count + MAX_STRANGERS:
            raise BadMessage("too many peers")
        self.members[peer] = member
        return member

    def _hold_to_key(self, member: Member, name: str) -> None:
        """A key is good for one role, and a robot's for one place."""
        place = robot_named(name)
        if member.role != (name if place is None else "robot") or member.robot not in (None, place):
            self.refuse(member, f"this key is good only for joining as {name}")
        member.robot = place

    def seat_robot(self, member: Member, barred: set[int]) -> bool:
        """Whether it got a place. A place whose holder has only just gone quiet is waited for."""
        asked = range(self._count) if member.robot is None else [member.robot]
        free = [r for r in asked if r not in barred and self._yields(self.robots.get(r), member)]
        if not free:
            if member.beats > _REFUSE_AFTER and not barred.issuperset(asked):
                taken = "every place is" if member.robot is None else f"robot {member.robot} is"
                self.refuse(member, f"{taken} taken by a running process")
            return False
        member.robot = min(free, key=lambda robot: robot in self.robots)
        self.vacate(member.robot)
        self.robots[member.robot], member.seated = member, True
        return True

    def admit_orchestrator(self, member: Member, about: dict[str, Any] | None, plan: Plan) -> Any:
        """Seat it if it runs the broker's scenario. Returns the checkpoint that it brought."""
        about = about or {}
        if problem := disagreement(plan, about.get("plan")):
            self.refuse(member, problem)
        if self.orchestrator and self.orchestrator.token != member.token:
            self.refuse(member, "this run has an orchestrator already")
        self.orchestrator, member.seated = member, True
        self._supervised = bool(about.get("supervises"))
        return about.get("checkpoint")

    def vacate(self, robot: int) -> None:
        if holder := self.robots.pop(robot, None):
            holder.seated = holder.ready = False
            if self.members.get(holder.peer) is holder:
                del self.members[holder.peer]

    def refuse(self, member: Member, reason: str) -> None:
        self.members.pop(member.peer, None)
        self.send(member, "refused", reason)
        raise BadMessage("refused")

    def on_beat(self) -> None:
        for member in list(self.members.values()):
            member.credit = CREDIT
            member.silent_beats += 1
            member.beats += 1
            passing = not member.seated or member.role == "operator"
            if passing and member.silent_beats > _REFUSE_AFTER:
                del self.members[member.peer]

    def _yields(self, holder: Member | None, newcomer: Member) -> bool:
        return not holder or holder.token == newcomer.token or self._is_away(holder, _VACANT_AFTER)

    def _is_away(self, member: Member, beats: float) -> bool:
        return member.silent_beats > beats or self._hub.is_gone(member.peer)
