"""Takes late news exactly: each sighting is filed under its own step, and the filter runs again."""

from typing import Any

import numpy as np

from dome_agents.filtering.arrays import some
from dome_agents.filtering.imm import Belief, Imm, stepped
from dome_agents.lanes import where
from dome_bus.draws import Floats

_RECENT = 6
_CHECKPOINT_EVERY = 10
"""Beliefs are large. Those of the last few steps are kept, and before that one in so many."""


class Window:
    """In each step: ``open``, then any of ``expected``, ``add`` and ``restart``, then ``settle``.

    Its arrays are rings over the steps.
    """

    def __init__(self, imm: Imm, depth: int, lanes: int) -> None:
        self._imm, self.depth = imm, depth
        self._size, width = depth + _CHECKPOINT_EVERY + 3, imm.dimensions
        self._evidence = np.zeros((self._size, width, width + 1, lanes))
        self._expected = np.zeros((self._size, width + 2, width, lanes))
        self._starts: dict[int, tuple[Any, Floats]] = {}
        """By step: the lanes whose track starts then, and their motion."""
        self._beliefs: dict[int, Belief] = {}
        self.step = -1
        self._changed_from = np.zeros(lanes, np.int64)
        self._evidence_places = np.arange(self._evidence[0].size).reshape(-1, lanes)
        self._expected_places = np.arange(self._expected[0].size).reshape(-1, width, lanes)
        self.belief = imm.start(np.zeros((2 * width, lanes)))

    def open(self, step: int) -> None:
        """After a jump of more than its depth, the caller must restart every lane."""
        if not self._beliefs or step - self.step > self.depth:
            self._begin_at(step)
        while self.step < step - 1:
            self._advance()
            self.settle()
        self._advance()

    def expected(self, steps: Any) -> Floats:
        """``Imm.expectation`` for steps with the axes (source, lane), up to the next one."""
        rows = steps % self._size * self._expected_places.size
        found: Floats = self._expected.take(rows[:, None, None] + self._expected_places)
        return found

    def add(self, steps: Any, evidence: Floats, counts: Any) -> None:
        """All have the sources as their first axis. Where nothing ``counts``, evidence is zero.

        Evidence for the next step waits for it.
        """
        rows = steps % self._size * self._evidence_places.size
        places = rows[:, None] + self._evidence_places
        np.add.at(self._evidence.reshape(-1), places.ravel(), evidence.ravel())
        oldest = np.minimum.reduce(np.where(counts, steps, self.step))
        self._changed_from = np.minimum(self._changed_from, oldest)

    def restart(self, lanes: Any, steps: Any, motion: Floats, variance: Floats) -> None:
        """Forget all evidence in these lanes, by number, and start a track in each at its step.

        ``motion`` has what ``Imm.start`` takes, end to end. ``variance`` is the position's.
        """
        width = self._imm.dimensions
        self._evidence[..., lanes] = 0.0
        ring_steps = self.step + 1 - (self.step + 1 - np.arange(self._size)) % self._size
        position, velocity = motion[:width], motion[width:-1]
        self._expected[:, 0][..., lanes] = (
            position + velocity * (ring_steps[:, None] - steps)[:, None]
        )
        self._expected[:, 1][..., lanes] = velocity
        self._expected[:, 2:][..., lanes] = np.eye(width)[:, :, None] * variance
        for starting, _ in self._starts.values():
            starting[lanes] = False
        count = len(self._changed_from)
        for step in set(steps.tolist()):  # np.unique would import numpy.ma.
            fresh = np.zeros(count, bool), np.zeros((2 * width + 1, count))
            starting, motions = self._starts.setdefault(step, fresh)
            starting[lanes], motions[:, lanes] = steps == step, motion
        self._changed_from[lanes] = steps

    def settle(self) -> None:
        """Run the filter up to this step, in each lane from the last belief before its news."""
        resumes = self._changed_from - 1
        first, last = int(np.minimum.reduce(resumes)), int(np.maximum.reduce(resumes))
        if first < self.step - _RECENT:
            resumes -= resumes % _CHECKPOINT_EVERY * (resumes < self.step - _RECENT)
            first, last = int(resumes.min()), int(resumes.max())
        belief = self._beliefs[first]
        for step in range(first + 1, self.step + 1):
            if step > last:
                belief = self._stepped(belief, step, slice(None))
            else:
                lanes = np.flatnonzero(resumes < step)
                part = self._stepped(Belief(*(one.take(lanes, -1) for one in belief)), step, lanes)
                belief = self._beliefs.get(step) or Belief(*map(np.copy, belief))
                for whole, values in zip(belief, part, strict=True):
                    whole[..., lanes] = values
            if step in self._beliefs or step == self.step:
                self._beliefs[step] = belief
        self.belief = belief

    def _stepped(self, belief: Belief, step: int, lanes: Any) -> Belief:
        imm, evidence = self._imm, self._evidence[step % self._size][..., lanes]
        if step in self._starts and some(starting := self._starts[step][0][lanes]):
            motion = self._starts[step][1][:, lanes]
            belief, fresh = imm.predict(belief), imm.start(motion[:-1], motion[-1])
            belief = imm.update(where(starting, fresh, belief), evidence)
            expected = imm.expectation(belief)
        else:
            belief, expected = stepped(imm, belief, evidence)
        self._expected[(step + 1) % self._size][..., lanes] = expected
        return belief

    def _advance(self) -> None:
        self.step += 1
        self._evidence[(self.step + 1) % self._size] = 0.0
        self._changed_from[:] = self.step
        if (aged := self.step - _RECENT - 1) % _CHECKPOINT_EVERY:
            self._beliefs.pop(aged, None)
        self._beliefs.pop(self.step - self._size, None)
        self._starts.pop(self.step - self._size, None)

    def _begin_at(self, step: int) -> None:
        """The beliefs before a first step only hold a place. News for them starts a track."""
        self.step, self._starts = step - 1, {}
        self._evidence[:] = 0.0
        self._beliefs = {
            earlier: Belief(*map(np.copy, self.belief))
            for earlier in range(step - self._size + 1, step)
            if earlier >= step - _RECENT or earlier % _CHECKPOINT_EVERY == 0
        }
