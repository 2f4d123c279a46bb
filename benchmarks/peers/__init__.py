"""Other ways to step a line of robots in lockstep. Each module has ``steps_per_second``."""
