"""What a scenario's track or recording holds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from dome_broker.playback import Playback
from dome_bus.draws import Floats


@dataclass(frozen=True)
class WorldData:
    positions: Floats | None
    """The target in each step. None for the paper's."""
    scale: float
    notes: tuple[str, ...] = ()
    playback: Playback | None = None
    defaults: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """By table: the values that follow from the data, for keys that the scenario leaves out."""
    crowd: Floats | None = None
    """A search's recorded targets, as ``Plan`` has them."""

    @property
    def steps(self) -> int | None:
        """How many the data lasts, if there is any."""
        if self.crowd is not None:
            return int(self.crowd[-1, 0]) + 1
        return None if self.positions is None else len(self.positions)


def with_defaults(keys: Mapping[str, Any], world: WorldData) -> dict[str, Any]:
    """A key that the user gives a whole team also wins over what the data says of single robots."""
    merged = dict(keys)
    for table, defaults in world.defaults.items():
        given = keys.get(table, {})
        merged[table] = {**defaults, **given}
        if "overrides" in defaults:
            own = [
                {k: v for k, v in one.items() if k not in given} for one in defaults["overrides"]
            ]
            own = [one for one in own if one.keys() != {"robots"}]
            merged[table]["overrides"] = [*own, *given.get("overrides", ())]
    return merged
