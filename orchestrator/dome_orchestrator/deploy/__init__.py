"""Swarms beyond one command: roles that are started apart, real robots, and Gazebo."""
