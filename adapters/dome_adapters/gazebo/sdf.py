"""The world file: flat ground, obstacles, and round differential-drive robots and target.

A round vehicle can turn on the spot without touching anything, so it is kept clear by its forward
speed alone.
"""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from dome_bus.draws import Floats
from dome_bus.shapes import Shape

TARGET = "target"
_PHYSICS_STEP = 0.01
VIEW = 25
"""Radii that the window's camera is behind the target, and above it."""
_DOTS = 120
_DENSITY = 400.0
"""Of the chassis, in kg/m^3: about that of a small rover."""
_TOUCHES_ALL, _OF_TARGET, _OF_OBSTACLE = 0xFFFF, 1, 2
"""Two parts touch if these share a bit. The target passes through obstacles, as when simulated."""
_WALL = 0.1
"""In radii: the thickness of a wall."""
_COLOURS = ("0.0 0.45 0.7", "0.0 0.62 0.45", "0.9 0.62 0.0", "0.8 0.47 0.65", "0.34 0.7 0.91")


class Vehicle(NamedTuple):
    name: str
    pose: Sequence[float]
    """x, y and heading."""


def robot_name(robot: int) -> str:
    return f"robot_{robot}"


def iterations_in(dt: float) -> int:
    """Physics steps in one of the swarm's."""
    return max(2, math.ceil(dt / _PHYSICS_STEP - 1e-9))


def world_file(
    vehicles: Sequence[Vehicle],
    radius: float,
    acceleration: float,
    dt: float,
    route: Floats,
    obstacles: Sequence[Shape] = (),
) -> str:
    physics_step = dt / iterations_in(dt)
    # A little under the period, so that rounding never puts a message off to the next iteration.
    odometry_rate = 1 / (dt - physics_step / 2)
    x, y = route[0].tolist()
    places = np.vstack([route, [vehicle.pose[:2] for vehicle in vehicles]])
    side = 4 * np.abs(places - route[0]).max() + 400 * radius
    models = "".join(
        _model(vehicle, colour, radius, acceleration, odometry_rate)
        for index, vehicle in enumerate(vehicles)
        for colour in ["0.84 0.15 0.1" if vehicle.name == TARGET else _COLOURS[index % 5]]
    )
    return f"""<?xml version="1.0"?>
<sdf version="1.10" xmlns:gz="http://gazebosim.org/schema">
  <world name="dome">
    <gz:policies>
      <include_gui_default_plugins>false</include_gui_default_plugins>
      <include_server_config_plugins>false</include_server_config_plugins>
    </gz:policies>
    <physics name="lockstep" type="dart">
      <max_step_size>{physics_step!r}</max_step_size>
      <real_time_factor>0</real_time_factor>
    </physics>
    <plugin filename="gz-sim-physics-system" name="gz::sim::systems::Physics"/>
    <plugin filename="gz-sim-contact-system" name="gz::sim::systems::Contact"/>
    <plugin filename="gz-sim-scene-broadcaster-system" name="gz::sim::systems::SceneBroadcaster"/>
    <gui>{_window(x, y, VIEW * radius)}
    </gui>
    <light name="sun" type="directional"><direction>-0.4 0.2 -0.9</direction></light>
    <model name="ground">
      <static>true</static>
      <link name="ground">
        <pose>{x!r} {y!r} -0.5 0 0 0</pose>
        {_solid("ground", f"<box><size>{side:g} {side:g} 1</size></box>", "0.8 0.8 0.8", 1.5)}
      </link>
      <link name="route">{_dots(route, radius / 5)}
      </link>
    </model>{_obstacles(obstacles, radius)}{models}
  </world>
</sdf>
"""


def _window(x: float, y: float, distance: float) -> str:
    """Without Gazebo's play and pause buttons: the swarm's broker steps the world."""
    hidden = """<gz-gui>
        <property key="state" type="string">floating</property>
        <property key="width" type="double">5</property>
        <property key="height" type="double">5</property>
        <property key="showTitleBar" type="bool">false</property>
      </gz-gui>"""
    return f"""
      <plugin filename="MinimalScene" name="View">
        <gz-gui>
          <property key="state" type="string">docked</property>
          <property key="showTitleBar" type="bool">false</property>
        </gz-gui>
        <engine>ogre2</engine>
        <scene>scene</scene>
        <ambient_light>0.5 0.5 0.5</ambient_light>
        <background_color>0.9 0.9 0.9</background_color>
        <camera_pose>{x!r} {y - distance!r} {distance:g} 0 0.785 1.571</camera_pose>
      </plugin>
      <plugin filename="GzSceneManager" name="Scene">{hidden}</plugin>
      <plugin filename="InteractiveViewControl" name="Mouse">{hidden}</plugin>
      <plugin filename="CameraTracking" name="Follow">{hidden}</plugin>
      <plugin filename="EntityContextMenuPlugin" name="Menu">{hidden}</plugin>"""


def _dots(route: Floats, radius: float) -> str:
    """The target's route, drawn on the ground. It shows the motion to a camera that follows."""
    return "".join(
        f"""
        <visual name="dot_{index}">
          <pose>{x!r} {y!r} 0 0 0 0</pose><geometry>{_sphere(radius)}</geometry>
        </visual>"""
        for index, (x, y) in enumerate(route[:: math.ceil(len(route) / _DOTS)].tolist())
    )


def _obstacles(shapes: Sequence[Shape], radius: float) -> str:
    solids, height = "", 4 * radius
    for index, (x1, y1, x2, y2, size) in enumerate(shapes):
        length, turn = math.hypot(x2 - x1, y2 - y1), math.atan2(y2 - y1, x2 - x1)
        pillar = f"<cylinder><radius>{size:g}</radius><length>{height:g}</length></cylinder>"
        thickness = _WALL * radius
        wall = f"<box><size>{max(length, thickness):g} {thickness:g} {height:g}</size></box>"
        at = f"{(x1 + x2) / 2!r} {(y1 + y2) / 2!r} {0.51 * height:g}"
        shape = pillar if size else wall
        solids += _solid(f"obstacle_{index}", shape, "0.4 0.4 0.4", 0, at, _OF_OBSTACLE, turn)
    link = f'<link name="all">{solids}</link>'
    return solids and f'\n    <model name="obstacles"><static>true</static>{link}</model>'


def _model(
    vehicle: Vehicle, colour: str, radius: float, acceleration: float, odometry_rate: float
) -> str:
    name, (x, y, heading) = vehicle
    wheel, caster, track, height = 0.35 * radius, 0.1 * radius, 1.2 * radius, 0.4 * radius
    mass = _DENSITY * math.pi * radius**2 * height
    chassis = f"<cylinder><radius>{radius:g}</radius><length>{height:g}</length></cylinder>"
    solid = partial(_solid, bits=_OF_TARGET if name == TARGET else _TOUCHES_ALL)
    # The front caster is just off the ground, so the wheels never lose their load.
    casters = "".join(
        solid(end, _sphere(caster), "0.2 0.2 0.2", 0, f"{along * radius:g} 0 {up - wheel:g}")
        for end, along, up in (("rear", -0.8, caster), ("front", 0.8, 1.05 * caster))
    )
    wheels = "".join(
        f"""
      <link name="{side}">
        <pose>0 {across:g} 0 0 0 0</pose>
        {_inertial(mass / 10, wheel)}
        {solid(side, _sphere(wheel), "0.1 0.1 0.1", 1.5)}
      </link>
      <joint name="{side}_axle" type="revolute">
        <parent>chassis</parent><child>{side}</child><axis><xyz>0 1 0</xyz></axis>
      </joint>"""
        for side, across in (("left", track / 2), ("right", -track / 2))
    )
    return f"""
    <model name="{name}">
      <pose>{x!r} {y!r} {wheel:g} 0 0 {heading!r}</pose>
      <link name="chassis">
        {_inertial(mass, radius, behind=0.08 * radius, below=wheel / 2)}
        {solid("shell", chassis, colour, 0)}{casters}
        <sensor name="bumper" type="contact">
          <contact><collision>shell</collision><topic>/model/{name}/bumper</topic></contact>
        </sensor>
      </link>{wheels}
      <plugin filename="gz-sim-diff-drive-system" name="gz::sim::systems::DiffDrive">
        <left_joint>left_axle</left_joint>
        <right_joint>right_axle</right_joint>
        <wheel_separation>{track:g}</wheel_separation>
        <wheel_radius>{wheel:g}</wheel_radius>
        <min_linear_acceleration>{-acceleration:g}</min_linear_acceleration>
        <max_linear_acceleration>{acceleration:g}</max_linear_acceleration>
        <min_angular_acceleration>{-acceleration / radius:g}</min_angular_acceleration>
        <max_angular_acceleration>{acceleration / radius:g}</max_angular_acceleration>
        <odom_topic>/model/{name}/wheel_odometry</odom_topic>
        <odom_publish_frequency>1</odom_publish_frequency>
      </plugin>
      <plugin filename="gz-sim-odometry-publisher-system"
              name="gz::sim::systems::OdometryPublisher">
        <odom_publish_frequency>{odometry_rate!r}</odom_publish_frequency>
      </plugin>
    </model>"""


def _sphere(radius: float) -> str:
    return f"<sphere><radius>{radius:g}</radius></sphere>"


def _inertial(mass: float, radius: float, behind: float = 0.0, below: float = 0.0) -> str:
    moments = "".join(f"<i{a}{a}>{0.4 * mass * radius**2:g}</i{a}{a}>" for a in "xyz")
    return (
        f"<inertial><pose>{-behind:g} 0 {-below:g} 0 0 0</pose><mass>{mass:g}</mass>"
        f"<inertia>{moments}</inertia></inertial>"
    )


def _solid(
    name: str,
    shape: str,
    colour: str,
    friction: float,
    at: str = "0 0 0",
    bits: int = _TOUCHES_ALL,
    turn: float = 0.0,
) -> str:
    body = f"<pose>{at} 0 0 {turn!r}</pose><geometry>{shape}</geometry>"
    return f"""
        <collision name="{name}">
          {body}
          <surface>
            <friction><ode><mu>{friction}</mu><mu2>{friction}</mu2></ode></friction>
            <contact><collide_bitmask>{bits}</collide_bitmask></contact>
          </surface>
        </collision>
        <visual name="{name}_look">
          {body}
          <material><ambient>{colour} 1</ambient><diffuse>{colour} 1</diffuse></material>
        </visual>"""
