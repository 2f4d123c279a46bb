"""Fusion as a plain library, with no broker. Robot 2's sensor is a metre off."""

from dome_agents.fuser import Fuser

robots = [Fuser(robot, robots=3, speed=1.0) for robot in range(3)]
for step in range(50):
    x = 0.1 * step
    readings = (x, 0.0), (x, 0.0), (x, 1.0)
    air = [r.share(step, seen, truth=(x, 0.0)) for r, seen in zip(robots, readings, strict=True)]
    fused = [robot.fuse(air) for robot in robots]  # `air` holds bytes: carry them as you like.
print("Robot 2 expects the target in a second at x = {:.1f}, y = {:.1f}".format(*fused[2].ahead))
