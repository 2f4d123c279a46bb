"""Two rovers and a motion-capture system that speak only ROS 2 topics.

Rover 0 publishes its own odometry, and rover 1 relies on the motion capture. Each camera sees the
target in its rover's frame. The target goes east, on a clock that began at zero.
"""

import json
import math
import time

from ros_peer import ODOMETRY, POSE, TWIST, Peer

SPEED = 0.1


def pose(x, y, heading=0.0):
    turn = {"z": math.sin(heading / 2), "w": math.cos(heading / 2)}
    return {"position": {"x": x, "y": y}, "orientation": turn}


def main():
    peer, started, last = Peer(), time.time(), time.time()
    rovers = {"/robot_0": [-3.0, 1.0, 0.5], "/robot_1": [-3.0, -1.0, -0.5]}
    twists = dict.fromkeys(rovers, (0.0, 0.0))
    for name in rovers:
        peer.subscribe(f"{name}/cmd_vel", TWIST)
        peer.subscribe(f"{name}/prediction", POSE)
    while True:
        time.sleep(0.04)
        now = time.time()
        age, seconds, last = now - started, now - last, now
        header = {"stamp": {"sec": int(age), "nanosec": int(age % 1 * 1e9)}}
        peer.publish("/mocap/target", POSE, {"header": header, "pose": pose(SPEED * age, 0)}, False)
        for name, (x, y, heading) in rovers.items():
            (forward, yaw_rate), cos, sin = twists[name], math.cos(heading), math.sin(heading)
            east, north, here = SPEED * age - x, -y, pose(x, y, heading)
            seen = pose(east * cos + north * sin, north * cos - east * sin)
            peer.publish(f"{name}/seen", POSE, {"header": header, "pose": seen})
            peer.publish(f"/mocap{name}", POSE, {"header": header, "pose": here}, False)
            if name == "/robot_0":
                peer.publish(f"{name}/odom", ODOMETRY, {"header": header, "pose": {"pose": here}})
            way = forward * seconds
            rovers[name] = [x + way * cos, y + way * sin, heading + yaw_rate * seconds]
        for topic, message in peer.hear():
            name, _, kind = topic.rpartition("/")
            if kind == "cmd_vel":
                twists[name] = message["linear"]["x"], message["angular"]["z"]
                x, y, _ = rovers[name]
                told = {"twist": twists[name], "range": math.hypot(SPEED * age - x, y)}
            else:
                stamp, place = message["header"]["stamp"], message["pose"]["position"]
                due = stamp["sec"] + stamp["nanosec"] / 1e9
                told = {"error": math.hypot(place["x"] - SPEED * (due - started), place["y"])}
            print(json.dumps([topic, told]), flush=True)


main()
