"""Links to the outside, loaded by name: live feeds, real robots, Gazebo and ROS 2."""
