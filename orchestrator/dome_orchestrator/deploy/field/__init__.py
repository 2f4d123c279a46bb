"""Runs with real robots: setting one up, recording it, and commanding it."""
