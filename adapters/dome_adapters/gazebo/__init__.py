"""Wheeled robots in Gazebo.

One process, ``simulator``, holds Gazebo's server and runs under Gazebo's own Python. The broker
asks it to advance a step and takes the truth from it; each agent's body sends it a command and
takes its odometry. Nothing else of DOME imports Gazebo.
"""
