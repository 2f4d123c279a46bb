"""The engine with a process for each robot. Start at ``swarm``."""
