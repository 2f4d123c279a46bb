"""Writes a made-up recording as tables, to the folder `yard`: three cameras watch a walker.

Each camera's ranges are 6% too long. It also sees posts, from which that can be learned.
"""

from pathlib import Path

import numpy as np

CAMERAS = {"gate": (0, -6, 1.57), "shed": (6, 3, -2.68), "wall": (-6, 3, -0.46)}
POSTS = {"oak": (2.0, 0.0), "lamp": (-2.0, -0.5), "well": (0.0, 2.5), "bin": (0.5, -2.0)}
noise = np.random.default_rng(1).normal


def walker(time):
    return 3 * np.cos(time / 6), 2 * np.sin(time / 4)


def sightings():
    for delay, (name, (x, y, heading)) in enumerate(CAMERAS.items()):
        for time in np.arange(0.07 * delay, 40, 0.25):
            for subject, (there_x, there_y) in ("walker", walker(time)), *POSTS.items():
                distance = np.hypot(there_x - x, there_y - y) * 1.06 + noise(0, 0.03)
                bearing = np.arctan2(there_y - y, there_x - x) - heading + noise(0, 0.005)
                if abs(bearing) < 0.4:
                    yield time, name, subject, distance, bearing


def write(name, header, rows):
    lines = [header, *(",".join(map(str, row)) for row in rows)]
    Path("yard", f"{name}.csv").write_text("\n".join(lines) + "\n")


Path("yard").mkdir(exist_ok=True)
write("poses", "robot,x,y,heading", [(name, *pose) for name, pose in CAMERAS.items()])
write("sightings", "time,robot,subject,range,bearing", sightings())
write("truth", "time,x,y", [(time, *walker(time)) for time in np.arange(0, 40, 0.05)])
write("landmarks", "landmark,x,y", [(name, *place) for name, place in POSTS.items()])
