"""A whole scenario: everything that, with a track, decides what a run does."""

from dataclasses import dataclass, field
from typing import Any, Literal

from dome_bus.settings.field import Field
from dome_bus.settings.keys import Section, key
from dome_bus.settings.recording import RecordingSettings
from dome_bus.settings.search import Search
from dome_bus.settings.sensors import USUAL_RANGE, ObstacleSettings, SensorSettings
from dome_bus.settings.swarm import NetworkSettings, SwarmSettings, Timeouts
from dome_bus.settings.target import Target
from dome_bus.settings.tracking import Control, Fusion, Predictors, TruthBroadcast

MAX_STEPS = 10_000_000


@dataclass(frozen=True, kw_only=True)
class Expect(Section):
    max_mean_error: float | None = key(None, "The limit on the mean error.", "m", ge=0)
    max_robot_error: float | None = key(None, "The limit on each robot's mean error.", "m", ge=0)
    max_loss: float | None = key(None, "The limit on the loss.", ge=0)
    max_steady_ospa: float | None = key(None, "Search: the limit on the steady OSPA.", "m", ge=0)
    max_final_ei: float | None = key(None, "Search: the most left unexplored.", ge=0, le=1)
    min_availability: float | None = key(None, "The least availability.", ge=0, le=1)
    min_distance: float | None = key(None, "The least distance between two robots.", "m", ge=0)
    max_recovery_time: float | None = key(
        None, "The time that the swarm has to recover after each fault ends.", "s", ge=0
    )
    recovered_error: float | None = key(
        None, "The error that counts as recovered; unset, 1.5 times that before faults.", "m", ge=0
    )


@dataclass(frozen=True, kw_only=True)
class Scenario(Section):
    mission: Literal["track", "search"] = key("track", "Follow one target, or search for many.")
    seed: int = key(1, "Decides every random draw.", ge=0, lt=2**63)
    steps: int = key(
        1400, "The length of the run; unset with a track, all of it.", "count", ge=1, le=MAX_STEPS
    )
    dt: float = key(0.1, "The length of a step.", "s", ge=1e-4, le=1e4)
    horizon: int = key(10, "Steps of look-ahead, tau.", "count", ge=1, le=1000)
    clock: Literal["lockstep", "realtime"] = key(
        "lockstep", "Step as fast as all robots answer, or keep to the wall clock."
    )
    target: Target = field(default_factory=Target)
    recording: RecordingSettings = field(default_factory=RecordingSettings)
    swarm: SwarmSettings = field(default_factory=SwarmSettings)
    network: NetworkSettings = field(default_factory=NetworkSettings)
    fusion: Fusion = field(default_factory=Fusion)
    predictors: Predictors = field(default_factory=Predictors)
    sensors: SensorSettings = field(default_factory=SensorSettings)
    obstacles: ObstacleSettings = field(default_factory=ObstacleSettings)
    truth: TruthBroadcast = field(default_factory=TruthBroadcast)
    control: Control = field(default_factory=Control)
    search: Search = field(default_factory=Search)
    timeouts: Timeouts = field(default_factory=Timeouts)
    expect: Expect = field(default_factory=Expect)
    faults: tuple[dict[str, Any], ...] = key((), "Faults to inject, each a [[faults]] table.")
    field: Field | None = key(None, "For real robots: a table that `dome init --field` writes.")

    def unit_length(self, scale: float) -> float:
        """What unset lengths follow: S, unless recorded sensors see much further than usual."""
        reach = self.sensors.range if self.recording.path else None
        return max(scale, (reach or 0.0) / USUAL_RANGE)
