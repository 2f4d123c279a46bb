"""Random numbers that are a pure function of seed, source, robot or link, and step.

There is no generator state. A draw is the SplitMix64 hash of its coordinates, so it is the same
in any order, in blocks of any size, and whatever else the run draws.
"""

import zlib

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Bits = NDArray[np.uint64]

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
# Looking an angle up costs a tenth of a sine and a cosine.
_ANGLES = (np.arange(4096) + 0.5) * (2 * np.pi / 4096)
_COS, _SIN = np.cos(_ANGLES), np.sin(_ANGLES)


def _hash(stream: Bits, counter: ArrayLike) -> Bits:
    bits: Bits = stream + (np.array(counter, np.uint64, ndmin=1) + np.uint64(1)) * _GOLDEN
    bits ^= bits >> np.uint64(30)
    bits *= np.uint64(0xBF58476D1CE4E5B9)
    bits ^= bits >> np.uint64(27)
    bits *= np.uint64(0x94D049BB133111EB)
    bits ^= bits >> np.uint64(31)
    return bits


def _unit_interval(bits: Bits) -> Floats:
    return np.asarray((bits >> np.uint64(11)).view(np.int64) * 2.0**-53)


class Draws:
    """The draws of one source. ``seeds``, ``owners`` and ``steps`` broadcast against each other.

    >>> Draws(1, "links", owners=[0, 1, 2]).uniform(steps=7).shape
    (3,)
    """

    def __init__(self, seeds: ArrayLike, source: str, owners: ArrayLike = 0) -> None:
        name = np.array([zlib.crc32(source.encode())], np.uint64)
        self._streams = _hash(_hash(_hash(name, 0), seeds), owners)

    def uniform(self, steps: ArrayLike = 0) -> Floats:
        """Uniform on [0, 1)."""
        return _unit_interval(_hash(self._streams, steps))

    def normal(self, steps: ArrayLike, dimensions: int) -> list[Floats]:
        """Independent standard normals, one array for each axis (Box and Muller's method)."""
        axes: list[Floats] = []
        bits = _hash(self._streams, steps)
        while True:
            radius = np.sqrt(-2.0 * np.log(1.0 - _unit_interval(bits)))
            angle = (bits & np.uint64(4095)).view(np.int64)
            axes += [radius * _COS.take(angle), radius * _SIN.take(angle)]
            if len(axes) >= dimensions:
                return axes[:dimensions]
            bits = _hash(bits, 0)

    def direction(self, steps: ArrayLike, dimensions: int) -> list[Floats]:
        """A unit vector, uniform on the circle or the sphere."""
        bits = _hash(self._streams, steps)
        angle = (bits & np.uint64(4095)).view(np.int64)
        if dimensions == 2:
            return [_COS.take(angle), _SIN.take(angle)]
        height = 2.0 * _unit_interval(bits) - 1.0
        ring = np.sqrt(1.0 - height * height)
        return [ring * _COS.take(angle), ring * _SIN.take(angle), height]
