"""The axes of a study. Each gives the values of its keys by position, without listing them all."""

import math
import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from dome_bus.errors import BadInput
from dome_bus.settings.validation import suggestion

MAX_VALUES = 10_000
"""Of one key in a grid."""
_RANGE_WORDS = "from", "to", "step", "count", "log"


@dataclass(frozen=True)
class Range:
    low: float
    high: float
    log: bool
    whole: bool = False

    def at(self, share: float) -> float:
        if self.log:
            return float(self.low * (self.high / self.low) ** share)
        return self.low + (self.high - self.low) * share

    def draw(self, share: float) -> float:
        """Whole numbers at the ends get as large a chance as those between."""
        if not self.whole:
            return self.at(share)
        return min(math.floor(Range(self.low, self.high + 1, self.log).at(share)), int(self.high))


class Axis(Protocol):
    @property
    def size(self) -> int: ...

    @property
    def values(self) -> Mapping[str, Sequence[Any]]:
        """By key: all its values, or the ends of its range."""

    def at(self, position: int) -> dict[str, Any]: ...


@dataclass(frozen=True)
class Listed:
    """One key of the grid, or the cases."""

    rows: Sequence[dict[str, Any]]

    @property
    def size(self) -> int:
        return len(self.rows)

    @property
    def values(self) -> Mapping[str, Sequence[Any]]:
        names = dict.fromkeys(name for row in self.rows for name in row)
        return {name: [row[name] for row in self.rows if name in row] for name in names}

    def at(self, position: int) -> dict[str, Any]:
        return self.rows[position]


@dataclass(frozen=True)
class Sampled:
    """A draw depends only on the seed, the key and the position."""

    choices: Mapping[str, Range | Sequence[Any]]
    size: int
    seed: int

    @property
    def values(self) -> Mapping[str, Sequence[Any]]:
        return {
            name: [given.draw(0), given.draw(1)] if isinstance(given, Range) else given
            for name, given in self.choices.items()
        }

    def at(self, position: int) -> dict[str, Any]:
        drawn = {}
        for name, given in self.choices.items():
            share = random.Random(f"{self.seed}/{name}/{position}").random()
            if isinstance(given, Range):
                drawn[name] = given.draw(share)
            else:
                drawn[name] = given[int(share * len(given))]
        return drawn


def dotted(table: Mapping[str, Any], ranges: bool = False) -> dict[str, Any]:
    """TOML reads ``a.b = 1`` as a table in a table, and ``"a.b" = 1`` as one key. Both are one."""

    def leaves(table: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
        for name, value in table.items():
            inner = isinstance(value, Mapping) and value
            if inner and not (ranges and is_range(value)):
                yield from leaves(value, f"{prefix}{name}.")
            else:
                yield f"{prefix}{name}", value

    flat: dict[str, Any] = {}
    for name, value in leaves(table, ""):
        if name in flat:
            raise BadInput(f"{name} is given twice")
        flat[name] = value
    return flat


def is_range(value: Any) -> bool:
    return isinstance(value, Mapping) and bool({"from", "to"} & value.keys())


def read_list(where: str, given: Any) -> list[Any]:
    given = given.tolist() if hasattr(given, "tolist") else given
    if not isinstance(given, list | tuple | range) or not given:
        raise BadInput(
            f"{where} should be a list of values, or a range such as {{from = 1, to = 5}}; "
            "a fixed value goes under [set]"
        )
    _check_count(where, len(given))
    return list(given)


def read_range(where: str, given: Mapping[str, Any], whole: bool, in_grid: bool) -> Range:
    known = [word for word in _RANGE_WORDS if in_grid or word not in ("step", "count")]
    for word, value in given.items():
        if word not in known:
            raise BadInput(f"{where}: a range here has no {word}; {suggestion(word, known)}")
        if word == "log" and not isinstance(value, bool):
            raise BadInput(f"{where}: log should be true or false")
        if word != "log" and not (is_number(value) and abs(value) < 1e30):
            raise BadInput(f"{where}: {word} should be a number")
    if "from" not in given or "to" not in given or given["from"] > given["to"]:
        raise BadInput(f"{where}: a range needs from and to, with from the smaller")
    if given.get("log") and given["from"] <= 0:
        raise BadInput(f"{where}: a range with log = true must start above 0")
    return Range(given["from"], given["to"], given.get("log", False), whole)


def spaced(where: str, given: Mapping[str, Any], whole: bool) -> list[float]:
    """A grid's values. Rounding keeps 0.1 times 3 at 0.3."""
    span = read_range(where, given, whole, in_grid=True)
    step = given.get("step", 1 if whole and "count" not in given else None)
    if (step is None) == ("count" not in given) or (span.log and step is not None):
        raise BadInput(f"{where}: give the range either a step or a count; log needs a count")
    if step is None:
        count = given["count"]
        if not isinstance(count, int) or count < 2:
            raise BadInput(f"{where}: count should be a whole number, 2 or more")
        _check_count(where, count)
        values = [span.at(index / (count - 1)) for index in range(count)]
    else:
        if step <= 0 or (whole and step % 1):
            kind = "whole number" if whole else "number"
            raise BadInput(f"{where}: step should be a {kind} above 0")
        steps = (span.high - span.low) / step + 1e-9
        _check_count(where, steps)
        values = [span.low + index * step for index in range(int(steps) + 1)]
    return list(dict.fromkeys(round(v) if whole else float(f"{v:.12g}") for v in values))


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _check_count(where: str, count: float) -> None:
    if count > MAX_VALUES:
        raise BadInput(f"{where} has more than the limit of {MAX_VALUES:,} values")
