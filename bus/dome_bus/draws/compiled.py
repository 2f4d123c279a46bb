"""Compiled kernels, and the draws of :mod:`dome_bus.draws` for use inside them.

Only the search imports this module, so a tracking robot needs no Numba. Kernels allocate nothing
and check no index: their callers size the arrays, and every position is clamped before it indexes.
"""

import math
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dome_bus import draws
from dome_bus.draws import Bits
from dome_bus.errors import BadInput

try:
    from numba import njit
    from numba.extending import is_jitted
except ModuleNotFoundError as error:
    raise BadInput(
        'A search needs Numba. In a clone of DOME, run: pip install ".[search]"'
    ) from error

Ints = NDArray[np.int64]
Record: TypeAlias = Any
Records: TypeAlias = Any
"""NumPy's structured scalars and arrays. In a kernel their fields are attributes."""
Function = TypeVar("Function", bound=Callable[..., Any])

_COS, _SIN = draws._COS, draws._SIN


def _compiled(function: Function, **options: Any) -> Function:
    # Numba's cache notices edits to a kernel's own file only. The cache is filed under the
    # kernel's name, so a checksum in the name extends that to the kernels it calls.
    visible = function.__globals__.values()
    callees = [each.py_func.__qualname__ for each in visible if is_jitted(each)]
    source = Path(function.__code__.co_filename).read_bytes()
    function.__qualname__ += f"_{zlib.crc32(source + ' '.join(callees).encode()):08x}"
    # Without its runtime (_nrt), Numba does not count references at every use of an array.
    options |= {"error_model": "numpy", "_nrt": False}
    return cast(Function, njit(**options)(function))


def kernel(function: Function) -> Function:
    """Compile a function on its first call, and keep the machine code on disk."""
    return _compiled(function, cache=True, no_cfunc_wrapper=True)


def inlined(function: Function) -> Function:
    """Compile a function into the kernels that call it. Python cannot, which saves compiling."""
    return _compiled(function, forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)


def spliced(function: Function) -> Function:
    """As ``inlined``, but before types are checked. Only so can it return part of an array."""
    return _compiled(function, inline="always")


def streams(seed: int, source: str, owners: ArrayLike) -> Bits:
    """One stream for each owner, to pass to :func:`uniform` and :func:`normal`."""
    return draws.Draws(seed, source, owners)._streams


@inlined
def branch(stream: np.uint64, counter: int) -> np.uint64:
    """A stream of its own for ``counter``, such as a step that needs many draws."""
    bits = stream + np.uint64(counter + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return bits ^ bits >> np.uint64(31)


@inlined
def uniform(stream: np.uint64, counter: int) -> float:
    """What ``Draws.uniform(counter)`` gives."""
    return float(np.int64(branch(stream, counter) >> np.uint64(11)) * 2.0**-53)


@inlined
def direction(stream: np.uint64, counter: int) -> tuple[float, float]:
    """What ``Draws.direction(counter, 2)`` gives."""
    angle = branch(stream, counter) & np.uint64(4095)
    return _COS[angle], _SIN[angle]


@inlined
def normal(stream: np.uint64, counter: int) -> tuple[float, float]:
    """What ``Draws.normal(counter, 2)`` gives, up to the rounding of the logarithm."""
    radius = math.sqrt(-2.0 * math.log(1.0 - uniform(stream, counter)))
    x, y = direction(stream, counter)
    return radius * x, radius * y


@inlined
def clamped(value: float, low: float, high: float) -> float:
    """``value`` held between two bounds. NaN gives ``low``."""
    value = value if value > low else low
    return value if value < high else high


@inlined
def at(index: int) -> np.uint64:
    """An index known not to be negative, which spares a test and lets its loop use SIMD."""
    return np.uint64(index)
