"""A broker and two agents whose every input and output is a ROS 2 topic."""

import sys

from adapters.talkers import HERE, Talkers
from field.field_day import AGENT, Day, edit

_BODIES = 'options.bodies = { robot-0 = "/mocap/robot_0", robot-1 = "/mocap/robot_1" }'


def follow_the_target(folder, first_agent=AGENT):
    """``first_agent`` starts robot 0. Returns the run."""
    with Talkers() as talkers, Day(folder, 2, fence=(-6, -6, 60, 6)) as day:
        edit(day.scenario, '"truth.pipe"', f'"ros2:/mocap/target"\n{_BODIES}')
        day.give_odometry(0)
        edit(day.settings(0), '\naddress = "pose.pipe"', '\naddress = "ros2:/robot_0/odom"')
        for robot in day.robots:
            topics = {"sensor": "seen", "velocity": "cmd_vel", "prediction": "prediction"}
            for pipe, topic in topics.items():
                edit(day.settings(robot), f'"{pipe}.pipe"', f'"ros2:/robot_{robot}/{topic}"')
            edit(day.settings(robot), "margin =", "disarm_after = 60\nmargin =")
        rovers = talkers.start(sys.executable, HERE / "ros_rovers.py")
        day.broker(env=talkers.environment)
        day.orchestrator()
        for robot, program in enumerate([first_agent, AGENT]):
            command = *program, "--settings", day.settings(robot)
            day.start(f"agent-{robot}", "", *command, env=talkers.environment)

        def first(robot, topic, wanted):
            return rovers.first(f"/robot_{robot}/{topic}", wanted, day.check_alive)

        for robot in day.robots:
            first(robot, "prediction", lambda told: told["error"] < 0.05)
            first(robot, "cmd_vel", lambda told: True)
        assert not any(any(told.get("twist", ())) for _, told in rovers.heard), "not armed yet"

        day.until_ordered("arm")
        for robot in day.robots:
            first(robot, "cmd_vel", lambda told: told["range"] < 1.3)
        fastest = max(abs(told["twist"][0]) for _, told in rovers.heard if "twist" in told)
        assert 0.75 < fastest <= 0.8 + 1e-9

        run = day.end()
        rovers.process.terminate()
        last = dict(rovers.rest())
        assert [last[f"/robot_{robot}/cmd_vel"]["twist"] for robot in day.robots] == [[0, 0]] * 2
        return run
