"""A real robot's sightings of landmarks, which wait for the step that may have them."""

from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any

from dome_bus.errors import BadMessage
from dome_bus.settings.briefing import Briefing
from dome_bus.vectors import Vec
from dome_bus.wire.sighting import Landmark, Sighting

_MOST_WAITING = 16


class Landmarks:
    """Until a sighting is handed on, its ``step`` holds its time on the monotonic clock."""

    def __init__(self, places: Mapping[str, Sequence[float]], briefing: Briefing) -> None:
        self._places, self._briefing = places, briefing
        self._waiting: deque[Landmark] = deque(maxlen=_MOST_WAITING)

    def add(self, name: Any, sighting: Sighting) -> None:
        place, width = self._places.get(str(name), ()), self._briefing.dimensions
        if len(place) < width:
            raise BadMessage(f"that landmark has no {width}-D position under [landmarks]")
        self._waiting.append(Landmark(sighting, Vec(map(float, place[:width]))))

    def take(self, origin: float, step: int) -> list[Landmark]:
        """Step 0 began at ``origin``."""
        due, dt = [], self._briefing.dt
        while self._waiting and (made_at := (self._waiting[0].sighting.step - origin) / dt) <= step:
            sighting, place = self._waiting.popleft()
            if made_at >= 0:
                due.append(Landmark(sighting._replace(step=made_at), place))
        return due
