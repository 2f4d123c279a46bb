"""A checked scenario with nothing left unset: all that an engine needs to run it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from dome_broker.faults.base import Fault
from dome_broker.playback import Playback
from dome_bus.draws import Floats
from dome_bus.settings.briefing import Briefing
from dome_bus.settings.scenario import Scenario

CROWD_COLUMNS = "step", "identity", "x", "y"


@dataclass(frozen=True)
class Plan:
    scenario: Scenario
    faults: tuple[Fault, ...]
    scale: float
    """S: about how far the target moves in a second."""
    track: Floats | None = None
    """The recorded target at each step, with NaN in gaps. None for the paper's target."""
    world: Callable[..., Any] | None = None
    """A ``World`` class in place of the mission's. No scenario can name one."""
    sensors: Mapping[str, type[Any]] = field(default_factory=dict)
    """The users' sensor classes, which the broker runs."""
    playback: Playback | None = None
    """A recording's robots. Its true path is the ``track``, all NaN if it has none."""
    crowd: Floats | None = None
    """A search's recorded targets: rows of ``CROWD_COLUMNS``, by step. Identities count from 0."""

    @property
    def dimensions(self) -> int:
        if self.track is not None:
            return int(self.track.shape[1])
        return self.scenario.field.dimensions if self.scenario.field else 2

    def briefing(self, robot: int, pose: Sequence[Any] | None = None) -> Briefing:
        """Without a pose, the robot stands at the origin."""
        scenario = self.scenario
        predictor, options = scenario.predictors.of_robot(robot)
        sensor = scenario.sensors.of_robot(robot)
        return Briefing(
            robot=robot,
            robots=scenario.swarm.robots,
            mission=scenario.mission,
            seed=scenario.seed,
            steps=scenario.steps,
            dt=scenario.dt,
            horizon=scenario.horizon,
            clock=scenario.clock,
            dimensions=self.dimensions,
            pose=[0.0] * (self.dimensions + 1) if pose is None else list(pose),
            scale=self.scale,
            sensor_noise=sensor.noise,
            sensor=sensor.data_sheet(),
            predictor=predictor,
            predictor_options=options,
            fusion=scenario.fusion,
            control=scenario.control,
            search=scenario.search,
            timeouts=scenario.timeouts,
            has_truth=scenario.truth.source != "none",
            radio_range=scenario.swarm.radio_range if scenario.swarm.topology == "radio" else None,
            has_obstacles=scenario.obstacles.exist,
        )
