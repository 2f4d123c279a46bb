"""The ``[target]`` table: a recorded track, and how to read it where the file leaves doubt."""

from dataclasses import dataclass
from typing import Literal

from dome_bus.settings.keys import Section, key

TimeUnit = Literal["s", "ms", "us", "ns", "min", "h", "day"]
LengthUnit = Literal["m", "cm", "mm", "km", "ft"]
AngleUnit = Literal["deg", "deg1e7", "rad"]
Frame = Literal["enu", "ned", "camera", "geodetic"]
Stamp = Literal["header", "recorded"]


@dataclass(frozen=True, kw_only=True)
class Target(Section):
    track: str | None = key(None, "A recorded track. Left out: the paper's target.")
    speed: float = key(
        10.0, "The mean speed of the paper's target. A track has its own.", "m/s", gt=0, le=1e9
    )
    format: str | None = key(None, "table, gpx, nmea or bag. Left out: from the content.")
    time_column: str | int | None = key(
        None, "The time column's name, or its number counted from 1."
    )
    columns: str | None = key(None, 'The position columns, as "x,y,z" or "lat,lon,alt".')
    time_unit: TimeUnit | None = key(None, "The unit of a numeric time column.")
    time_format: str | None = key(None, 'How dates are spelled, as "%d/%m/%Y %H:%M:%S".')
    length_unit: LengthUnit | None = key(None, "The unit of positions, or of altitude.")
    angle_unit: AngleUnit | None = key(None, "The unit of latitude and longitude.")
    frame: Frame | None = key(None, "The file's axes: enu (z up), ned, camera or geodetic.")
    vehicle: str | int | None = key(None, "Which vehicle, GPX track or tf frame to follow.")
    vehicle_column: str | int | None = key(None, 'The column that tells vehicles apart, or "none".')
    topic: str | None = key(None, "Which topic of a ROS bag to read.")
    stamp: Stamp | None = key(None, "A bag's clock: header stamps, or when it was recorded.")
    times: str | None = key(None, "A file with one time a line, for poses without times.")
    rate: float | None = key(None, "Samples a second, for a file without times.", "Hz", gt=0)
    max_gap: float | None = key(
        None, "The longest gap to bridge. Left out: 5 samples, at least 0.5 s.", "s", gt=0
    )
    keep_wild: bool = key(False, "Keep fixes that jump far away and straight back.")
