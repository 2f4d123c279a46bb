"""A tf tree over time, to follow one frame from another."""

from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation, Slerp

from dome_bus.draws import Floats


class TransformTree:
    def __init__(self) -> None:
        self.static: set[str] = set()
        self._parents: dict[str, str] = {}
        self._samples: dict[str, dict[int, tuple[float, ...]]] = {}

    def add(self, stamped: Any, nanoseconds: int, static: bool) -> None:
        child = stamped.child_frame_id.strip("/")
        move, turn = stamped.transform.translation, stamped.transform.rotation
        sample = (move.x, move.y, move.z, turn.x, turn.y, turn.z, turn.w)
        if not (np.isfinite(sample).all() and any(sample[3:])):
            return
        self._parents[child] = stamped.header.frame_id.strip("/")
        self._samples.setdefault(child, {})[0 if static else nanoseconds] = sample
        if static:
            self.static.add(child)

    def ancestors(self, frame: str) -> list[str]:
        """The frame, its parent, and so on to the root."""
        chain = [frame]
        while (parent := self._parents.get(chain[-1])) is not None and parent not in chain:
            chain.append(parent)
        return chain

    def fixed(self, chain: list[str]) -> tuple[Rotation, Floats]:
        """Of static frames: the turn and the move from ``chain[0]`` to ``chain[-1]``'s parent."""
        turn, move = Rotation.identity(), np.zeros(3)
        for frame in chain:
            sample = self._samples[frame][0]
            link = Rotation.from_quat(sample[3:])
            turn, move = link * turn, link.apply(move) + sample[:3]
        return turn, move

    def moving_frames(self) -> dict[str, int]:
        """Each frame that changes over time, with the number of its samples."""
        counts = {frame: len(self._clock(self.ancestors(frame)[:-1])) for frame in self._samples}
        return {frame: count for frame, count in counts.items() if count > 1}

    def follow(self, chain: list[str]) -> tuple[Floats, Floats]:
        """Times in seconds, and where ``chain[0]`` then is in the parent of ``chain[-1]``."""
        clock = self._clock(chain)
        times = (np.array(clock) - clock[0]) / 1e9
        positions = np.zeros((len(times), 3))
        known = np.ones(len(times), dtype=bool)
        for frame in chain:
            stamps = sorted(self._samples[frame])
            samples = np.array([self._samples[frame][stamp] for stamp in stamps])
            own = (np.array(stamps) - clock[0]) / 1e9
            turn = Rotation.from_quat(samples[:, 3:])
            if len(own) > 1:
                known &= times >= own[0]
                turn = Slerp(own, turn)(np.clip(times, own[0], own[-1]))
            move = np.column_stack([np.interp(times, own, axis) for axis in samples[:, :3].T])
            positions = turn.apply(positions) + move
        return times[known], positions[known]

    def _clock(self, chain: list[str]) -> list[int]:
        """The stamps of the link that is sampled most often."""
        return max((sorted(self._samples[frame]) for frame in chain), key=len) if chain else []
