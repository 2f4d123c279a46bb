"""Turns plain data into a settings dataclass, or into one message that names the key."""

import difflib
import json
import typing
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from dome_bus.errors import BadInput

Settings = TypeVar("Settings")

_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)
_NAMES = ("kind", "method", "model", "body")
_PLAIN_WORDS = {
    "dataclass_type": "should be a table of keys",
    "dict_type": "should be a table of keys",
    "tuple_type": "should be a list",
    "int_type": "should be a whole number",
    "float_type": "should be a number",
    "string_type": "should be text in quotes",
    "missing": "is missing",
}


def validate(kind: type[Settings], data: Any, where: str = "") -> Settings:
    """``where`` is the dotted name of ``data`` in the scenario."""
    try:
        # Strict JSON mode takes tables and lists as they are, but not true or "6" for a number.
        text = json.dumps(_with_choices_in_lower_case(kind, data), default=_plain)
        checked: Settings = _adapter(kind).validate_json(text, strict=True)
    except ValidationError as error:
        if error.errors()[0]["type"] == "json_invalid":
            raise BadInput("a value, perhaps a file's name, is not UTF-8 text; rename it") from None
        raise BadInput(_explain(kind, error.errors()[0], where)) from None
    return checked


def suggestion(wrong: str, known: Iterable[str]) -> str:
    names = list(known)
    close = difflib.get_close_matches(wrong.lower(), names, n=1, cutoff=0.6)
    return f"did you mean {close[0]}?" if close else f"choose from {', '.join(names)}"


def _with_choices_in_lower_case(kind: Any, data: Any) -> Any:
    """Names of built-in things may be typed in any case. Those of users' classes are kept."""
    if not isinstance(data, dict) or not is_dataclass(kind):
        return data
    tidied = dict(data)
    for item in (item for item in fields(kind) if item.name in data):
        value = data[item.name]
        is_choice = typing.get_origin(item.type) is typing.Literal or item.name in _NAMES
        if is_choice and isinstance(value, str) and ":" not in value:
            tidied[item.name] = value.strip().lower()
        else:
            tidied[item.name] = _with_choices_in_lower_case(item.type, value)
    return tidied


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _explain(kind: type[Any], problem: Any, where: str) -> str:
    path, owner = _locate(kind, problem["loc"], where)
    if problem["type"] == "unexpected_keyword_argument":
        wrong = str(problem["loc"][-1])
        prefix = path.removesuffix(wrong)
        known = [item.name for item in fields(owner)]
        # A right key in the wrong table is more likely than a misspelling.
        elsewhere = [name for name in _all_keys(kind) if name.endswith(f".{wrong.lower()}")]
        if elsewhere and wrong.lower() not in known:
            return f"unknown key {path}; did you mean {' or '.join(elsewhere)}?"
        if not prefix and not difflib.get_close_matches(wrong.lower(), known):
            known += _all_keys(kind)
        return f"unknown key {path}; {suggestion(wrong, known).replace('mean ', f'mean {prefix}')}"
    if problem["type"] == "value_error":
        return str(problem["ctx"]["error"])
    if problem["type"] == "missing":
        return f"{path} is missing"
    reason = _PLAIN_WORDS.get(problem["type"]) or problem["msg"].removeprefix("Input ")
    units = {item.name: item.metadata.get("unit") for item in fields(owner)}
    hint = ", in radians" if units.get(path.rpartition(".")[2]) == "rad" else ""
    return f"{path} = {repr(problem['input'])[:80]}: it {reason}{hint}"


def _locate(kind: type[Any], location: Sequence[int | str], path: str) -> tuple[str, type[Any]]:
    """The dotted name of a place, without pydantic's names for the arms of a union."""
    owner: Any = kind
    inner: Any = kind
    for part in location:
        if isinstance(part, int):
            path += f"[{part}]"
        elif is_dataclass(inner):
            owner = inner
            path += f".{part}" if path else part
            inner = next((item.type for item in fields(owner) if item.name == part), None)
            inner = next(filter(is_dataclass, typing.get_args(inner)), inner)
    return path, owner


def _all_keys(kind: type[Any]) -> list[str]:
    return [
        f"{table.name}.{item.name}"
        for table in fields(kind)
        if is_dataclass(table.type)
        for item in fields(table.type)
    ]
