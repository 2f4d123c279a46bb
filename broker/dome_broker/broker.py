"""The broker, free of I/O and clocks. Both engines, and both clocks, drive this class.

For each step: ``changes`` says which processes go or come, ``open_step`` gives the ticks,
``accept`` takes each reply, and ``close_step`` gives the inboxes.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from dome_broker.faults import MAX_FAULTS, parse_fault
from dome_broker.faults.absences import Away, never_started, signals_before
from dome_broker.faults.processes import BrokerCrash
from dome_broker.faults.schedule import Schedule
from dome_broker.links.network import Network
from dome_broker.plan import Plan
from dome_broker.worlds import WORLDS
from dome_broker.worlds.base import SensorFailed, World
from dome_bus.errors import BadInput, BadMessage
from dome_bus.vectors import Vec
from dome_bus.wire.messages import check_numbers
from dome_bus.wire.rows import RowWriter
from dome_bus.wire.shares import HEADER, MAX_SHARE_BYTES
from dome_bus.wire.tick import Lie, Tick

FAILED = "failed"
"""The state of a robot that went without being told to. It stays away."""


class Broker:
    def __init__(
        self,
        plan: Plan,
        checkpoint: dict[str, Any] | None = None,
        world: Callable[[Plan, Schedule], World] | None = None,
    ) -> None:
        """With the ``checkpoint`` of an earlier broker's report, it carries on from there."""
        self.plan, self.scenario = plan, plan.scenario
        faults = plan.faults
        if checkpoint and checkpoint["faults"] is not None:
            tables = checkpoint["faults"]
            faults = tuple(parse_fault(t, plan.scenario, plan.scale, "fault") for t in tables)
        seeds = np.array([plan.scenario.seed])
        self.schedule = Schedule(faults, plan.scenario, plan.dimensions, seeds)
        self._faults_changed = faults is not plan.faults
        make_world = world or plan.world or WORLDS[plan.scenario.mission]
        self._world: World = make_world(plan, self.schedule)
        self._network = Network(plan.scenario, self.schedule)
        self.records = RowWriter(("step", *self._world.columns, "lateness"))
        self._shares: list[tuple[int, bytes]] = []
        self._failures: list[str] = []
        self._pose_size = plan.dimensions + 1

        self.step: int = checkpoint["step"] if checkpoint else 0
        """The next step to open."""
        self.last_step = plan.scenario.steps
        """Lowered to stop a run early."""
        self.poses: list[Any] = self._world.start_poses()
        """Each robot's newest pose."""
        self.away: Away = never_started(faults, plan.scenario.dt)
        if checkpoint:
            self.poses = np.frombuffer(checkpoint["poses"]).reshape(-1, self._pose_size).tolist()
            self.away = {robot: (state, kind) for robot, state, kind in checkpoint["away"]}
        self._poses_now = self.poses
        self._survived = self._closed = self.step
        self._replied = [self.step - 1] * len(self.poses)

    @property
    def present(self) -> list[int]:
        return [robot for robot in range(len(self.poses)) if robot not in self.away]

    def to_wire(self, tick: Tick) -> list[Any]:
        return tick.to_wire(self._world.needs_full_ticks)

    def must_crash(self) -> BrokerCrash | None:
        """The fault, if a crash of this broker is due before the next step."""
        since, self._survived = self._survived, self.step
        for active in self.schedule.faults:
            due = active.span and since < active.span.start <= self.step
            if due and isinstance(active.fault, BrokerCrash):
                self._network.abandon(active.fault.kind)
                return active.fault
        return None

    def changes(self) -> list[tuple[str, int]]:
        """The signals that robots' processes need before the next step."""
        return signals_before(self.step, self.schedule, self.away)

    def open_step(self, lateness: float = math.nan) -> list[Tick]:
        """Each robot's tick."""
        step, self._poses_now = self.step, list(self.poses)
        self._world.away = self.away
        if self.scenario.clock == "realtime":
            self._world.ages = [(step - 1 - last) * self.scenario.dt for last in self._replied]
        try:
            ticks = self._world.sense(step, self._poses_now)
        except SensorFailed as error:
            self._failures.append(f"at step {step}: {error}")
            ticks, self.last_step = [Tick(step)] * len(self.poses), step + 1
        self.records.add((step, *self._world.record(step), lateness))
        self.step += 1
        if in_force := self.schedule.active(step):
            if any(isinstance(active.fault, BrokerCrash) for active in in_force):
                return [Tick(step, pose=tick.pose) for tick in ticks]
            self._add_misbehaviour(step, ticks)
        return ticks

    def _add_misbehaviour(self, step: int, ticks: list[Tick]) -> None:
        misbehaviour = self.schedule.misbehaviour(step)
        for robot in np.flatnonzero(misbehaviour.lying).tolist():
            next_, ahead = map(Vec, misbehaviour.lie[:, :, robot, 0].tolist())
            boasts, spares = misbehaviour.boasting[robot, 0], misbehaviour.spares_relays[robot, 0]
            invents = misbehaviour.inventing[robot, 0]
            lie = Lie(next_, ahead, bool(boasts), not spares, bool(invents))
            ticks[robot] = ticks[robot]._replace(lie=lie)
        for robot in np.flatnonzero(misbehaviour.stall).tolist():
            ticks[robot] = ticks[robot]._replace(stall=float(misbehaviour.stall[robot, 0]))

    def skip_to(self, step: int) -> None:
        """Record the steps that went by in real time without a broker."""
        for missed in range(self.step, min(step, self.last_step)):
            self.records.add((missed, *self._world.record(missed), math.nan))
            self.step += 1

    def accept(self, robot: int, step: int, share: bytes | None, pose: Sequence[float]) -> None:
        """Take a reply. A late one's share goes out with the next inboxes."""
        if step >= self.step:
            raise BadMessage("from the future")
        if step <= self._replied[robot]:
            raise BadMessage("repeated or too old")
        check_numbers(pose, self._pose_size)
        if share is not None:
            if len(share) > MAX_SHARE_BYTES:
                raise BadMessage("oversized")
            if not share.startswith(HEADER.pack(robot, step)):
                raise BadMessage("wrongly attributed")
            self._shares.append((robot, share))
        self._replied[robot], self.poses[robot] = step, pose

    def close_step(self) -> list[list[bytes]]:
        """Each robot's inbox."""
        shares, self._shares, self._closed = self._shares, [], self.step
        absent = {robot: kind for robot, (_, kind) in self.away.items()} if self.away else {}
        return self._network.carry(self.step - 1, shares, self._poses_now, absent)

    def fail(self, robot: int, reason: str) -> None:
        if self.away.get(robot, ("",))[0] != FAILED:
            self.away[robot] = FAILED, ""
            self._failures.append(f"robot {robot}, at step {max(self.step - 1, 0)}: {reason}")
        if sum(state == FAILED for state, _ in self.away.values()) == len(self.poses):
            self.last_step = self.step

    def set_armed(self, armed: bool) -> bool:
        """Returns whether the world has motors to hold."""
        return self._world.set_armed(armed)

    def inject(self, table: dict[str, Any]) -> int:
        """Start a fault with the next step, for ``duration`` seconds if that is given."""
        if len(self.schedule.faults) >= MAX_FAULTS:
            raise BadInput(f"a run can have at most {MAX_FAULTS} faults")
        # One step on, as the processes' changes for the next one may be made already.
        keys, at = dict(table), round((self.step + 1) * self.scenario.dt, 9)
        duration = keys.pop("duration", None)
        if "at" in keys or "until" in keys or keys.get("kind") == "join-late":
            raise BadInput("a live fault starts now; give it a duration, or lift it later")
        if duration is not None:
            if type(duration) not in (int, float) or not 0 < duration < 1e9:
                raise BadInput("duration must be a positive number of seconds")
            keys["until"] = round(at + duration, 9)
        self.schedule.add(parse_fault(keys | {"at": at}, self.scenario, self.plan.scale, "fault"))
        self._faults_changed = True
        return len(self.schedule.faults) - 1

    def lift(self, index: int | None) -> list[int]:
        """End one fault, or all that have begun."""
        step, scheduled = self.step + 1, self.schedule.faults
        begun = [i for i, s in enumerate(scheduled) if s.span.start <= step < s.span.stop]
        if index is not None and index not in begun:
            raise BadInput(f"that fault is not active; those that are: {begun or 'none'}")
        lifted = begun if index is None else [index]
        for each in lifted:
            self.schedule.lift(each, step)
        self._faults_changed = True
        return lifted

    def take_report(self) -> dict[str, Any]:
        """All that happened since the last report, and a checkpoint."""
        if self.step >= self.last_step and self._closed == self.step:
            self._network.abandon("delayed past the end")
        failures, self._failures = self._failures, []
        tables = [active.fault.as_table() for active in self.schedule.faults]
        return {
            "columns": list(self.records.columns),
            "world": self.records.take(),
            "messages": self._network.take_counts(),
            "failures": failures,
            "checkpoint": {
                "step": self.step,
                "poses": np.array(self.poses, float).tobytes(),
                "away": [[robot, *why] for robot, why in self.away.items()],
                "faults": tables if self._faults_changed else None,
            },
        }
