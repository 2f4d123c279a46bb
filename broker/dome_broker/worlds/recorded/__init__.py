"""A recording of real robots, played back open loop."""
