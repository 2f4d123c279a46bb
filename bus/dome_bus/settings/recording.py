"""The ``[recording]`` table: real robots' poses and sightings, in place of a simulated world."""

from dataclasses import dataclass
from typing import Literal

from dome_bus.settings.keys import Section, key
from dome_bus.settings.target import LengthUnit, Stamp, TimeUnit

RECORDED = "recorded"
"""The body of a robot that goes where a recording has it."""


@dataclass(frozen=True, kw_only=True)
class RecordingSettings(Section):
    path: str | None = key(None, "A folder of tables, an MRCLAM folder, a bag or a field run.")
    target: str | int | None = key(None, "The name or number of what is to be followed.")
    landmarks: bool | str = key(True, "Whether to use the recording's; or a table of them.")
    speed: float | None = key(
        None, "The target's usual speed, S; unset, from its sightings.", "m/s", ge=1e-6, le=1e6
    )
    dimensions: Literal[2, 3] | None = key(None, "Unset, 3 if the recording has heights.")
    time_unit: TimeUnit | None = key(None, "For tables whose time column names none.")
    time_format: str | None = key(None, 'How dates are spelled, as "%d/%m/%Y %H:%M:%S".')
    length_unit: LengthUnit | None = key(None, "For columns that name none; unset, metres.")
    angle_unit: Literal["rad", "deg"] | None = key(None, "The same for angles; unset, radians.")
    pose_topic: str | None = key(None, 'A bag\'s topics of poses, as "/{robot}/odom".')
    detection_topic: str | None = key(None, 'Those of detections, as "/{robot}/detections".')
    truth_topic: str | None = key(None, "The topic with the target's true path.")
    stamp: Stamp | None = key(None, "A bag's clock: header stamps, or when it was recorded.")
