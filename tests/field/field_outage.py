"""A machine drops off the network while rovers are moving."""

import time

import dome
from field.field_day import Day, Network, edit
from support import telemetry, wait_until


def outlast_an_outage(folder, robots, seconds, machine="base", kills_broker=True):
    """Returns the run, and the telemetry of the outage."""
    machines = ["base", "laptop", *(f"robot-{robot}" for robot in range(robots))]
    with Network(machines) as network, Day(folder, robots, network) as day:
        with day.scenario.open("a") as scenario:
            scenario.write('\n[[faults]]\nkind = "loss"\nlinks = [[0, 1]]\nprobability = 0.5\n')
        day.broker()
        day.orchestrator()
        day.mocap()
        for robot in day.robots:
            day.give_odometry(robot)
            edit(day.settings(robot), "latency = 0.0\n\n#", "latency = 0.08\n\n#")
            day.agent(robot)
            bias = 0.2 * (robot % 2)
            day.rover(robot, "--odometry", "--latency", 0.08, "--jitter", 0.04, "--bias", bias)
        day.until_ordered("arm")
        day.until_state(0, "moving")
        day.run_on(30)

        network.set_link(machine, "down")
        cut_at, first = time.time(), day.step() + 10
        if kills_broker:
            day.kill("broker")
        day.until_state(0, "disarmed")
        wait_until(lambda: time.time() > cut_at + seconds)
        assert all(any((day.folder / f"robot-{r}/spool").iterdir()) for r in day.robots)
        network.set_link(machine, "up")
        if kills_broker:
            day.broker()
        day.until_ordered("check")

        late = [c for r in day.robots for c in day.commands(r) if c["t"] > cut_at + 1.5]
        assert late
        assert not any(c["vx"] or c["yaw_rate"] for c in late), "it waits to be armed again"
        day.until_ordered("arm")
        day.until_state(0, "moving")
        day.run_on(15)
        run = day.end()
        assert not [
            path for r in day.robots for path in (day.folder / f"robot-{r}/spool").iterdir()
        ]

    rows = telemetry(run)
    during = rows[rows["step"].between(first, first + 10 * seconds - 15)]
    assert run["status"] == "finished"
    assert run["messages"]["rejected_by_broker"].get("malformed telemetry") is None
    assert (run.record["steps_without_truth"] >= 10 * seconds) == kills_broker
    assert set(during["robot"]) == set(range(robots))
    assert during["social_ahead_x"].notna().all()
    from_robot_1 = during[during["robot"] == 0].apply(is_fresh_from_robot_1, axis=1).mean()
    assert 0.1 < from_robot_1 < 0.85, "shares flow, and the link's fault still takes half"
    live = dome.compare(run.folder, methods=run["method"])["methods"][run["method"]]
    assert live["difference_from_live"] == 0
    return run, during


def is_fresh_from_robot_1(row):
    return (1, 0) in zip(row["heard"], row["ages"], strict=True)
