"""Keys for a run with real robots: live feeds, safety limits, and the scenario's ``[field]``."""

from dataclasses import dataclass
from typing import Any, Literal

from dome_bus.settings.keys import LARGEST, Section, key, required, scaled


@dataclass(frozen=True, kw_only=True)
class Port(Section):
    address: str = required("A pipe's path, - for the standard one, a URL, or module:Class.")
    options: dict[str, Any] = key({}, "Keyword arguments for a plug-in.")


@dataclass(frozen=True, kw_only=True)
class FeedSettings(Port):
    frame: Literal["world", "body", "range-bearing", "bearing", "range"] = required(
        "What positions are relative to, or what a sensor measures in their place."
    )
    unit: Literal["m", "cm", "mm", "km", "ft"] = key("m", "The unit of lengths.")
    angle_unit: Literal["rad", "deg"] = key("rad", "The unit of headings and bearings.")
    time_unit: Literal["s", "ms", "us", "ns"] = key("s", "The unit of timestamps.")
    axes: str = key("x,y,z", 'The feed\'s axes that are our x, y and z, as "y,x,-z" for NED.')
    rotate_degrees: float = key(0.0, "Then turn anticlockwise about z by this.", ge=-360, le=360)
    offset: tuple[float, ...] = key((), "Then add this.", "m")
    origin: tuple[float, ...] = key((), "Latitude, longitude and altitude of the world's origin.")
    latency: float | None = key(
        None,
        "The least delay. Unset, timestamps must be on this machine's clock.",
        "s",
        ge=0,
        le=60,
    )
    expiry: float = key(
        2.0, "Older samples are dropped, and longer gaps left open.", "s", gt=0, le=60
    )


@dataclass(frozen=True, kw_only=True)
class Limits(Section):
    max_speed: float = required("The cap on speed, in any direction.", "m/s", gt=0, le=1e3)
    fence: tuple[tuple[float, ...], ...] = required("The corners of the area, as [[x, y], ...].")
    heights: tuple[float, ...] = key((), "In 3-D: the fence's floor and ceiling.", "m")
    margin: float = key(0.3, "How far inside the fence to stop.", "m", gt=0, le=LARGEST)
    radius: float = key(0.25, "Of a ball that holds any of the robots.", "m", ge=0, le=1e3)
    deceleration: float = key(1.0, "The least that any of them brakes with.", "m/s^2", gt=0, le=1e3)
    max_yaw_rate: float = key(1.0, "The cap on the yaw rate.", "rad/s", ge=0, le=1e3)
    command_expiry: float = key(0.3, "How long a command holds.", "s", gt=0, le=60)
    pose_expiry: float = key(0.5, "Stand still on an older pose.", "s", gt=0, le=60)
    prediction_expiry: float = key(
        1.0, "Stand still on an older prediction.", "s", gt=0, le=LARGEST
    )
    operator_expiry: float = key(1.0, "Stand still without the operator.", "s", gt=0, le=60)
    disarm_after: float = key(3.0, "Disarm without the operator.", "s", gt=0, le=60)


@dataclass(frozen=True, kw_only=True)
class Field(Section):
    truth: FeedSettings | None = key(None, "The broker's live truth. Left out, no step is scored.")
    dimensions: Literal[2, 3] = key(2, "2 for rovers, 3 for drones.")
    target: str = key("target", "The target's name, where the truth feed names its bodies.")
    bodies: tuple[str, ...] = key((), "The robots' names there; unset, robot-0, robot-1, ...")
    agreement: float = scaled(1, "`dome check` fails an input this far from the truth.", gt=0)
