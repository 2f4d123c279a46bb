"""Six stand-in rovers follow the target for a minute. After 30 s, one loses its agent."""

import numpy as np

from field.field_day import Day
from support import telemetry, wait_until, world

ROBOTS, STEPS, RADIUS = 6, 600, 0.25


def test_six_rovers_never_touch(tmp_path):
    with Day(tmp_path / "field", ROBOTS) as day:
        day.broker()
        day.orchestrator()
        day.mocap()
        for robot in day.robots:
            day.agent(robot)
            day.rover(robot)
        day.until_ordered("arm")
        first = day.record()["steps"]
        wait_until(lambda: day.record()["steps"] > first + STEPS / 2)
        day.kill("agent-0")
        wait_until(lambda: day.record()["steps"] > first + STEPS)
        day.agent(0)  # A run that ends without one of its robots waits for it, and fails.
        day.until_state(0, "disarmed")
        run = day.end()
    rows = telemetry(run).merge(world(run), on="step", suffixes=("", "_target"))
    rows = rows[rows.step > first + 100]
    distances = np.hypot(rows.x - rows.x_target, rows.y - rows.y_target)
    print(
        f"\nClosest pair {run['least_distance']:.2f} m; from the target {distances.min():.2f} m at "
        f"the least, and {distances.mean():.2f} m on average"
    )
    assert run["least_distance"] > 2 * RADIUS
    assert distances.mean() < 3
