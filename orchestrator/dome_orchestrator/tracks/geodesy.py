"""Latitude, longitude and height to metres, on the WGS 84 ellipsoid."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pymap3d

from dome_bus.draws import Floats

BLOCK = 1 << 15
"""Points at a time. The conversion's many temporaries then stay in the processor's cache."""


def earth_centred(axes: list[Floats]) -> list[Floats]:
    latitude, longitude, *height = axes
    centred = np.empty((3, len(latitude)))

    def convert(start: int) -> None:
        rows = slice(start, start + BLOCK)
        centred[0, rows], centred[1, rows], centred[2, rows] = pymap3d.geodetic2ecef(
            latitude[rows], longitude[rows], height[0][rows] if height else 0.0
        )

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(convert, range(0, len(latitude), BLOCK)))
    return list(centred)


def east_north_up(centred: list[Floats]) -> tuple[Floats, str]:
    """Rows of east, north and up from the first point, and that frame in words."""
    origin = np.array([[axis[0]] for axis in centred])
    latitude, longitude, _ = map(float, pymap3d.ecef2geodetic(*origin[:, 0]))
    turn = np.array(pymap3d.uvw2enu(*np.eye(3), latitude, longitude))
    local = np.empty((3, len(centred[0])))
    for start in range(0, local.shape[1], BLOCK):
        rows = slice(start, start + BLOCK)
        local[:, rows] = turn @ (np.array([axis[rows] for axis in centred]) - origin)
    return local, f"east, north, up from {latitude:.7f}, {longitude:.7f} (WGS 84)"
