"""A study: a scenario, the keys to vary in it, and the seeds."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from dome_bus.errors import BadInput
from dome_bus.settings.keys import Section, key
from dome_bus.settings.validation import validate
from dome_orchestrator.scenario.files import (
    CONFIGS,
    FILE_KEYS,
    Source,
    errors_from,
    find_file,
    read_toml,
)
from dome_orchestrator.scenario.job import Job
from dome_orchestrator.scenario.writing import plain_keys
from dome_orchestrator.studies import axes
from dome_orchestrator.studies.axes import Axis, Listed, Range, Sampled
from dome_orchestrator.studies.base import Base, text_of, value_at
from dome_orchestrator.studies.options import check_all_accepted

MAX_RUNS = 10_000_000
CASE = "case"
"""The column for the names of cases. It is no scenario key."""
_PATH_KEYS = [f"{table}.{name}" for table, name in FILE_KEYS]
_NOT_VARIED = {"seed": "use seeds", "mission": "make a study for each"}


@dataclass(frozen=True, kw_only=True)
class StudyFile(Section):
    scenario: str | dict[str, Any] = key("default", "A file, a shipped name, or the keys.")
    engine: Literal["batch", "processes"] = key("batch", "What runs each point.")
    seeds: int | tuple[int, ...] = key(1, "How many, from the scenario's seed on; or which.")
    curve_every: int = key(1, "Steps between saved points of the curves; 0 for none.", ge=0)
    samples: int | None = key(None, "How many points to draw.", ge=1, le=MAX_RUNS)
    sample_seed: int = key(1, "Decides which points are drawn.")
    set: dict[str, Any] = key({}, "Keys that are the same at every point.")
    grid: dict[str, Any] = key({}, "Keys whose values are tried in all combinations.")
    sample: dict[str, Any] = key({}, "Keys that are drawn at random.")
    cases: tuple[dict[str, Any], ...] = key((), "Keys that change together.")


@dataclass(frozen=True)
class Study:
    """Run number ``point * len(seeds) + n`` is that point with the n-th seed."""

    base: Base
    axes: Sequence[Axis]
    seeds: Sequence[int] = ()
    engine: str = "batch"
    curve_every: int = 1
    folder: Path = Path()
    """What the paths among the values are relative to."""

    @property
    def points(self) -> int:
        return math.prod(axis.size for axis in self.axes)

    @property
    def runs(self) -> int:
        return self.points * len(self.seeds)

    @cached_property
    def values(self) -> dict[str, Sequence[Any]]:
        return {name: values for axis in self.axes for name, values in axis.values.items()}

    def point(self, number: int) -> dict[str, Any]:
        """The last axis changes fastest."""
        settings: dict[str, Any] = {}
        for axis in reversed(self.axes):
            number, position = divmod(number, axis.size)
            settings = axis.at(position) | settings
        return settings

    def job(self, settings: Mapping[str, Any]) -> Job:
        keys = {name: value for name, value in settings.items() if name != CASE}
        return self.base.job(_anchored(keys, self.folder))

    @cached_property
    def probes(self) -> Sequence[Job]:
        return list(self._probe())

    def _probe(self) -> Iterator[Job]:
        """A job for each value of each key, which shows up mistakes before anything runs.

        A value that fails beside the other keys' first values is tried beside their last, as only
        the combination may be at fault. Such a combination is recorded as a failed run.
        """
        for axis in self.axes:
            others = [other for other in self.axes if other is not axis]
            first = {name: v for other in others for name, v in other.at(0).items()}
            last = {name: v for other in others for name, v in other.at(other.size - 1).items()}
            if isinstance(axis, Listed):
                rows = axis.rows
            else:
                rows = [axis.at(0) | {n: v} for n, values in axis.values.items() for v in values]
            for row in rows:
                try:
                    yield self.job(first | row)
                except BadInput as error:
                    try:
                        yield self.job(last | row)
                    except BadInput:
                        raise error from None
        if not self.axes:
            yield self.job({})

    @cached_property
    def sample_job(self) -> Job:
        return next(self._probe())


def read_study(source: Source) -> Study:
    if isinstance(source, Mapping):
        given, path = dict(source), None
    else:
        path = find_file(source or "", CONFIGS / "studies")
        given = read_toml(path)
    with errors_from(str(source) if path else "the study"):
        return _study(given, path.parent if path else Path(), path.stem if path else "study")


def _study(given: dict[str, Any], folder: Path, name: str) -> Study:
    if not given:
        raise BadInput("it is empty; docs/studies.md shows what a study holds")
    if given.get("scenario") == "":
        raise BadInput("scenario is empty; name a file, or a shipped one such as paper")
    if isinstance(given.get("seeds"), range):
        given["seeds"] = list(given["seeds"][: MAX_RUNS + 1])
    file = validate(StudyFile, given)
    # Values come from what was given, as checking turns a class into text.
    scenario = given.get("scenario", file.scenario)
    if not isinstance(scenario, Mapping) and (folder / scenario).is_file():
        scenario = folder / scenario
    fixed = axes.dotted(given.get("set", {}))
    if isinstance(scenario, Mapping):
        scenario = _anchored(axes.dotted(scenario), folder)
    base = Base.read(scenario, settings=_anchored(fixed, folder))
    ours = base.folder == Path() or base.folder.is_relative_to(CONFIGS)
    base = replace(base, name=name, folder=folder if ours else base.folder)

    grid, sample = (axes.dotted(given.get(table, {}), ranges=True) for table in ("grid", "sample"))
    cases = [
        {CASE if name == "name" else name: value for name, value in axes.dotted(case).items()}
        for case in given.get("cases", ())
    ]
    _check_names(fixed, [*grid, *sample, *Listed(cases).values])
    if bool(sample) != bool(file.samples):
        raise BadInput("samples = N and a [sample] table go together")

    whole = _whole_number_keys(Study(base, [], folder=folder), grid | sample, cases)
    found: list[Axis] = [Listed(cases)] if cases else []
    if file.samples:
        choices: dict[str, Range | Sequence[Any]] = {
            name: axes.read_range(f"sample.{name}", values, name in whole, in_grid=False)
            if axes.is_range(values)
            else axes.read_list(f"sample.{name}", values)
            for name, values in sample.items()
        }
        found.append(Sampled(choices, file.samples, file.sample_seed))
    found += [_grid_axis(name, values, name in whole) for name, values in grid.items()]
    # Neighbouring points then differ only in their fusion, and share a world.
    found.sort(key=lambda axis: all(name.startswith("fusion.") for name in axis.values))

    study = Study(base, found, (), file.engine, file.curve_every, folder)
    count = file.seeds if isinstance(file.seeds, int) else len(file.seeds)
    if not 0 < count * study.points <= MAX_RUNS:
        raise BadInput(
            f"{study.points:,} points times {count:,} seeds should be from 1 to {MAX_RUNS:,} runs"
        )
    study = replace(study, seeds=seeds_of(file.seeds, study.sample_job))
    check_all_accepted(base.keys, study.values, study.probes)
    return study


def seeds_of(given: int | Sequence[int], job: Job) -> Sequence[int]:
    first = job.scenario.seed
    seeds = range(first, first + given) if isinstance(given, int) else given
    if not isinstance(seeds, range) and len(set(seeds)) < len(seeds):
        raise BadInput("seeds names a seed twice, which would count its run twice")
    if not all(0 <= seed < 2**63 for seed in seeds):
        raise BadInput("seeds should be from 0 to 2^63 - 1")
    return seeds


def _grid_axis(name: str, given: Any, whole: bool) -> Listed:
    where = f"grid.{name}"
    values = (
        axes.spaced(where, given, whole) if axes.is_range(given) else axes.read_list(where, given)
    )
    if len({float(v) if axes.is_number(v) else text_of(v) for v in values}) < len(values):
        raise BadInput(f"{where} has a value twice, which would count its runs twice")
    return Listed([{name: value} for value in values])


def _check_names(fixed: Mapping[str, Any], varied: Sequence[str]) -> None:
    for index, name in enumerate(varied):
        if name in _NOT_VARIED:
            raise BadInput(f"{name} cannot be varied; {_NOT_VARIED[name]}")
        if name in varied[:index]:
            raise BadInput(f"{name} is varied in two of [grid], [sample] and [[cases]]")
        for later in varied[:index]:
            if name.startswith(f"{later}.") or later.startswith(f"{name}."):
                raise BadInput(f"{later} and {name} overlap; vary them together in [[cases]]")
        if name in fixed:
            raise BadInput(f"{name} is both under [set] and varied; remove one")


def _whole_number_keys(
    study: Study, varied: Mapping[str, Any], cases: Sequence[dict[str, Any]]
) -> set[str]:
    """The scenario decides: from 0 to 1 is any number for network.drop, but not for horizon."""
    ranged = [name for name, given in varied.items() if axes.is_range(given)]
    if not ranged:
        return set()
    for name in ranged:
        axes.read_range(name, varied[name], whole=False, in_grid=True)

    def resolved(end: str, index: int) -> dict[str, Any]:
        """The scenario with each range at this end, and each list at this index."""
        point = {
            name: given[end] if name in ranged else axes.read_list(name, given)[index]
            for name, given in varied.items()
        }
        return plain_keys(study.job((cases[index] if cases else {}) | point).scenario)

    try:
        keys = resolved("from", 0)
    except BadInput:
        keys = resolved("to", -1)
    return {
        name
        for name in ranged
        if isinstance(value_at(keys, name), int)
        and all(isinstance(varied[name].get(word, 0), int) for word in ("from", "to", "step"))
    }


def _anchored(settings: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    return {
        name: str(folder.absolute() / Path(value).expanduser())
        if name in _PATH_KEYS and isinstance(value, str | Path)
        else value
        for name, value in settings.items()
    }
