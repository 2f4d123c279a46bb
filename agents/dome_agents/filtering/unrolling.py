"""Makes array code quick on a robot, where each NumPy call costs fifty times its arithmetic.

The function is run once on arrays of names, which write down every scalar operation. That program
is then run on floats. It does the same operations in the same order, so it gives the same bits.
"""

import math
import struct
from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache, partial, wraps
from typing import Any, TypeVar, cast

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

_MOST_NUMBERS = 600
"""In the arguments. With more, NumPy is as quick."""
_FORMS = {
    "add": "{0} + {1}",
    "subtract": "{0} - {1}",
    "multiply": "{0} * {1}",
    "divide": "{0} / {1}",
    "negative": "-{0}",
    "square": "{0} * {0}",
    "absolute": "abs({0})",
    "sqrt": "sqrt({0})",
    "exp": "float(exp({0}))",
    "log": "float(log({0}))",
    "maximum": "{0} if {0} > {1} else {1}",
    "minimum": "{0} if {0} < {1} else {1}",
    "where": "{1} if {0} else {2}",
    "less": "{0} < {1}",
    "less_equal": "{0} <= {1}",
    "greater": "{0} > {1}",
    "greater_equal": "{0} >= {1}",
    "equal": "{0} == {1}",
    "bitwise_and": "{0} and {1}",
    "bitwise_or": "{0} or {1}",
    "invert": "not {0}",
}


def unrolled(function: Function) -> Function:
    """For a function of hashable constants, then of arrays or tuples of them, that returns such.

    It must not branch on a value, nor change its arguments. The constants and the shape of the
    first array must decide all the other shapes. Results for a single lane are read-only.
    """

    @wraps(function)
    def run(constants: Any, *arguments: Any) -> Any:
        first = arguments[0]
        while isinstance(first, tuple):
            first = first[0]
        if first.shape[-1] > 1:
            return function(constants, *arguments)
        compiled = _compiled(function, constants, first.shape)
        if not compiled:
            compiled.append(_compile(partial(function, constants), arguments))
        return compiled[0](*arguments)

    return cast(Function, run)


@lru_cache(maxsize=64)
def _compiled(*_: Any) -> list[Callable[..., Any]]:
    """A place for each function's program, by its constants and its shape."""
    return []


def _compile(function: Callable[..., Any], arguments: Any) -> Callable[..., Any]:
    arrays = list(_leaves(arguments))
    if sum(array.size for array in arrays) > _MOST_NUMBERS:
        return function
    program, example = _Program(), function(*arguments)
    symbols = list(map(program.symbols, arrays))
    results = [n for one in _leaves(function(*_filled(arguments, iter(symbols)))) for n in one.flat]
    pack = struct.Struct(f"{len(results)}d").pack
    scope = {"sqrt": math.sqrt, "exp": np.exp, "log": np.log, "np": np, "pack": pack}
    names = (f"a{index}" for index in range(len(arrays)))
    lines = [
        "def run(*arguments):",
        f"{_spelled(arguments, names)} = arguments",
        *(f"{', '.join(one.flat)}, = a{n}.ravel().tolist()" for n, one in enumerate(symbols)),
        *program.lines_for(results),
        f"numbers = np.frombuffer(pack({', '.join(map(str, results))}))[:, None]",
        f"return {_spelled(example, _parts(example), scope)}",
    ]
    exec("\n    ".join(lines), scope)
    return cast(Callable[..., Any], scope["run"])


def _leaves(tree: Any) -> Iterator[Any]:
    for part in tree:
        yield from _leaves(part) if isinstance(part, tuple) else [part]


def _filled(like: Any, leaves: Iterator[Any]) -> Any:
    parts = [_filled(part, leaves) if isinstance(part, tuple) else next(leaves) for part in like]
    return tuple.__new__(type(like), parts)


def _spelled(like: Any, leaves: Iterator[str], scope: dict[str, Any] | None = None) -> str:
    """As code. With a ``scope``, which gets their types, named tuples stay such."""
    parts = (
        _spelled(one, leaves, scope) if isinstance(one, tuple) else next(leaves) for one in like
    )
    plain, kind = f"({', '.join(parts)},)", type(like)
    if scope is None or kind is tuple:
        return plain
    scope[kind.__name__] = kind
    return f"tuple.__new__({kind.__name__}, {plain})"


def _parts(example: Any) -> Iterator[str]:
    """Code that cuts arrays like these out of one column of ``numbers``."""
    start = 0
    for array in _leaves(example):
        part = f"numbers[{start}:{start + array.size}]" if array.ndim > 1 else f"numbers[{start}]"
        part += f".reshape{array.shape}" if array.ndim > 2 else ""
        yield f"{part}.astype(bool)" if array.dtype == bool else part
        start += array.size


class _Program:
    """Its values are names, which are texts, and plain numbers."""

    def __init__(self) -> None:
        self._names: dict[tuple[Any, ...], str] = {}
        """By operation and operands, in order. What comes up twice is worked out once."""
        self._inputs = 0

    def symbols(self, like: Any) -> Any:
        names = [f"x{self._inputs + index}" for index in range(like.size)]
        self._inputs += like.size
        return self.array(np.array(names, object).reshape(like.shape))

    def array(self, values: Any) -> Any:
        traced = np.asarray(values, object).view(_Traced)
        traced.program = self
        return traced

    def note(self, operation: str, *operands: Any) -> Any:
        first, last = operands[0], operands[-1]
        if not any(isinstance(one, str) for one in operands):
            return np.asarray(getattr(np, operation)(*operands)).item()
        if operation == "where" and not isinstance(first, str):
            return operands[1] if first else last
        if operation in ("add", "multiply"):
            constant, name = operands = tuple(sorted(operands, key=str))
            if operation == "multiply" and constant == 0:
                return 0.0
            if constant == (operation == "multiply"):
                return name
        return self._names.setdefault((operation, *operands), f"v{len(self._names)}")

    def lines_for(self, results: list[Any]) -> Iterator[str]:
        """What no result needs is left out, and what is needed once is written in place."""
        uses = Counter(results * 2)
        for (operation, *operands), name in reversed(self._names.items()):
            for index, operand in enumerate(operands if uses[name] else ()):
                uses[operand] += _FORMS[operation].count(f"{{{index}}}")
        written: dict[Any, str] = {}
        for (operation, *operands), name in self._names.items():
            text = _FORMS[operation].format(*(written.get(one, one) for one in operands))
            if uses[name] == 1 and len(text) < 200:
                written[name] = f"({text})"
            elif uses[name]:
                yield f"{name} = {text}"


class _Traced(np.ndarray[Any, Any]):
    """An array of a program's values. NumPy does the indexing and the broadcasting."""

    program: _Program

    def __array_finalize__(self, source: Any) -> None:
        self.program = getattr(source, "program", cast(Any, None))

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        result = self._applied(ufunc.__name__, ufunc.nin, method, inputs)
        for out in options.get("out", ()):
            out[...] = result
            return out
        return result

    def __array_function__(self, function: Any, types: Any, inputs: Any, options: Any) -> Any:
        if function is np.where:
            return self._applied("where", 3, "__call__", inputs)
        return self.program.array(super().__array_function__(function, types, inputs, options))

    def _applied(self, operation: str, count: int, method: str, inputs: Any) -> Any:
        scalar = np.frompyfunc(lambda *operands: self.program.note(operation, *operands), count, 1)
        plain = (np.asarray(one).astype(object) for one in inputs)
        return self.program.array(getattr(scalar, method)(*plain))
