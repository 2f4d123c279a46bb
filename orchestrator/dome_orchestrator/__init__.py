"""Scenario and track files, launching, the batch engine, run folders and metrics."""
