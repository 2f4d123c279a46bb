"""Scenario files: reading them, checking them, and writing them out."""
