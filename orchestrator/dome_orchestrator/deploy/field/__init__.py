"""Runs with real robots: setting one up, recording it, commanding it, and rerunning it."""
