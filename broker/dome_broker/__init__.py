"""The world, the links and their faults, and the step clock."""
