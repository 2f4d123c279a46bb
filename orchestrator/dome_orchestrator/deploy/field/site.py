"""Writes all that a day in the field needs: a scenario, and each robot's settings and key."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from dome_bus.errors import BadInput
from dome_bus.settings.field import Limits
from dome_bus.transport.address import Address
from dome_bus.transport.keys import Key
from dome_orchestrator.deploy.field.job import MAX_ROBOTS
from dome_orchestrator.engines.processes.keys import key_files, make_keys, write_privately

BROKER_PORT = 5600

_SCENARIO = """\
# A run with real robots. docs/field.md has the steps, and docs/feeds.md the feeds' keys.
# It lasts until `dome stop --end`, unless steps is set.
dt = 0.1
horizon = 10

[target]
speed = {site.target_speed}  # m/s. Lengths that are not set follow it.

[swarm]
robots = {robots}
topology = "complete"

[control]
body = "unicycle"  # Wheels: commands are a forward speed and a yaw rate. Or "holonomic".
stand_off = {site.stand_off}
min_separation = {diameter}  # m. It can add to the robots' own settings, but not take from them.
max_speed = {site.max_speed}
max_yaw_rate = 1.0

[sensors]
noise = {site.sensor_noise}  # m. The predictors expect this much.

[timeouts]
join = 120.0  # After so many seconds, the run begins without the robots that are missing.

[field]
target = "target"  # The names of the bodies in the truth.
bodies = {bodies}

[field.truth]
address = "truth.pipe"  # Or "-" for the standard input, or "mqtt://HOST/TOPIC".
frame = "world"
unit = "m"
latency = 0.0  # s. The feed's least delay. Leave it out if its timestamps are on this clock.
"""

_EXPECT = """
[expect]
min_distance = {diameter}  # m. A run in which two robots touched exits with status 1.
"""

_ROBOT = """\
# Robot {robot}. Copy this folder to it, and run: dome-agent.pyz --settings robot.toml
broker = "{broker}"
robot = {robot}
keys = "robot-{robot}.key"
listen = "{listen}"
spool = "spool"

[safety]
max_speed = {site.max_speed}
fence = {fence}
radius = {site.radius}  # m. Robots keep twice this apart, from each other and from the target.
deceleration = {deceleration}  # m/s^2. The least that any of the robots brakes with.
margin = {margin:.3g}  # m. At least the robot's radius and its braking distance.

[inputs.sensor]
address = "sensor.pipe"
frame = "body"  # x forward and y left. Or "world", "range-bearing", "bearing" or "range".
unit = "m"
offset = [0.0, 0.0]  # Where the sensor sits on the robot.
latency = 0.0

# Without this table, the pose is that of the robot's body in the broker's truth.
# [inputs.pose]
# address = "pose.pipe"
# frame = "world"
# latency = 0.0

[outputs.velocity]
address = "velocity.pipe"

[outputs.prediction]
address = "prediction.pipe"
"""

_PEER = """
[[peers]]
robot = {robot}
address = "{address}"
public_key = "{key.public}"
"""


@dataclass(frozen=True, kw_only=True)
class Site:
    """What no track supplies. Lengths are in metres."""

    broker: str
    hosts: Sequence[str]
    target_speed: float
    stand_off: float
    max_speed: float
    sensor_noise: float
    fence: Sequence[float]
    """The least x and y, then the greatest."""
    radius: float = Limits.radius


def write_site(folder: Path, site: Site) -> None:
    _check(site)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise BadInput(f"{folder} exists, and keys are never overwritten; name another folder")
    robots = range(len(site.hosts))
    broker = _address(site.broker, BROKER_PORT)
    addresses = [_address(site.hosts[robot], BROKER_PORT + 1 + robot) for robot in robots]
    keys = make_keys(len(robots))
    bodies = json.dumps([f"robot-{robot}" for robot in robots])
    scenario = _SCENARIO + _EXPECT * (len(robots) > 1)
    files = {
        ".gitignore": "*.key\n*.pipe\nspool/\n",
        "field.toml": scenario.format(
            site=site, robots=len(robots), bodies=bodies, diameter=2 * site.radius
        ),
    }
    for name, text in key_files(keys).items():
        holder = name.removesuffix(".key") if name.startswith("robot") else "keys"
        files[f"{holder}/{name}"] = text
    robot_keys = [key for key in keys if key.name.startswith("robot")]
    for robot in robots:
        files[f"robot-{robot}/robot.toml"] = _settings(site, robot, broker, addresses, robot_keys)
    write_privately(folder, files)


def _settings(
    site: Site, robot: int, broker: Address, addresses: list[Address], keys: list[Key]
) -> str:
    west, south, east, north = map(float, site.fence)
    fence = [[west, south], [east, south], [east, north], [west, north]]
    text = _ROBOT.format(
        site=site,
        robot=robot,
        broker=broker,
        listen=to_listen_at(addresses[robot]),
        fence=fence,
        deceleration=Limits.deceleration,
        margin=site.radius + site.max_speed**2 / (2 * Limits.deceleration),
    )
    if len(addresses) == 1:
        return text.replace("listen =", "# listen =")
    return text + "".join(
        _PEER.format(robot=other, address=addresses[other], key=key)
        for other, key in enumerate(keys)
        if other != robot
    )


def to_listen_at(address: Address) -> Address:
    everywhere = "::" if ":" in address.host else "0.0.0.0"
    return address if address.is_local else Address("tcp", everywhere, address.port)


def broker_listens_at(site: Site) -> Address:
    return to_listen_at(_address(site.broker, BROKER_PORT))


def _address(host: str, port: int) -> Address:
    where = Address.parse(f"tcp://{host.strip().removeprefix('tcp://')}")
    if where.path or where.user or where.options or set(where.host) & set('"\\ '):
        raise BadInput(f"{host[:80]!r} is not HOST or HOST:PORT")
    return Address("tcp", where.host, where.port or port)


def _check(site: Site) -> None:
    if not 1 <= len(site.hosts) <= MAX_ROBOTS:
        raise BadInput(f"hosts must name 1 to {MAX_ROBOTS} robots")
    for name in ("target_speed", "stand_off", "max_speed", "sensor_noise", "radius"):
        if not 0 < getattr(site, name) <= 1000:
            raise BadInput(f"{name.replace('_', '-')} must be above 0, and at most 1000")
    fence = site.fence
    is_box = len(fence) == 4 and fence[0] < fence[2] and fence[1] < fence[3]
    if not is_box or not math.isfinite(sum(fence)):
        raise BadInput("the fence is the least x and y and then the greatest, as in -5,-5,5,5")
