"""Swarms whose processes are started apart: their keys, their roles, and the agent as a file."""
