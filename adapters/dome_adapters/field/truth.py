"""The broker's live truth: the target and, where the feed names its bodies, the robots."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dome_adapters.feeds.feed import LiveFeed, lowered
from dome_adapters.feeds.frames import Message, Transform
from dome_adapters.feeds.timing import Poses, TimeSeries
from dome_adapters.field.settings import beside
from dome_bus.errors import BadInput, BadMessage
from dome_bus.settings.field import Field

_NAMES_KEPT = 16


class LiveTruth:
    def __init__(self, field: Field, robots: int, folder: Path) -> None:
        """A pipe's path is taken from ``folder``."""
        names = field.bodies or [f"robot-{robot}" for robot in range(robots)]
        if len(names) != robots or len({name.lower() for name in (*names, field.target)}) <= robots:
            raise BadInput(
                f"field.bodies must give {robots} names, unlike each other and the target's"
            )
        self.feed = LiveFeed("field.truth", beside(field.truth, folder)) if field.truth else None
        self.expiry = field.truth.expiry if field.truth else 0.0
        self.target = TimeSeries(self.expiry)
        self.bodies = [Poses(self.expiry) for _ in names]
        self.strangers: set[str] = set()
        """Some of the names in the feed that are nobody's in this run."""
        self._target_name = field.target.lower()
        self._by_name = {name.lower(): body for name, body in zip(names, self.bodies, strict=True)}
        if field.truth:
            if field.truth.frame != "world":
                raise BadInput('field.truth.frame must be "world"')
            self._transform = Transform(field.truth, field.dimensions, "field.truth")

    def poll(self) -> None:
        if self.feed:
            self.feed.poll(self._take)

    def _take(self, when: float, message: Message) -> None:
        """A body that is hidden or garbled does not cost the others their sample."""
        problem, taken = None, 0
        for name, body in self._named(message):
            try:
                taken += body is not None and self._take_body(when, name, lowered(body))
            except BadMessage as error:
                problem = error
        if problem and not taken:
            raise problem

    def _take_body(self, when: float, name: str, body: Message) -> bool:
        if name == self._target_name:
            self.target.add(when, self._transform.position(body))
        elif name in self._by_name:
            pose = *self._transform.position(body), self._transform.heading(body)
            self._by_name[name].add(when, pose)
        else:
            if len(self.strangers) < _NAMES_KEPT:
                self.strangers.add("".join(filter(str.isprintable, name[:40])))
            return False
        return True

    def _named(self, message: Message) -> Iterator[tuple[str, Any]]:
        bodies = message.get("bodies", [message])
        if isinstance(bodies, list):
            for body in map(lowered, bodies):
                yield str(body.get("name", self._target_name)).lower(), body
        else:
            yield from lowered(bodies).items()

    def newest_pose(self, robot: int, now: float) -> tuple[float, list[float]] | None:
        """Its time and its numbers. The heading is NaN if the feed gives none."""
        body = self.bodies[robot]
        if math.isinf(body.newest) or now - body.newest > self.expiry:
            return None
        return body.newest, body.at(body.newest, 1e-6) or []
