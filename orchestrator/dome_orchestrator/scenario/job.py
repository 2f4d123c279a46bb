"""From a scenario's keys to a job that an engine can run."""

import sys
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from dome_agents.plugins import Plugins, load_plugin
from dome_broker.faults import MAX_FAULTS, parse_fault
from dome_broker.faults.base import check_robots
from dome_broker.links.topology import MAX_LINKS, links_at_start
from dome_broker.plan import Plan
from dome_bus.draws import Floats
from dome_bus.errors import BadInput
from dome_bus.settings.keys import with_scale
from dome_bus.settings.scenario import Scenario
from dome_bus.settings.target import Target
from dome_bus.settings.validation import validate
from dome_orchestrator.scenario.extremes import refuse_extremes
from dome_orchestrator.scenario.files import errors_from, name_of
from dome_orchestrator.scenario.ignored import refuse_ignored_keys
from dome_orchestrator.scenario.lengths import in_metres
from dome_orchestrator.scenario.mission import Mission, Missions
from dome_orchestrator.scenario.world_data import WorldData, with_defaults


class LiveRun(NamedTuple):
    """A real-time run whose robots are to be given their inputs again."""

    folder: Path
    scenario: Scenario
    truth: Floats
    """The target in each step, to score by."""


@dataclass(frozen=True)
class Job:
    plan: Plan
    mission: Mission
    plugins: Plugins
    """The users' classes that the scenario names."""
    name: str = "run"
    notes: tuple[str, ...] = ()
    """What was assumed in reading the track."""
    folder: Path = Path()
    """Where the scenario's file is. Plug-ins may lie beside it."""
    reruns: LiveRun | None = None
    """In place of a simulated world."""
    wants_yardsticks: bool = True
    """Whether its summary is for a reader, and so worth comparing with other methods."""
    world: WorldData | None = None
    """As it was read, for making other jobs from."""

    @property
    def scenario(self) -> Scenario:
        return self.plan.scenario

    def changed(self, **keys: Any) -> Job:
        """With other top-level keys, such as ``seed``. They are not checked again."""
        return replace(self, plan=replace(self.plan, scenario=replace(self.scenario, **keys)))


def make_job(
    keys: Mapping[str, Any],
    missions: Missions,
    origin: str = "the scenario",
    folder: Path = Path(),
    world: WorldData | None = None,
    changed: Collection[str] = (),
    stored: bool = False,
) -> Job:
    """``folder`` is searched for plug-ins. ``changed`` names the keys set on top of the file.

    A ``world`` stands in for reading files. A ``stored`` scenario has run before, and must
    do so again whatever ignored or extreme keys it holds.
    """
    plugins: dict[str, type[Any]] = {}
    with errors_from(origin):
        named = _with_class_names(keys, plugins)
        # S is known only once the track is read, and the scenario says how to read it.
        scenario = validate(Scenario, in_metres(named, 1.0))
    mission = missions[scenario.mission]
    world = world or _world_of(scenario, mission)
    with errors_from(origin):
        resolved = with_defaults(in_metres(named, world.scale), world)
        resolved = mission.completed(resolved, world, changed)
        if resolved != named:
            scenario = validate(Scenario, resolved)
        if world.steps and "target.track" in changed and "steps" not in changed:
            # The file's length was not meant for this track.
            scenario = replace(scenario, steps=min(scenario.steps, world.steps))
        scenario = _fitted_to(scenario, world, "steps" in keys)
        scenario = with_scale(scenario, length := scenario.unit_length(world.scale))
        _check_swarm(scenario)
        if len(scenario.faults) > MAX_FAULTS:
            raise BadInput(f"faults: there are more than the limit of {MAX_FAULTS}")
        faults = tuple(
            parse_fault(table, scenario, world.scale, f"faults[{index}]")
            for index, table in enumerate(scenario.faults)
        )
        scenario = replace(scenario, faults=tuple(fault.as_table() for fault in faults))
        if not stored:
            refuse_extremes(scenario, faults)
            refuse_ignored_keys(scenario, missions, length, changed)
        plan = Plan(
            scenario,
            faults,
            world.scale,
            world.positions,
            playback=world.playback,
            crowd=world.crowd,
        )

        def find_plugin(name: str) -> type[Any]:
            look_for_plugins_in(folder)
            return plugins.get(name) or plugins.setdefault(name, load_plugin(name))

        mission.check(plan, find_plugin)
    kinds = {sensor.kind for sensor in scenario.sensors.in_use(scenario.swarm.robots)}
    plan = replace(plan, sensors={name: plugins[name] for name in kinds & plugins.keys()})
    return Job(plan, mission, plugins, notes=world.notes, folder=folder.absolute(), world=world)


def look_for_plugins_in(folder: Path) -> None:
    """And in the current folder. Installed modules of the same name come first."""
    places = dict.fromkeys(str(place.absolute()) for place in (Path(), folder))
    sys.path += [place for place in places if place not in sys.path]


def _with_class_names(value: Any, plugins: dict[str, type[Any]]) -> Any:
    """From Python, a class may stand where a file has ``module:Class``."""
    if isinstance(value, type):
        name = name_of(value)
        plugins[name] = value
        return name
    if isinstance(value, Mapping):
        return {name: _with_class_names(item, plugins) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_with_class_names(item, plugins) for item in value]
    return value


def _world_of(scenario: Scenario, mission: Mission) -> WorldData:
    if scenario.field:
        raise BadInput(
            "a scenario with [field] is for real robots: start it with `dome broker`, "
            "`dome orchestrator` and `dome agent --settings`, as docs/field.md shows"
        )
    target = scenario.target
    if scenario.recording.path is not None:
        if target.track is not None:
            raise BadInput("a recording has its own target, so it takes no track")
        return mission.recorded_world(scenario)
    if target.track is None:
        return WorldData(None, target.speed)
    path = Path(target.track).absolute()
    version = path, path.exists() and path.stat().st_mtime_ns
    return _read_track(mission, target, scenario.dt, version)


@lru_cache(maxsize=8)
def _read_track(mission: Mission, target: Target, dt: float, version: object) -> WorldData:
    """Cached, for sweeps. ``version`` tells a changed file from the one that was read."""
    return mission.track_world(target, dt)


def _fitted_to(scenario: Scenario, world: WorldData, has_steps: bool) -> Scenario:
    if world.steps is None:
        return scenario
    available, source = world.steps, scenario.recording.path or scenario.target.track
    if available <= scenario.horizon:
        raise BadInput(
            f"{source} lasts {available} steps of dt = {scenario.dt:g} s, too few "
            f"to score a prediction at horizon = {scenario.horizon}"
        )
    if has_steps and scenario.steps > available:
        raise BadInput(
            f"steps = {scenario.steps}, but {source} lasts only {available}; "
            "leave steps out to use all of it"
        )
    scenario = replace(scenario, steps=scenario.steps if has_steps else available)
    if not world.playback:
        return replace(scenario, target=replace(scenario.target, track=_absolute(source)))
    path, landmarks = map(_absolute, (source, scenario.recording.landmarks))
    return replace(scenario, recording=replace(scenario.recording, path=path, landmarks=landmarks))


def _absolute(path: Any) -> Any:
    return str(Path(path).expanduser().absolute()) if isinstance(path, str) else path


def _check_swarm(scenario: Scenario) -> None:
    swarm = scenario.swarm
    check_robots((end for edge in swarm.edges for end in edge), swarm.robots, "swarm.edges")
    if any(a == b for a, b in swarm.edges):
        raise BadInput("swarm.edges links a robot to itself")
    if swarm.edges and swarm.topology != "edges":
        raise BadInput(f'swarm.edges needs swarm.topology = "edges", not "{swarm.topology}"')
    if links_at_start(swarm) > MAX_LINKS:
        key = {"radio": "radio_range", "random": "degree"}.get(swarm.topology, "topology")
        raise BadInput(
            f"swarm.robots and swarm.{key} give more than the limit of {MAX_LINKS:,} links"
        )
