"""Made-up tracks. The benchmark uses them too."""

import numpy as np

DT = 0.1


def _smooth_noise(rng, steps, width):
    kernel = np.hanning(width)
    return np.convolve(rng.normal(size=steps + width - 1), kernel, "valid") / np.linalg.norm(kernel)


def _driven(speed, turn_rate):
    heading = np.cumsum(turn_rate) * DT
    return np.cumsum(np.column_stack([np.cos(heading), np.sin(heading)]) * speed[:, None], 0) * DT


def drone(steps):
    rng = np.random.default_rng(71)
    velocity = np.column_stack([_smooth_noise(rng, steps, width) for width in (40, 30, 60)])
    return np.cumsum(velocity * [2.0, 2.0, 0.5], axis=0) * DT


def boat(steps):
    rng = np.random.default_rng(72)
    path = _driven(3 + 0.3 * _smooth_noise(rng, steps, 90), 0.15 * _smooth_noise(rng, steps, 70))
    return path + 0.1 * np.sin(np.arange(steps)[:, None] * [0.21, 0.17])


def forklift(steps):
    """It stands still a part of the time."""
    rng = np.random.default_rng(73)
    speed = np.clip(1 + 1.5 * _smooth_noise(rng, steps, 80), 0, 2)
    return _driven(speed, 0.3 * speed * _smooth_noise(rng, steps, 40).round())


TRACKS = {make.__name__: make for make in (drone, boat, forklift)}


def write_track(path, positions, keep=slice(None)):
    rows = np.column_stack([np.arange(len(positions)) * DT, positions])[keep]
    header = ",".join(["time", *"xyz"[: positions.shape[1]]])
    np.savetxt(path, rows, delimiter=",", header=header, comments="")
    return path
